//! The coordinate systems of a vector, and the formulas between them. The conventions are those of scikit-hep's `vector`.

use std::f64::consts::TAU;

use crate::analysis::real::{Real, on_floats};
use crate::array::Array;
use crate::plan::{Binary, Unary};
use crate::types::{DType, Family, Storage};

/// A coordinate that the vectors lack is a failed array, so it fails only what needs it.
#[derive(Clone, Debug)]
pub(super) struct Coordinates {
    pub transverse: Transverse,
    pub longitudinal: Longitudinal,
    pub temporal: Temporal,
}

#[derive(Clone, Debug)]
pub(super) enum Transverse {
    Cartesian { px: Array, py: Array },
    Polar { pt: Array, phi: Array },
}

#[derive(Clone, Debug)]
pub(super) enum Longitudinal {
    Pz(Array),
    Eta(Array),
    Theta(Array),
}

#[derive(Clone, Debug)]
pub(super) enum Temporal {
    Energy(Array),
    /// A negative one stands for a negative square.
    Mass(Array),
    /// Of vectors that have masses: `E + pz`, `E - pz` and the squared mass.
    Sum {
        plus: Array,
        minus: Array,
        mass2: Array,
    },
    /// Of two such vectors. The energy may be negative.
    Difference {
        energy: Array,
        mass2: Array,
    },
}

use Longitudinal::{Eta, Pz, Theta};
use Temporal::{Difference, Energy, Mass, Sum};
use Transverse::{Cartesian, Polar};

impl Coordinates {
    pub fn cartesian([px, py, pz]: [Array; 3], temporal: Temporal) -> Coordinates {
        Coordinates { transverse: Cartesian { px, py }, longitudinal: Pz(pz), temporal }
    }

    pub fn momentum(&self) -> [Array; 3] {
        [self.px(), self.py(), self.pz()]
    }

    pub fn px(&self) -> Array {
        match &self.transverse {
            Polar { pt, phi } => pt * phi.cos(),
            Cartesian { px, .. } => px.clone(),
        }
    }

    pub fn py(&self) -> Array {
        match &self.transverse {
            Polar { pt, phi } => pt * phi.sin(),
            Cartesian { py, .. } => py.clone(),
        }
    }

    pub fn pt(&self) -> Array {
        if let Polar { pt, .. } = &self.transverse { pt.clone() } else { self.pt2().sqrt() }
    }

    pub fn pt2(&self) -> Array {
        match &self.transverse {
            Polar { pt, .. } => pt.square(),
            Cartesian { px, py } => px.square() + py.square(),
        }
    }

    pub fn phi(&self) -> Array {
        match &self.transverse {
            Polar { phi, .. } => phi.clone(),
            Cartesian { px, py } => py.arctan2(px),
        }
    }

    pub fn pz(&self) -> Array {
        match &self.longitudinal {
            Pz(pz) => pz.clone(),
            Eta(eta) => self.pt() * eta.sinh(),
            Theta(theta) => ratio(&self.pt(), &theta.tan(), 0.0),
        }
    }

    pub fn eta(&self) -> Array {
        match &self.longitudinal {
            Pz(pz) => ratio(pz, &self.pt(), 0.0).arcsinh(),
            Eta(eta) => eta.clone(),
            Theta(theta) => -(theta * 0.5).tan().log(),
        }
    }

    pub fn theta(&self) -> Array {
        match &self.longitudinal {
            Pz(pz) => self.pt().arctan2(pz),
            Eta(eta) => (-eta).exp().arctan() * 2.0,
            Theta(theta) => theta.clone(),
        }
    }

    pub fn costheta(&self) -> Array {
        match &self.longitudinal {
            Pz(pz) => ratio(pz, &self.p(), 1.0),
            Eta(eta) => eta.tanh(),
            Theta(theta) => theta.cos(),
        }
    }

    pub fn cottheta(&self) -> Array {
        match &self.longitudinal {
            Pz(pz) => ratio(pz, &self.pt(), f64::INFINITY),
            Eta(eta) => eta.sinh(),
            Theta(theta) => 1.0 / theta.tan(),
        }
    }

    pub fn p(&self) -> Array {
        self.p2().sqrt()
    }

    pub fn p2(&self) -> Array {
        self.pt2() + self.pz().square()
    }

    pub fn energy(&self) -> Array {
        match &self.temporal {
            Energy(energy) | Difference { energy, .. } => energy.clone(),
            Mass(_) => self.energy2().sqrt(),
            Sum { plus, minus, .. } => (plus + minus) * 0.5,
        }
    }

    pub fn energy2(&self) -> Array {
        if let Mass(_) = self.temporal { (self.p2() + self.mass2()).maximum(0) } else { self.energy().square() }
    }

    pub fn mass(&self) -> Array {
        if let Mass(mass) = &self.temporal { mass.clone() } else { signed_root(&self.mass2()) }
    }

    pub fn mass2(&self) -> Array {
        match &self.temporal {
            Energy(_) => self.mt2() - self.pt2(),
            Mass(mass) => mass * mass.abs(),
            Sum { mass2, .. } | Difference { mass2, .. } => mass2.clone(),
        }
    }

    pub fn mt(&self) -> Array {
        signed_root(&self.mt2())
    }

    pub fn mt2(&self) -> Array {
        match &self.temporal {
            // The difference of two close floats is exact, and that of their squares is not.
            Energy(energy) => (energy - self.pz()) * (energy + self.pz()),
            _ => self.mass2() + self.pt2(),
        }
    }

    pub fn et(&self) -> Array {
        match &self.longitudinal {
            Pz(_) => self.energy() * (self.pt() / self.p()),
            Eta(eta) => self.energy() / eta.cosh(),
            Theta(theta) => self.energy() * theta.sin(),
        }
    }

    pub fn et2(&self) -> Array {
        self.et().square()
    }

    pub fn beta(&self) -> Array {
        ratio(&self.p(), &self.energy(), 0.0)
    }

    pub fn gamma(&self) -> Array {
        ratio(&self.energy(), &self.mass(), f64::INFINITY)
    }

    /// Unlike the logarithm of `(E + pz) / (E - pz)`, this takes no difference of large numbers.
    pub fn rapidity(&self) -> Array {
        let (Energy(energy) | Difference { energy, .. }) = &self.temporal else {
            return (self.pz() / self.mt2().sqrt()).arcsinh();
        };
        let [rapidity] =
            on_floats("rapidity", [energy, &self.pz(), &self.pt2(), &self.mt2()], |[energy, pz, pt2, mt2]| {
                // A mass within the rounding of the energy is only that rounding, which near the beam would swamp pt.
                let epsilon = if energy.0.storage() == Storage::F32 { f32::EPSILON.into() } else { f64::EPSILON };
                let is_massless = ((&mt2 - &pt2).abs() - energy.square() * (4.0 * epsilon)).lt(0.0);
                [(pz / pt2.when(&is_massless, &mt2).sqrt().with(Binary::CopySign, &energy)).apply(Unary::Asinh)]
            });
        rapidity
    }

    /// The same vectors, with an energy or a mass for their fourth coordinate.
    pub fn settled(&self) -> Coordinates {
        let temporal = match &self.temporal {
            Sum { .. } => Mass(self.mass()),
            Difference { energy, .. } => Energy(energy.clone()),
            stored => stored.clone(),
        };
        Coordinates { temporal, ..self.clone() }
    }
}

/// A stored coordinate in a dtype that its square does not overflow, as it would an integer or float16.
pub(super) fn widened(coordinate: impl Into<Array>) -> Array {
    let coordinate = coordinate.into();
    match coordinate.dtype() {
        Ok(Some(dtype)) if dtype.family() < Family::Float || dtype == DType::Float16 => {
            coordinate.values_astype(if dtype.inexact() == DType::Float64 { DType::Float64 } else { DType::Float32 })
        }
        _ => coordinate,
    }
}

/// The square root of the magnitude, with the sign of the square.
pub(super) fn signed_root(square: &Array) -> Array {
    let [root] = on_floats("sqrt", [square], |[square]| [square.abs().sqrt().with(Binary::CopySign, &square)]);
    root
}

/// An angle from -π up to π.
pub(super) fn turned(angle: &Array) -> Array {
    let [turned] =
        on_floats("phi", [angle], |[angle]| [&angle - (&angle * TAU.recip() + 0.5).apply(Unary::Floor) * TAU]);
    turned
}

/// With a value of its own for 0 over 0, and for that alone: NaN stays NaN.
fn ratio(above: &Array, below: &Array, undefined: f64) -> Array {
    let [ratio] = on_floats("divide", [above, below], |[above, below]: [Real; 2]| {
        [above.constant(undefined).when(&above.is_zero().and(&below.is_zero()), &(&above / &below))]
    });
    ratio
}
