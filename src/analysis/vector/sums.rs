//! Sums of vectors, whose masses do not cancel.
//!
//! `E² - p²` loses a light or collinear system's mass in the rounding of its energy. So each vector is written in
//! light-cone coordinates, `k = E + pz`, `u = pT / k` and `μ = m² / k`, in which any sum has
//!
//! ```text
//! M² = K (Σ μ + Σ k |u - ū|²)        K = Σ k,  ū = Σ k u / K
//!    = (k₁ + k₂)(μ₁ + μ₂) + k₁ k₂ |u₁ - u₂|²        for two
//! ```
//!
//! Every term is positive, and the only difference is between directions. A boost along the beam only scales `k` and
//! `u`, so nothing is lost at large eta. Each of the three belongs to one particle, so the planner computes it before
//! the particles are paired.

use std::ops::{Add, Sub};

use super::P4;
use super::coordinates::{Coordinates, Longitudinal, Temporal, Transverse, signed_root};
use crate::analysis::by_value;
use crate::analysis::real::{Real, on_floats};
use crate::array::Array;
use crate::ops::{Reduce, inertia};
use crate::plan::{Binary, Unary};
use crate::types::Storage;

struct LightCone {
    /// `E + pz`, which is `k`.
    plus: Array,
    /// `E - pz`.
    minus: Array,
    u: [Array; 2],
    mu: Array,
}

/// Keeps 0 from being divided by 0, and is lost beside any other divisor.
fn nonzero(divisor: Real) -> Real {
    let tiny = if divisor.0.storage() == Storage::F32 { 1e-35 } else { 1e-300 };
    divisor + tiny
}

/// A mass so spacelike that the energy would be imaginary stands for no energy.
fn squared(mass: &Real, p2: &Real) -> Real {
    (mass * mass.abs()).with(Binary::Maximum, &-p2.clone())
}

impl Coordinates {
    /// Only for vectors that are stored with a mass.
    fn light_cone(&self) -> Option<LightCone> {
        let Temporal::Mass(mass) = &self.temporal else { return None };
        let [plus, minus, ux, uy, mu] = match (&self.transverse, &self.longitudinal) {
            (Transverse::Polar { pt, phi }, Longitudinal::Eta(eta)) => {
                on_floats("add", [pt, eta, phi, mass], |[pt, eta, phi, mass]| {
                    let growth = eta.apply(Unary::Exp);
                    let (forward, backward) = (&pt * &growth, &pt / growth);
                    let p = (&forward + &backward) * 0.5;
                    let mass2 = squared(&mass, &p.square());
                    // E - |p|.
                    let excess = &mass2 / nonzero((p.square() + &mass2).sqrt() + p);
                    let plus = forward + &excess;
                    let over_plus = plus.constant(1.0) / nonzero(plus.clone());
                    let [ux, uy] = [Unary::Cos, Unary::Sin].map(|part| &pt * phi.apply(part) * &over_plus);
                    [plus, backward + excess, ux, uy, mass2 * over_plus]
                })
            }
            _ => on_floats("add", [&self.px(), &self.py(), &self.pz(), mass], |[px, py, pz, mass]| {
                let pt2 = px.square() + py.square();
                let p2 = &pt2 + pz.square();
                let mass2 = squared(&mass, &p2);
                let large = (p2 + &mass2).sqrt() + pz.abs();
                let small = (pt2 + &mass2) / nonzero(large.clone());
                let (plus, minus) = (small.when(&pz.lt(0.0), &large), large.when(&pz.lt(0.0), &small));
                let over_plus = plus.constant(1.0) / nonzero(plus.clone());
                // Light that runs straight down the beam has no `k`, and all of its `E - pz` counts as `μ`.
                let mu = minus.when(&plus.is_zero(), &(mass2 * &over_plus));
                [plus, minus, px * &over_plus, py * over_plus, mu]
            }),
        };
        Some(LightCone { plus, minus, u: [ux, uy], mu })
    }

    /// The squared mass of a pair less those of its members, if both are stored with a mass.
    pub(super) fn twice_dot(&self, other: &Coordinates) -> Option<Array> {
        Some(self.light_cone()?.with(&other.light_cone()?, |[k1, k2], [mu1, mu2]| k1 * mu2 + k2 * mu1))
    }

    fn add(&self, other: &Coordinates) -> Coordinates {
        let [px, py, pz] = each(self, other, |a, b| a + b);
        let cones = [self, other].map(Coordinates::light_cone);
        let halves = |vectors: &Coordinates, cone: &Option<LightCone>| match (&vectors.temporal, cone) {
            (Temporal::Sum { plus, minus, .. }, _) | (_, Some(LightCone { plus, minus, .. })) => {
                Some([plus.clone(), minus.clone()])
            }
            _ => None,
        };
        let temporal = match (halves(self, &cones[0]), halves(other, &cones[1])) {
            (Some([plus, minus]), Some([other_plus, other_minus])) => {
                let (plus, minus) = (plus + other_plus, minus + other_minus);
                let mass2 = match &cones {
                    [Some(a), Some(b)] => a.with(b, |[k1, k2], [mu1, mu2]| (k1 + k2) * (mu1 + mu2)),
                    // The exact form would cost a term for each pair of members.
                    _ => {
                        let formula = |[plus, minus, px, py]: [Real; 4]| [plus * minus - px.square() - py.square()];
                        let [mass2] = on_floats("add", [&plus, &minus, &px, &py], formula);
                        mass2
                    }
                };
                Temporal::Sum { plus, minus, mass2 }
            }
            _ => Temporal::Energy(self.energy() + other.energy()),
        };
        Coordinates::cartesian([px, py, pz], temporal)
    }

    fn subtract(&self, other: &Coordinates) -> Coordinates {
        let energy = self.energy() - other.energy();
        let temporal = match self.settled().twice_dot(&other.settled()) {
            Some(cross) => Temporal::Difference { energy, mass2: self.mass2() + other.mass2() - cross },
            None => Temporal::Energy(energy),
        };
        Coordinates::cartesian(each(self, other, |a, b| a - b), temporal)
    }

    fn sum(&self, options: &Reduce) -> Coordinates {
        let total = |items: &Array| items.sum(options.clone());
        let temporal = match self.settled().light_cone() {
            Some(LightCone { plus, u, mu, .. }) => {
                Temporal::Mass(signed_root(&(total(&plus) * (total(&mu) + inertia(&plus, &u, options)))))
            }
            None => Temporal::Energy(total(&self.energy())),
        };
        Coordinates::cartesian(self.momentum().each_ref().map(total), temporal)
    }
}

fn each(a: &Coordinates, b: &Coordinates, combine: fn(&Array, &Array) -> Array) -> [Array; 3] {
    let (a, b) = (a.momentum(), b.momentum());
    [0, 1, 2].map(|axis| combine(&a[axis], &b[axis]))
}

impl LightCone {
    /// `k₁ k₂ |u₁ - u₂|²`, plus a term in both `k` and both `μ`.
    fn with(&self, other: &LightCone, term: fn([&Real; 2], [&Real; 2]) -> Real) -> Array {
        let operands = [&self.plus, &self.mu, &self.u[0], &self.u[1], &other.plus, &other.mu, &other.u[0], &other.u[1]];
        let [sum] = on_floats("add", operands, |[k1, mu1, x1, y1, k2, mu2, x2, y2]| {
            [term([&k1, &k2], [&mu1, &mu2]) + k1 * k2 * ((x1 - x2).square() + (y1 - y2).square())]
        });
        sum
    }
}

impl P4 {
    /// Adds up the vectors along an axis, such as all the jets of each event. If they are stored with masses, that of
    /// the sum is as accurate as a pair's.
    ///
    /// ```
    /// let photons = gawky::Array::from_json(r#"[[{"px": 3, "py": 0, "pz": 0, "energy": 3},
    ///                                            {"px": -3, "py": 0, "pz": 0, "energy": 3}], []]"#)?;
    /// assert_eq!(gawky::P4::of(&photons).sum(1).mass().to_json()?, "[6.0,0.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn sum(&self, options: impl Into<Reduce>) -> P4 {
        let mut sum = self.combined("sum", self, |vectors, _| vectors.sum(&options.into()));
        sum.origin.is_optional = true;
        sum
    }
}

/// Of two vectors that are stored with masses, the sum's mass has a relative error of about ε / ΔR, for the ε of the
/// dtype. Of three or more, its square has an error of about ε times the sum's squared transverse mass.
impl Add<&P4> for &P4 {
    type Output = P4;

    #[track_caller]
    fn add(self, other: &P4) -> P4 {
        self.combined("add", other, Coordinates::add)
    }
}

/// The energy of a difference keeps its sign.
impl Sub<&P4> for &P4 {
    type Output = P4;

    #[track_caller]
    fn sub(self, other: &P4) -> P4 {
        self.combined("subtract", other, Coordinates::subtract)
    }
}

by_value!(P4: Add add, Sub sub);
