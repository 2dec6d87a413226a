//! Vectors of two, three and four dimensions.

mod between;
mod coordinates;
mod records;
mod sums;
mod transforms;

use self::coordinates::{Coordinates, Longitudinal, Temporal, Transverse, widened};
use self::records::Origin;
use crate::array::Array;
use crate::error::{Call, error};

/// Four-momenta, or vectors of two or three dimensions, in any structure of lists and options. Names and conventions are
/// those of scikit-hep's `vector`. They add and subtract, and are multiplied and divided by numbers.
///
/// It only records formulas, so a coordinate that is never used is never computed, nor its column read. Pairs and
/// triplets of particles have their sines and cosines computed once for each particle. Where the records have a field
/// with the name of a method, such as `et`, the method gives that field. Formulas compute in floats, even of integers.
///
/// ```
/// use gawky::{Array, P4};
///
/// let muons = Array::from_json(r#"[[{"pt": 45, "eta": 0, "phi": 0, "mass": 0},
///                                   {"pt": 45, "eta": 0, "phi": 3.141592653589793, "mass": 0}], []]"#)?;
/// let [a, b] = muons.combinations(2).unzip();
/// assert_eq!((P4::of(&a) + P4::of(&b)).mass().to_json()?, "[[90.0],[]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
#[derive(Clone, Debug)]
pub struct P4 {
    coordinates: Coordinates,
    dimension: usize,
    origin: Origin,
}

macro_rules! values {
    ($($(#[$about:meta])* $name:ident;)*) => {
        /// The names of the numbers that each vector has.
        const VALUES: &[&str] = &[$(stringify!($name)),*];

        impl P4 {$(
            $(#[$about])*
            #[track_caller]
            pub fn $name(&self) -> Array {
                let name = stringify!($name);
                Array::compose(name, &[], || Ok(self.origin.stored(name).unwrap_or_else(|| self.coordinates.$name())))
            }
        )*}
    };
}

values! {
    /// Momentum along x.
    px;
    /// Momentum along y.
    py;
    /// Momentum along the beam.
    pz;
    /// Momentum across the beam.
    pt;
    /// The square of [`P4::pt`].
    pt2;
    /// Azimuth.
    phi;
    /// Pseudorapidity. It is 0 for a vector of no length.
    eta;
    /// The angle to the beam.
    theta;
    /// The cosine of [`P4::theta`].
    costheta;
    /// The cotangent of [`P4::theta`].
    cottheta;
    /// The magnitude of the momentum.
    p;
    /// The square of [`P4::p`].
    p2;
    /// Energy.
    energy;
    /// The square of [`P4::energy`].
    energy2;
    /// Invariant mass. That of a spacelike vector is negative: the root of minus its square.
    mass;
    /// `E² - p²`.
    mass2;
    /// Transverse mass, with the sign of its square.
    mt;
    /// `E² - pz²`.
    mt2;
    /// Transverse energy, `E sin θ`.
    et;
    /// The square of [`P4::et`].
    et2;
    /// Speed, `p / E`.
    beta;
    /// The Lorentz factor, `E / m`.
    gamma;
    /// Rapidity along the beam.
    rapidity;
}

impl P4 {
    /// From transverse momentum, pseudorapidity, azimuth and mass.
    pub fn polar(pt: impl Into<Array>, eta: impl Into<Array>, phi: impl Into<Array>, mass: impl Into<Array>) -> P4 {
        P4::new(Coordinates {
            transverse: Transverse::Polar { pt: widened(pt), phi: widened(phi) },
            longitudinal: Longitudinal::Eta(widened(eta)),
            temporal: Temporal::Mass(widened(mass)),
        })
    }

    /// From the components of momentum, and energy.
    pub fn cartesian(px: impl Into<Array>, py: impl Into<Array>, pz: impl Into<Array>, energy: impl Into<Array>) -> P4 {
        P4::new(Coordinates::cartesian([widened(px), widened(py), widened(pz)], Temporal::Energy(widened(energy))))
    }

    /// 2, 3 or 4. What is made of two vectors has the lesser of their dimensions.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The transverse parts, as of missing momentum.
    #[track_caller]
    pub fn to_2d(&self) -> P4 {
        self.projected(2)
    }

    /// The spatial parts. Vectors of two dimensions gain a `pz` of 0.
    #[track_caller]
    pub fn to_3d(&self) -> P4 {
        self.projected(3)
    }

    /// Vectors of fewer dimensions gain an energy of 0, and if need be a `pz` of 0.
    #[track_caller]
    pub fn to_4d(&self) -> P4 {
        self.projected(4)
    }

    fn new(coordinates: Coordinates) -> P4 {
        P4 { coordinates, dimension: 4, origin: Origin::default() }
    }

    #[track_caller]
    fn projected(&self, dimension: usize) -> P4 {
        let mut vectors = P4 { origin: self.origin.changed(dimension <= self.dimension, false), ..self.clone() };
        if self.dimension < 3 {
            vectors.coordinates.longitudinal = Longitudinal::Pz(self.coordinates.pt().zeros_like(None));
        }
        if self.dimension < 4 {
            vectors.coordinates.temporal = Temporal::Energy(self.coordinates.pt().zeros_like(None));
        }
        vectors.truncated(dimension)
    }

    /// Whatever needs a further dimension fails.
    #[track_caller]
    fn truncated(mut self, dimension: usize) -> P4 {
        let call = Call::here("P4");
        let lacking =
            |what| Array::failed(error!(Type, "vectors of {dimension} dimensions have no {what}").during(call));
        if dimension < 3 {
            self.coordinates.longitudinal = Longitudinal::Pz(lacking("pz or eta"));
        }
        if dimension < 4 {
            self.coordinates.temporal = Temporal::Energy(lacking("energy or mass"));
        }
        P4 { dimension, ..self }
    }

    /// New vectors, which belong to no particle of either operand.
    #[track_caller]
    fn combined(
        &self,
        operation: &'static str,
        other: &P4,
        combine: impl FnOnce(&Coordinates, &Coordinates) -> Coordinates,
    ) -> P4 {
        let coordinates = Call::here(operation).enter(|_| combine(&self.coordinates, &other.coordinates));
        P4 { coordinates, dimension: self.dimension.min(other.dimension), origin: self.origin.joined(&other.origin) }
    }
}
