//! The samples of each role: valid ones, edge cases, and indexes out of range.

use fastrand::Rng;
use gawky_kernels::spec::Role;
use gawky_kernels::{DType, Scalar, primitives};

/// What a sample's values are like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flavour {
    /// Of ordinary size, and all in range.
    Plain,
    /// Extremes, special floats and indexes out of range. Two parameters get every pair of them.
    Edges,
    /// Few distinct values.
    Ties,
    /// Of any size, with a few edge cases among them.
    Wide,
    Rising,
    Falling,
}

impl Flavour {
    pub const ALL: &[Flavour] = {
        use Flavour::*;
        &[Plain, Edges, Ties, Wide, Rising, Falling]
    };
}

/// The values at which operations on a dtype go wrong.
pub fn edges(dtype: DType) -> Vec<Scalar> {
    let mut edges: Vec<Scalar> = if dtype.is_float() {
        let infinity = Scalar::highest(dtype).bits();
        let least_normal = 1 << infinity.trailing_zeros();
        let one = Scalar::int(dtype, 1).bits();
        let patterns =
            [1, least_normal - 1, least_normal, one - 1, one + 1, infinity - 1, infinity, infinity | infinity >> 1];
        let powers = [24, 31, 32, 53, 63, 64].map(|exponent| 2f64.powi(exponent));
        let half_pi = std::f64::consts::FRAC_PI_2;
        let numbers =
            [0.0, 1e-20, 1e-5, 0.1, 0.5, 1.0, 1.5, half_pi, 2.0, 2.5, 3.0, 89.0, 710.0, 65520.0, 8388607.5, 1e22];
        let positive =
            numbers.into_iter().chain(powers).map(|number| Scalar::float(dtype, number).bits()).chain(patterns);
        positive
            .flat_map(|bits| [bits, bits | 1 << (8 * dtype.size() - 1)])
            .map(|bits| Scalar::from_bits(dtype, bits))
            .collect()
    } else {
        let powers = [1, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63].map(|exponent| 1i128 << exponent);
        let positive = powers.into_iter().flat_map(|power| [power - 1, power, power + 1]).chain([0]);
        // The last rounds to another float32 if it goes through float64.
        let numbers = positive.flat_map(|number| [number, -number]).chain([(1 << 60) + (1 << 36) + 1]);
        numbers.map(|number| Scalar::int(dtype, number)).collect()
    };
    edges.sort_by_key(|edge| edge.bits());
    edges.dedup();
    edges
}

pub fn is_subnormal(value: Scalar) -> bool {
    match value.dtype() {
        DType::F32 => f32::from_bits(value.bits() as u32).is_subnormal(),
        DType::F64 => value.as_float().is_subnormal(),
        _ => false,
    }
}

/// Draws the parameters of one case in order, since some refer to the one before.
pub struct Sampler<'a> {
    rng: &'a mut Rng,
    flavour: Flavour,
    /// The lengths of the case's lists.
    counts: &'a [usize],
    previous: Vec<Scalar>,
    /// The length of the last table or scatter.
    extent: usize,
    /// How often each edge case repeats, so that successive parameters cross theirs.
    stride: usize,
}

impl<'a> Sampler<'a> {
    pub fn new(rng: &'a mut Rng, flavour: Flavour, counts: &'a [usize]) -> Sampler<'a> {
        Sampler { rng, flavour, counts, previous: Vec::new(), extent: 0, stride: 1 }
    }

    pub fn draw(&mut self, role: Role, specialised: DType, len: usize) -> Vec<Scalar> {
        let dtype = role.dtype(specialised);
        let elements: Vec<Scalar> = match role {
            Role::Lists | Role::Offsets => self.counts.iter().map(|&count| Scalar::from(count as i64)).collect(),
            Role::Values => self.values(dtype, len),
            Role::Table => {
                self.extent = self.pick(&[0, 1, 2, 3, 5, 254, 1021, 9001]);
                self.values(dtype, self.extent)
            }
            Role::Length => {
                self.extent = self.pick(&[0, 1, 7, 102, 102, 256, 257, 1024, 1025, 2049, 4097, 20_000]);
                vec![Scalar::from(self.extent as i64)]
            }
            Role::Bins => self.bins().map(Scalar::from).to_vec(),
            Role::Keys => {
                let edges: Vec<Scalar> = edges(dtype).into_iter().filter(|&edge| !is_subnormal(edge)).collect();
                (0..len).map(|place| self.key(dtype, place, len, &edges)).collect()
            }
            Role::Terms | Role::Factors => (0..len).map(|_| self.folded(role, dtype)).collect(),
            Role::Mask => (0..len).map(|place| self.mask(place, len).into()).collect(),
            Role::Binned => (0..len).map(|_| self.binned(dtype)).collect(),
            _ => (0..len).map(|place| Scalar::int(dtype, self.integer(role, place, len))).collect(),
        };
        self.previous.clone_from(&elements);
        elements
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Whether this element is to be an edge case.
    fn at_edge(&mut self) -> bool {
        match self.flavour {
            Flavour::Edges => self.rng.bool(),
            Flavour::Wide => self.rng.u32(..50) == 0,
            _ => false,
        }
    }

    fn number(&mut self, dtype: DType, place: usize, len: usize) -> Scalar {
        match self.flavour {
            Flavour::Rising => Scalar::int(dtype, (place / 2) as i128),
            Flavour::Falling => Scalar::int(dtype, ((len - place) / 2) as i128),
            _ if dtype == DType::Bool => self.rng.bool().into(),
            Flavour::Ties => Scalar::int(dtype, self.rng.i128(-2..4)),
            Flavour::Plain if dtype.is_float() => {
                Scalar::float(dtype, (self.rng.f64() - 0.5) * self.pick(&[2.0, 20.0, 300.0]))
            }
            Flavour::Plain => Scalar::int(dtype, self.rng.i128(-20..70)),
            _ if dtype.is_float() => Scalar::from_bits(dtype, self.rng.u64(..)),
            _ => Scalar::int(dtype, (self.rng.i64(..) >> self.rng.u32(..64)).into()),
        }
    }

    fn values(&mut self, dtype: DType, len: usize) -> Vec<Scalar> {
        let edges = edges(dtype);
        if self.flavour == Flavour::Edges {
            let (stride, first) = (self.stride, self.rng.usize(..edges.len()));
            self.stride = if len > edges.len() { edges.len() } else { 1 };
            return (0..len).map(|place| edges[(first + place / stride) % edges.len()]).collect();
        }
        (0..len).map(|place| if self.at_edge() { self.pick(&edges) } else { self.number(dtype, place, len) }).collect()
    }

    fn key(&mut self, dtype: DType, place: usize, len: usize, edges: &[Scalar]) -> Scalar {
        if self.flavour == Flavour::Edges && dtype.is_float() && self.rng.bool() {
            return Scalar::float(
                dtype,
                self.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0]),
            );
        }
        let key = if self.at_edge() { self.pick(edges) } else { self.number(dtype, place, len) };
        if is_subnormal(key) { Scalar::zero(dtype) } else { key }
    }

    fn folded(&mut self, role: Role, dtype: DType) -> Scalar {
        if !dtype.is_float() {
            let number = if self.flavour == Flavour::Plain { self.rng.i64(-9..10) } else { self.rng.i64(..) };
            // Even factors would soon make every product 0.
            let odd = role == Role::Factors && !self.at_edge();
            return Scalar::int(dtype, (number | i64::from(odd)).into());
        }
        let number = match (role, self.flavour) {
            (_, Flavour::Edges) if self.rng.u32(..8) == 0 => {
                self.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0])
            }
            (Role::Factors, _) => ((self.rng.f64() - 0.5) / 64.0).exp() * self.pick(&[1.0, -1.0]),
            // Equal terms round the same way every time, so their errors add up.
            (_, Flavour::Ties) if dtype == DType::F32 => 0.1,
            (_, Flavour::Wide) => (self.rng.f64() - 0.5) * 2f64.powi(self.rng.i32(-20..20)),
            _ => self.rng.f64() * 100.0 - 20.0,
        };
        Scalar::float(dtype, number)
    }

    fn mask(&mut self, place: usize, len: usize) -> bool {
        match self.flavour {
            Flavour::Plain | Flavour::Edges => self.rng.bool(),
            Flavour::Ties => true,
            Flavour::Wide => self.rng.u32(..100) == 0,
            Flavour::Rising => place > len / 2,
            Flavour::Falling => place == 0 && len > 1000,
        }
    }

    /// Count, low and high. Random ones round their edges in both directions.
    fn bins(&mut self) -> [f64; 3] {
        match self.flavour {
            Flavour::Ties => [100.0, 0.0, 200.0],
            Flavour::Rising => [1.0, -1.0, 1.0],
            // Narrower than the gaps between float32.
            Flavour::Falling => [50.0, 1e8, 1e8 + 90.0],
            _ => [self.rng.u32(2..1000).into(), self.rng.f64() * -10.0, self.rng.f64() * 100.0],
        }
    }

    fn binned(&mut self, dtype: DType) -> Scalar {
        if self.at_edge() {
            return Scalar::float(dtype, self.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 3e38, -3e38]));
        }
        let [count, low, high] = [0, 1, 2].map(|place| self.previous[place].as_float());
        let bin = self.rng.f64() * (count + 4.0) - 2.0;
        let on_edge = self.rng.bool();
        let value = Scalar::float(dtype, low + if on_edge { bin.round() } else { bin } * (high - low) / count);
        let nudge = if value.as_float() == 0.0 { 0 } else { self.rng.i64(-1..=1) };
        Scalar::from_bits(dtype, value.bits().wrapping_add_signed(nudge))
    }

    fn integer(&mut self, role: Role, place: usize, len: usize) -> i128 {
        let greatest = i128::from(i32::MAX);
        match role {
            Role::Counts if self.at_edge() => self.pick(&[-1, -greatest - 1, greatest, 1 << 30]),
            Role::Counts => self.rng.i128(0..9),
            // Back ends list a few items' tuples from a table or in one thread, and many items' in another way.
            Role::Choices(n) if place == len / 2 && (len > 9000 || self.flavour == Flavour::Wide) => {
                let tuples = if len > 9000 { 100_000 } else { 2000 };
                (0..200).take_while(|&items| primitives::binomial(items, n as i32) < tuples).count() as i128 - 1
            }
            Role::Choices(n) => self.rng.i128(-1..i128::from(n + 2).max(if len > 3000 { 5 } else { 7 })),
            // The definition takes time in proportion to the items, so only a few are many.
            Role::Items if place < 64 && self.at_edge() => {
                self.pick(&[-1, 193, 194, 2345, 2346, 46_342, 65_536, 65_537])
            }
            Role::Items => self.rng.i128(0..30),
            Role::Rank(n) => {
                self.index(primitives::binomial(self.previous[place].as_int() as i32, n as i32).max(0) as usize)
            }
            Role::Place => self.index(self.counts[place]),
            _ => self.index(self.extent),
        }
    }

    fn index(&mut self, len: usize) -> i128 {
        let len = len as i128;
        let flavour = self.flavour;
        match flavour {
            // An index past 2^32 must not wrap into range.
            _ if self.at_edge() => {
                self.pick(&[0, len - 1, len, -1, i32::MAX.into(), i32::MIN.into(), 1 << 32, i64::MIN.into()])
            }
            Flavour::Ties => len - 1,
            _ => self.rng.i128(0..len.max(1)),
        }
    }
}
