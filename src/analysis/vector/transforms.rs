//! Scaling, rotating and boosting. A mass is carried over as it is, since that of a fast particle would not survive a
//! trip through its energy.

use std::f64::consts::FRAC_PI_2;
use std::ops::{Div, Mul, Neg};

use super::P4;
use super::between::{cross, space_dot};
use super::coordinates::{Coordinates, Longitudinal, Temporal, Transverse, turned};
use super::records::is_optional;
use crate::analysis::real::on_floats;
use crate::array::{Array, Operand, Plain};
use crate::error::Call;
use crate::ops::ufunc;

/// A ufunc of a plain number is computed here, so that the result is plain too and leaves float32 as float32.
fn of_operand(operand: &Operand, name: &str, plain: fn(f64) -> f64) -> Operand {
    match operand.plain {
        Some(Plain::Float(number)) => plain(number).into(),
        Some(Plain::Int(number)) => plain(number as f64).into(),
        _ => ufunc(name, [operand]).into(),
    }
}

impl Coordinates {
    fn scaled(&self, factor: &Operand) -> Coordinates {
        let size = of_operand(factor, "absolute", f64::abs);
        let sign = of_operand(factor, "sign", |it| if it == 0.0 { it } else { it.signum() });
        // Half a turn for a negative factor, and nothing for a positive one.
        let turn = |angle: &Array| (1.0 - angle.ones_like(None) * &sign) * FRAC_PI_2;
        let is_positive = sign.plain == Some(Plain::Float(1.0));
        let Coordinates { transverse, longitudinal, temporal } = self.settled();
        Coordinates {
            transverse: match transverse {
                Transverse::Cartesian { px, py } => Transverse::Cartesian { px: px * factor, py: py * factor },
                Transverse::Polar { pt, phi } if is_positive => Transverse::Polar { pt: pt * &size, phi },
                Transverse::Polar { pt, phi } => Transverse::Polar { pt: pt * &size, phi: turned(&(turn(&phi) + phi)) },
            },
            longitudinal: match longitudinal {
                Longitudinal::Pz(pz) => Longitudinal::Pz(pz * factor),
                Longitudinal::Eta(eta) => Longitudinal::Eta(eta * &sign),
                Longitudinal::Theta(theta) => Longitudinal::Theta((turn(&theta) - theta).abs()),
            },
            temporal: match temporal {
                Temporal::Mass(mass) => Temporal::Mass(mass * &size),
                _ => Temporal::Energy(self.energy() * factor),
            },
        }
    }

    /// In the plane from one Cartesian axis to another.
    fn rotated(&self, [from, to]: [usize; 2], angle: &Operand) -> Coordinates {
        let (cos, sin) = (of_operand(angle, "cos", f64::cos), of_operand(angle, "sin", f64::sin));
        let mut momentum = self.momentum();
        let (a, b) = (&momentum[from], &momentum[to]);
        (momentum[from], momentum[to]) = (a * &cos - b * &sin, a * &sin + b * &cos);
        Coordinates::cartesian(momentum, self.settled().temporal)
    }

    /// From the rest frame of something with this energy, momentum and mass, to where it has them.
    fn boosted(&self, energy: &Array, momentum: &[Array; 3], mass: &Array) -> Coordinates {
        let (own, own_energy) = (self.momentum(), self.energy());
        let new_energy = match self.temporal {
            Temporal::Energy(_) => (&own_energy * energy + space_dot(&own, momentum)) / mass,
            _ => self.boosted_energy(energy, momentum, mass),
        };
        let push = (own_energy + &new_energy) / (mass + energy);
        let temporal = match self.settled().temporal {
            kept @ Temporal::Mass(_) => kept,
            _ => Temporal::Energy(new_energy),
        };
        Coordinates::cartesian([0, 1, 2].map(|axis| &own[axis] + &push * &momentum[axis]), temporal)
    }

    /// `γ (E + p·β)`, of vectors whose mass is known. Against the motion that sum cancels, and would lose ε γ² of the
    /// result. There it is this quotient, in which nothing does:
    ///
    /// ```text
    /// E + p·β = (m² + p² / γ² + |p × β|²) / (E - p·β)
    /// ```
    fn boosted_energy(&self, energy: &Array, momentum: &[Array; 3], mass: &Array) -> Array {
        let (own, beta) = (self.momentum(), momentum.each_ref().map(|component| component / energy));
        let (along, across) = (space_dot(&own, &beta), cross(&own, &beta));
        let operands = [&self.energy(), &self.mass2(), &self.p2(), &along, &space_dot(&across, &across), energy, mass];
        let [boosted] = on_floats("boost", operands, |[own_energy, mass2, p2, along, across2, energy, mass]| {
            let over_gamma = mass / energy;
            let quotient = (mass2 + p2 * &over_gamma * over_gamma.abs() + across2) / (&own_energy - &along);
            [quotient.when(&(&own_energy * &along).lt(0.0), &(own_energy + along)) / over_gamma]
        });
        boosted
    }

    fn boosted_by(&self, beta: &[Array; 3]) -> Coordinates {
        self.boosted(&beta[0].ones_like(None), beta, &(1.0 - space_dot(beta, beta)).sqrt())
    }

    fn boosted_along(&self, axis: usize, beta: &Operand) -> Coordinates {
        let ones = self.px().ones_like(None);
        let velocity = [0, 1, 2].map(|other| if other == axis { &ones * beta } else { ones.zeros_like(None) });
        // A plain speed is not rounded to float32 first, where it might be 1.
        let over_gamma = match beta.plain {
            Some(Plain::Float(beta)) => &ones * ((1.0 - beta) * (1.0 + beta)).sqrt(),
            _ => ((1.0 - &velocity[axis]) * (1.0 + &velocity[axis])).sqrt(),
        };
        self.boosted(&ones, &velocity, &over_gamma)
    }
}

impl P4 {
    /// Multiplies by a number, which is what `*` does. As in `vector`, the energy of a vector that is stored with its
    /// mass stays positive.
    #[track_caller]
    pub fn scale(&self, factor: impl Into<Operand>) -> P4 {
        let factor = factor.into();
        self.changed("scale", true, is_optional(&factor.array), |own| own.scaled(&factor))
    }

    /// Each vector over its own [norm](P4::norm), whatever the sign of that.
    #[track_caller]
    pub fn unit(&self) -> P4 {
        self.changed("unit", true, false, |own| own.scaled(&(1.0 / self.norm().abs()).into()))
    }

    /// The velocity, as a vector of three dimensions.
    #[track_caller]
    pub fn to_beta3(&self) -> P4 {
        self.changed("to_beta3", true, false, |own| own.scaled(&(1.0 / own.energy()).into())).truncated(3)
    }

    /// Rotates about the x axis, anticlockwise, by an angle in radians.
    #[track_caller]
    pub fn rotate_x(&self, angle: impl Into<Operand>) -> P4 {
        let angle = angle.into();
        self.changed("rotate_x", false, is_optional(&angle.array), |own| own.rotated([1, 2], &angle))
    }

    /// Rotates about the y axis.
    #[track_caller]
    pub fn rotate_y(&self, angle: impl Into<Operand>) -> P4 {
        let angle = angle.into();
        self.changed("rotate_y", false, is_optional(&angle.array), |own| own.rotated([2, 0], &angle))
    }

    /// Rotates about the beam.
    #[track_caller]
    pub fn rotate_z(&self, angle: impl Into<Operand>) -> P4 {
        let angle = angle.into();
        self.changed("rotate_z", true, is_optional(&angle.array), |own| {
            let transverse = match &own.transverse {
                Transverse::Polar { pt, phi } => Transverse::Polar { pt: pt.clone(), phi: turned(&(phi + &angle)) },
                Transverse::Cartesian { .. } => own.rotated([0, 1], &angle).transverse,
            };
            Coordinates { transverse, ..own.clone() }
        })
    }

    /// Rotates about the direction of other vectors.
    #[track_caller]
    pub fn rotate_axis(&self, axis: &P4, angle: impl Into<Operand>) -> P4 {
        let angle = angle.into();
        self.changed("rotate_axis", false, axis.origin.is_optional || is_optional(&angle.array), |own| {
            let (cos, sin) = (of_operand(&angle, "cos", f64::cos), of_operand(&angle, "sin", f64::sin));
            let (momentum, length) = (own.momentum(), axis.coordinates.p());
            let unit = axis.coordinates.momentum().map(|component| component / &length);
            // Rodrigues's formula: the part along the axis stays, and the rest turns.
            let (along, across) = (space_dot(&unit, &momentum), cross(&unit, &momentum));
            let turned = [0, 1, 2].map(|i| {
                let fixed = &unit[i] * &along;
                (&momentum[i] - &fixed) * &cos + &across[i] * &sin + fixed
            });
            Coordinates::cartesian(turned, own.settled().temporal)
        })
    }

    /// Boosts by a four-momentum, from its rest frame, or by a velocity of three dimensions.
    ///
    /// ```
    /// use gawky::{Array, P4};
    ///
    /// let top = P4::of(Array::from_json(r#"[{"px": 0, "py": 0, "pz": 3, "energy": 5}]"#)?);
    /// let at_rest = top.boost_to_rest_of(&top);
    /// assert_eq!((at_rest.pz().to_vec::<f64>()?, at_rest.boost(&top).pz().to_vec::<f64>()?), (vec![0.0], vec![3.0]));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn boost(&self, frame: &P4) -> P4 {
        self.boosted("boost", frame, |momentum| momentum)
    }

    /// The reverse of [`P4::boost`]: into the rest frame of a four-momentum or a velocity.
    #[track_caller]
    pub fn boost_to_rest_of(&self, frame: &P4) -> P4 {
        self.boosted("boost_to_rest_of", frame, |momentum| -momentum)
    }

    /// Boosts along the x axis by a velocity.
    #[track_caller]
    pub fn boost_x(&self, beta: impl Into<Operand>) -> P4 {
        self.boosted_along("boost_x", 0, beta.into())
    }

    /// Boosts along the y axis by a velocity.
    #[track_caller]
    pub fn boost_y(&self, beta: impl Into<Operand>) -> P4 {
        self.boosted_along("boost_y", 1, beta.into())
    }

    /// Boosts along the beam by a velocity.
    #[track_caller]
    pub fn boost_z(&self, beta: impl Into<Operand>) -> P4 {
        self.boosted_along("boost_z", 2, beta.into())
    }

    #[track_caller]
    fn boosted(&self, operation: &'static str, frame: &P4, directed: fn(Array) -> Array) -> P4 {
        self.changed(operation, false, frame.origin.is_optional, |own| {
            let (other, momentum) = (&frame.coordinates, frame.coordinates.momentum().map(directed));
            if frame.dimension < 4 {
                own.boosted_by(&momentum)
            } else {
                own.boosted(&other.energy(), &momentum, &other.mass())
            }
        })
    }

    #[track_caller]
    fn boosted_along(&self, operation: &'static str, axis: usize, beta: Operand) -> P4 {
        self.changed(operation, false, is_optional(&beta.array), |own| own.boosted_along(axis, &beta))
    }

    /// The same particles with other coordinates, which may be in the same system, and may be missing in more places.
    #[track_caller]
    fn changed(
        &self,
        operation: &'static str,
        keeps_system: bool,
        is_optional: bool,
        change: impl FnOnce(&Coordinates) -> Coordinates,
    ) -> P4 {
        let coordinates = Call::here(operation).enter(|_| change(&self.coordinates));
        P4 { coordinates, dimension: self.dimension, origin: self.origin.changed(keeps_system, is_optional) }
    }
}

macro_rules! operators {
    ($($vectors:ty),*) => {$(
        impl<T: Into<Operand>> Mul<T> for $vectors {
            type Output = P4;

            #[track_caller]
            fn mul(self, factor: T) -> P4 {
                self.scale(factor)
            }
        }

        impl<T: Into<Operand>> Div<T> for $vectors {
            type Output = P4;

            #[track_caller]
            fn div(self, divisor: T) -> P4 {
                let divisor = divisor.into();
                match divisor.plain {
                    Some(Plain::Int(_) | Plain::Float(_)) => self.scale(of_operand(&divisor, "reciprocal", f64::recip)),
                    _ => self.scale(1.0 / divisor.array),
                }
            }
        }

        impl Neg for $vectors {
            type Output = P4;

            #[track_caller]
            fn neg(self) -> P4 {
                self.scale(-1)
            }
        }
    )*};
}

operators!(P4, &P4);
