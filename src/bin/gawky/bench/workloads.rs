//! The operations that are timed, and their data. `gawky bench` and the Criterion benchmarks share them, and
//! `race/operations.py` makes the same data.

use gawky::{Array, Axis, Bins, DType, Device, Result, cartesian, concatenate};

pub struct Workload {
    pub name: &'static str,
    pub record: fn(&Array) -> Array,
    /// Whether its result grows with the square of a list's length.
    pub pairs: bool,
}

const fn linear(name: &'static str, record: fn(&Array) -> Array) -> Workload {
    Workload { name, record, pairs: false }
}

fn sum_of_fields(pairs: Array) -> Array {
    let [a, b] = pairs.unzip();
    a + b
}

/// The first eight are the primitives.
pub const WORKLOADS: [Workload; 13] = [
    linear("map", |x| x * 2.0 + 1.0),
    linear("scan", |x| x.cumsum(1)),
    linear("expand", |x| x.local_index(1)),
    linear("mask", |x| x.slice(x.gt(0.5))),
    linear("sum", |x| x.sum(1)),
    linear("sort", |x| x.sort(1)),
    linear("histogram", |x| x.histogram(Bins::regular(128, 0.0, 1.0))),
    linear("concatenate", |x| concatenate([x, x], 0)),
    linear("argmin", |x| x.argmin(1)),
    linear("outer sum", |x| x.sum(0)),
    linear("broadcast", |x| x * x.num(1).values_astype(DType::Float32)),
    Workload { name: "combinations", record: |x| sum_of_fields(x.combinations(2)), pairs: true },
    Workload { name: "cartesian", record: |x| sum_of_fields(cartesian([x, x], 1)), pairs: true },
];

#[derive(Clone, Copy)]
pub struct Distribution {
    pub name: &'static str,
    /// The length of a list, from its number and a hash of that.
    length: fn(usize, u32) -> u32,
    /// How many times fewer elements a workload of pairs gets, so that its result stays near the same size.
    thinning: usize,
}

pub const DISTRIBUTIONS: [Distribution; 3] = [
    Distribution { name: "short", length: |_, hash| hash % 8, thinning: 2 },
    Distribution { name: "long", length: |_, hash| 500 + hash % 1000, thinning: 400 },
    Distribution {
        name: "skewed",
        length: |list, hash| if list % 1000 == 500 { 2000 } else { hash % 4 },
        thinning: 400,
    },
];

pub const DTYPES: [DType; 2] = [DType::Float32, DType::Float64];

fn hash(number: usize) -> u32 {
    let mixed = (number as u32).wrapping_mul(2_654_435_761);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(2_246_822_519);
    mixed ^ mixed >> 13
}

impl Workload {
    /// How many of about `elements` it runs on.
    pub fn elements(&self, lists: Distribution, elements: usize) -> usize {
        if self.pairs { elements / lists.thinning } else { elements }
    }

    /// Computes the result from nothing but the input, leaves it on the device, and waits.
    pub fn run(&self, input: &Array) -> Result<Array> {
        input.device()?.forget_kept();
        let result = (self.record)(input).eval()?;
        input.device()?.synchronize()?;
        Ok(result)
    }

    /// Whether a device agrees with the interpreter on a small input.
    pub fn is_right(&self, lists: Distribution, dtype: DType, device: &Device) -> Result<bool> {
        let input = lists.input(if self.pairs { 600 } else { 6000 }, dtype)?;
        let on = |device| checksum(&self.run(&input.to_device(device))?);
        Ok(agree(on(device)?, on(&Device::open("interpreter")?)?))
    }
}

impl Distribution {
    /// Whole lists of numbers from 0 to 1, until there are at least this many.
    pub fn input(self, elements: usize, dtype: DType) -> Result<Array> {
        let (mut counts, mut total) = (Vec::new(), 0);
        while total < elements {
            counts.push((self.length)(counts.len(), hash(counts.len())));
            total += counts[counts.len() - 1] as usize;
        }
        let values: Vec<f32> = (0..total).map(|place| (hash(place) >> 8) as f32 / (1 << 24) as f32).collect();
        Array::from(values).values_astype(dtype).unflatten(Array::from(counts), 0).eval()
    }
}

/// A sum in which each number's place in its list counts.
pub fn checksum(result: &Array) -> Result<f64> {
    let numbers = result.to_device(&Device::cpu()).values_astype(DType::Float64);
    (&numbers * (numbers.local_index(-1) % 7 + 1)).sum(Axis::All).item()
}

pub fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-5 * b.abs()
}
