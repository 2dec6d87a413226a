//! Products, distances and comparisons of two vectors, and of two collections.

use std::f64::consts::TAU;

use super::P4;
use super::coordinates::{Coordinates, Longitudinal, Temporal, Transverse, turned};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::ops::{Cartesian, cartesian};

pub(super) fn space_dot(a: &[Array; 3], b: &[Array; 3]) -> Array {
    &a[0] * &b[0] + &a[1] * &b[1] + &a[2] * &b[2]
}

pub(super) fn cross(a: &[Array; 3], b: &[Array; 3]) -> [Array; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| &a[i] * &b[j] - &a[j] * &b[i])
}

/// Its square does not care which way half a turn goes, so this takes a step less than [`turned`].
fn delta_phi2(a: &Coordinates, b: &Coordinates) -> Array {
    let difference = a.phi() - b.phi();
    (&difference - (&difference * TAU.recip()).rint() * TAU).square()
}

impl P4 {
    /// The length in its own dimension: `pt`, `p` or `mass`.
    #[track_caller]
    pub fn norm(&self) -> Array {
        self.between("norm", self, |own, _| {
            [Coordinates::pt, Coordinates::p, Coordinates::mass][self.dimension - 2](own)
        })
    }

    /// The dot product with itself: `pt2`, `p2` or `mass2`.
    #[track_caller]
    pub fn norm2(&self) -> Array {
        self.between("norm2", self, |own, _| {
            [Coordinates::pt2, Coordinates::p2, Coordinates::mass2][self.dimension - 2](own)
        })
    }

    /// The dot product, which in four dimensions is `E₁E₂ - p₁·p₂`.
    #[track_caller]
    pub fn dot(&self, other: &P4) -> Array {
        self.between("dot", other, |a, b| match self.dimension.min(other.dimension) {
            2 => a.px() * b.px() + a.py() * b.py(),
            3 => space_dot(&a.momentum(), &b.momentum()),
            _ => match a.settled().twice_dot(&b.settled()) {
                Some(twice) => twice * 0.5,
                None => a.energy() * b.energy() - space_dot(&a.momentum(), &b.momentum()),
            },
        })
    }

    /// The cross product of the spatial parts.
    #[track_caller]
    pub fn cross(&self, other: &P4) -> P4 {
        let product = |a: &Coordinates, b: &Coordinates| {
            Coordinates::cartesian(cross(&a.momentum(), &b.momentum()), a.temporal.clone())
        };
        self.combined("cross", other, product).truncated(3)
    }

    /// This azimuth less the other's, from -π up to π.
    #[track_caller]
    pub fn delta_phi(&self, other: &P4) -> Array {
        self.between("delta_phi", other, |a, b| turned(&(a.phi() - b.phi())))
    }

    /// This pseudorapidity less the other's.
    #[track_caller]
    pub fn delta_eta(&self, other: &P4) -> Array {
        self.between("delta_eta", other, |a, b| a.eta() - b.eta())
    }

    /// The distance to the other in pseudorapidity and azimuth.
    #[track_caller]
    pub fn delta_r(&self, other: &P4) -> Array {
        self.between("delta_r", other, |_, _| self.delta_r2(other).sqrt())
    }

    /// The square of [`P4::delta_r`].
    #[track_caller]
    pub fn delta_r2(&self, other: &P4) -> Array {
        self.between("delta_r2", other, |a, b| (a.eta() - b.eta()).square() + delta_phi2(a, b))
    }

    /// The distance to the other in rapidity and azimuth.
    #[track_caller]
    pub fn delta_rapidity_phi(&self, other: &P4) -> Array {
        self.between("delta_rapidity_phi", other, |_, _| self.delta_rapidity_phi2(other).sqrt())
    }

    /// The square of [`P4::delta_rapidity_phi`].
    #[track_caller]
    pub fn delta_rapidity_phi2(&self, other: &P4) -> Array {
        self.between("delta_rapidity_phi2", other, |a, b| (a.rapidity() - b.rapidity()).square() + delta_phi2(a, b))
    }

    /// The angle between the spatial parts, from 0 to π.
    #[track_caller]
    pub fn delta_angle(&self, other: &P4) -> Array {
        self.between("delta_angle", other, |a, b| {
            // The cosine alone is 1 for all small angles.
            let (a, b) = (a.momentum(), b.momentum());
            let normal = cross(&a, &b);
            space_dot(&normal, &normal).sqrt().arctan2(space_dot(&a, &b))
        })
    }

    /// Whether all coordinates are equal. Those that both store are compared as they are, and others as Cartesian ones.
    #[track_caller]
    pub fn eq(&self, other: &P4) -> Array {
        self.between("eq", other, |a, b| {
            let (a, b) = (&a.settled(), &b.settled());
            let same = |coordinate: fn(&Coordinates) -> Array| coordinate(a).eq(coordinate(b));
            let transverse = || match (&a.transverse, &b.transverse) {
                (Transverse::Polar { .. }, Transverse::Polar { .. }) => same(Coordinates::pt) & same(Coordinates::phi),
                _ => same(Coordinates::px) & same(Coordinates::py),
            };
            let longitudinal = || match (&a.longitudinal, &b.longitudinal) {
                (Longitudinal::Eta(_), Longitudinal::Eta(_)) => same(Coordinates::eta),
                (Longitudinal::Theta(_), Longitudinal::Theta(_)) => same(Coordinates::theta),
                _ => same(Coordinates::pz),
            };
            let have_masses = matches!((&a.temporal, &b.temporal), (Temporal::Mass(_), Temporal::Mass(_)));
            match self.dimension.min(other.dimension) {
                2 => transverse(),
                3 => transverse() & longitudinal(),
                _ => {
                    transverse()
                        & longitudinal()
                        & same(if have_masses { Coordinates::mass } else { Coordinates::energy })
                }
            }
        })
    }

    /// For each vector, a list with a metric, such as [`P4::delta_r`], to each of the others in the same event: that is,
    /// in the innermost list at the same place.
    ///
    /// ```
    /// use gawky::{Array, P4};
    ///
    /// let jets = P4::of(Array::from_json(r#"[[{"eta": 0, "phi": 0}, {"eta": 2, "phi": 0}]]"#)?);
    /// let muons = P4::of(Array::from_json(r#"[[{"eta": 1.5, "phi": 0}, {"eta": -1, "phi": 0}]]"#)?);
    /// assert_eq!(jets.metric_table(&muons, P4::delta_r).to_json()?, "[[[1.5,1.0],[0.5,3.0]]]");
    /// let [muon, distance] = jets.nearest(&muons, P4::delta_r);
    /// assert_eq!((&*muon.field("eta").to_json()?, &*distance.to_json()?), ("[[-1.0,1.5]]", "[[1.0,0.5]]"));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn metric_table(&self, others: &P4, metric: impl FnOnce(&P4, &P4) -> Array) -> Array {
        Array::compose("metric_table", &[], || self.pairs(others).map(|[a, b]| metric(&P4::of(a), &P4::of(b))))
    }

    /// For each vector, the record of the other with the least metric in its [table](P4::metric_table), and that metric.
    /// Both are missing where there is none, and a metric that is NaN counts as none.
    #[track_caller]
    pub fn nearest(&self, others: &P4, metric: impl FnOnce(&P4, &P4) -> Array) -> [Array; 2] {
        let mut distance = None;
        let nearest = Array::compose("nearest", &[], || {
            let [a, b] = self.pairs(others)?;
            let table = metric(&P4::of(a), &P4::of(&b)).nan_to_none();
            distance = Some(table.min(-1));
            Ok(b.min_by(table, -1))
        });
        [nearest.clone(), distance.unwrap_or(nearest)]
    }

    /// Records of both, with a list of pairs for each of these vectors.
    fn pairs(&self, others: &P4) -> Result<[Array; 2]> {
        let (a, b) = (self.to_records(), others.to_records());
        match (a.ndim()?, b.ndim()?) {
            (Some(own), Some(other)) if own < other => Ok([a, b]),
            (Some(own), Some(other)) if own == other && own > 0 => {
                Ok(cartesian([a, b], Cartesian::axis(own as i64 - 1).nested(true)).unzip())
            }
            _ => fail!(Axis, "the others must be in lists, at least as deep as these vectors are"),
        }
    }

    #[track_caller]
    fn between(
        &self,
        operation: &'static str,
        other: &P4,
        formula: impl FnOnce(&Coordinates, &Coordinates) -> Array,
    ) -> Array {
        Array::compose(operation, &[], || Ok(formula(&self.coordinates, &other.coordinates)))
    }
}
