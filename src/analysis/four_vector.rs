use std::f64::consts::TAU;
use std::ops::Add;

use crate::array::Array;

/// Four-momenta, in any structure of lists and options.
///
/// It only records formulas, so a coordinate that is never used is never computed, nor its column read. Pairs and
/// triplets of particles have their sines and cosines computed once for each particle.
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
#[derive(Clone)]
pub struct P4(Coordinates);

#[derive(Clone)]
enum Coordinates {
    Polar { pt: Array, eta: Array, phi: Array, mass: Array },
    Cartesian { px: Array, py: Array, pz: Array, energy: Array },
}

use Coordinates::{Cartesian, Polar};

impl P4 {
    /// From records with the fields `pt`, `eta`, `phi` and `mass`, or else `px`, `py`, `pz` and `energy`. A field
    /// that they lack is an error only for what needs it.
    #[track_caller]
    pub fn of(particles: &Array) -> P4 {
        let has = |name: &str| particles.fields().is_ok_and(|fields| fields.iter().any(|field| field == name));
        if has("px") && !has("pt") {
            P4::cartesian(
                &particles.field("px"),
                &particles.field("py"),
                &particles.field("pz"),
                &particles.field("energy"),
            )
        } else {
            P4::polar(
                &particles.field("pt"),
                &particles.field("eta"),
                &particles.field("phi"),
                &particles.field("mass"),
            )
        }
    }

    /// From transverse momentum, pseudorapidity, azimuth and mass.
    pub fn polar(pt: &Array, eta: &Array, phi: &Array, mass: &Array) -> P4 {
        P4(Polar { pt: pt.clone(), eta: eta.clone(), phi: phi.clone(), mass: mass.clone() })
    }

    /// From the components of momentum, and energy.
    pub fn cartesian(px: &Array, py: &Array, pz: &Array, energy: &Array) -> P4 {
        P4(Cartesian { px: px.clone(), py: py.clone(), pz: pz.clone(), energy: energy.clone() })
    }

    /// Momentum along x.
    #[track_caller]
    pub fn px(&self) -> Array {
        self.formula("px", || match &self.0 {
            Polar { pt, phi, .. } => pt * phi.cos(),
            Cartesian { px, .. } => px.clone(),
        })
    }

    /// Momentum along y.
    #[track_caller]
    pub fn py(&self) -> Array {
        self.formula("py", || match &self.0 {
            Polar { pt, phi, .. } => pt * phi.sin(),
            Cartesian { py, .. } => py.clone(),
        })
    }

    /// Momentum along the beam.
    #[track_caller]
    pub fn pz(&self) -> Array {
        self.formula("pz", || match &self.0 {
            Polar { pt, eta, .. } => pt * eta.sinh(),
            Cartesian { pz, .. } => pz.clone(),
        })
    }

    /// Energy.
    #[track_caller]
    pub fn energy(&self) -> Array {
        self.formula("energy", || match &self.0 {
            Polar { pt, mass, .. } => (pt.square() + self.pz().square() + mass.square()).sqrt(),
            Cartesian { energy, .. } => energy.clone(),
        })
    }

    /// Momentum across the beam.
    #[track_caller]
    pub fn pt(&self) -> Array {
        self.formula("pt", || match &self.0 {
            Polar { pt, .. } => pt.clone(),
            Cartesian { px, py, .. } => (px.square() + py.square()).sqrt(),
        })
    }

    /// Pseudorapidity.
    #[track_caller]
    pub fn eta(&self) -> Array {
        self.formula("eta", || match &self.0 {
            Polar { eta, .. } => eta.clone(),
            Cartesian { pz, .. } => (pz / self.pt()).arcsinh(),
        })
    }

    /// Azimuth.
    #[track_caller]
    pub fn phi(&self) -> Array {
        self.formula("phi", || match &self.0 {
            Polar { phi, .. } => phi.clone(),
            Cartesian { px, py, .. } => py.arctan2(px),
        })
    }

    /// Invariant mass. It is 0 where rounding, or a spacelike vector, would make its square negative.
    #[track_caller]
    pub fn mass(&self) -> Array {
        self.formula("mass", || match &self.0 {
            Polar { mass, .. } => mass.clone(),
            Cartesian { px, py, pz, energy } => {
                (energy.square() - px.square() - py.square() - pz.square()).maximum(0).sqrt()
            }
        })
    }

    /// This azimuth less the other's, from -π to π.
    #[track_caller]
    pub fn delta_phi(&self, other: &P4) -> Array {
        self.formula("delta_phi", || {
            let difference = self.phi() - other.phi();
            &difference - (&difference * TAU.recip()).rint() * TAU
        })
    }

    /// The distance to the other in pseudorapidity and azimuth.
    #[track_caller]
    pub fn delta_r(&self, other: &P4) -> Array {
        self.formula("delta_r", || ((self.eta() - other.eta()).square() + self.delta_phi(other).square()).sqrt())
    }

    #[track_caller]
    fn formula(&self, operation: &'static str, formula: impl FnOnce() -> Array) -> Array {
        Array::compose(operation, &[], || Ok(formula()))
    }
}

impl Add<&P4> for &P4 {
    type Output = P4;

    #[track_caller]
    fn add(self, other: &P4) -> P4 {
        P4(Cartesian {
            px: self.px() + other.px(),
            py: self.py() + other.py(),
            pz: self.pz() + other.pz(),
            energy: self.energy() + other.energy(),
        })
    }
}

macro_rules! sums_by_value {
    ($($left:ty, $right:ty;)*) => {
        $(impl Add<$right> for $left {
            type Output = P4;

            #[track_caller]
            fn add(self, other: $right) -> P4 {
                <&P4 as Add<&P4>>::add(&self, &other)
            }
        })*
    };
}

sums_by_value!(P4, P4; P4, &P4; &P4, P4;);
