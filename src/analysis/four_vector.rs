use std::f64::consts::TAU;
use std::ops::Add;

use super::sums_by_value;
use crate::array::Array;
use crate::ops::{Reduce, Zip, zip};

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
#[derive(Clone, Debug)]
pub struct P4(Coordinates);

#[derive(Clone, Debug)]
enum Coordinates {
    Polar { pt: Array, eta: Array, phi: Array, mass: Array },
    Cartesian { px: Array, py: Array, pz: Array, energy: Array },
}

use Coordinates::{Cartesian, Polar};

impl P4 {
    /// From records with the fields `pt`, `eta`, `phi` and `mass`, or else `px`, `py`, `pz` and `energy`. A field
    /// that they lack is an error only for what needs it.
    #[track_caller]
    pub fn of(particles: impl Into<Array>) -> P4 {
        let particles: Array = particles.into();
        let has = |name: &str| particles.fields().is_ok_and(|fields| fields.iter().any(|field| field == name));
        if has("px") && !has("pt") {
            P4::cartesian(
                particles.field("px"),
                particles.field("py"),
                particles.field("pz"),
                particles.field("energy"),
            )
        } else {
            P4::polar(particles.field("pt"), particles.field("eta"), particles.field("phi"), particles.field("mass"))
        }
    }

    /// From transverse momentum, pseudorapidity, azimuth and mass.
    pub fn polar(pt: impl Into<Array>, eta: impl Into<Array>, phi: impl Into<Array>, mass: impl Into<Array>) -> P4 {
        P4(Polar { pt: pt.into(), eta: eta.into(), phi: phi.into(), mass: mass.into() })
    }

    /// From the components of momentum, and energy.
    pub fn cartesian(px: impl Into<Array>, py: impl Into<Array>, pz: impl Into<Array>, energy: impl Into<Array>) -> P4 {
        P4(Cartesian { px: px.into(), py: py.into(), pz: pz.into(), energy: energy.into() })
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

    /// Rapidity along the beam.
    #[track_caller]
    pub fn rapidity(&self) -> Array {
        // Unlike the logarithm of (E + pz) / (E - pz), this takes no difference of large numbers.
        self.formula("rapidity", || (self.pz() / self.pt().hypot(self.mass())).arcsinh())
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

    /// Adds up the vectors along an axis, such as all the jets of each event.
    ///
    /// ```
    /// let photons = gawky::Array::from_json(r#"[[{"px": 3, "py": 0, "pz": 0, "energy": 3},
    ///                                            {"px": -3, "py": 0, "pz": 0, "energy": 3}], []]"#)?;
    /// assert_eq!(gawky::P4::of(&photons).sum(1).mass().to_json()?, "[6.0,0.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn sum(&self, options: impl Into<Reduce>) -> P4 {
        let options: Reduce = options.into();
        P4(Cartesian {
            px: self.px().sum(options.clone()),
            py: self.py().sum(options.clone()),
            pz: self.pz().sum(options.clone()),
            energy: self.energy().sum(options),
        })
    }

    /// Records named `Momentum4D`, with the fields `pt`, `eta`, `phi` and `mass`: to filter, sort or save the vectors.
    #[track_caller]
    pub fn to_array(&self) -> Array {
        self.formula("to_array", || {
            let fields = [("pt", self.pt()), ("eta", self.eta()), ("phi", self.phi()), ("mass", self.mass())];
            zip(Zip::new(fields).with_name("Momentum4D").optiontype_outside_record(true))
        })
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

sums_by_value!(P4);
