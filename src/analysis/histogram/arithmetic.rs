//! Adding, subtracting, scaling and stacking histograms.

use std::ops::{Add, Div, Mul, Sub};

use rustc_hash::FxHashMap;

use super::bins::Kind;
use super::reshape::Move;
use super::{Bins, Histogram, Key, flattened, gridded, shape};
use crate::analysis::by_value;
use crate::array::{Array, Operand};
use crate::error::{Result, fail};
use crate::plan::{Domain, Node};
use crate::types::{DType, Storage};

impl Histogram {
    /// Joins histograms with the same bins along a new first axis of growing categories, which has this name.
    ///
    /// ```
    /// use gawky::{Array, Bins, Histogram};
    ///
    /// let of = |pt: f64| Histogram::of([(Array::from(vec![pt]), Bins::regular(1, 0.0, 10.0))]);
    /// let both = Histogram::stack("sample", [("data", of(5.0))]) + Histogram::stack("sample", [("top", of(15.0))]);
    /// assert_eq!(both.values().to_json()?, "[[0,1,0],[0,0,1]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn stack(name: &str, histograms: impl IntoIterator<Item = (impl Into<Key>, Histogram)>) -> Histogram {
        Histogram::compose("stack", &[], || {
            let (keys, parts): (Vec<Key>, Vec<_>) =
                histograms.into_iter().map(|(key, part)| (key.into(), part)).unzip();
            let parts = aligned(&parts.iter().collect::<Vec<_>>())?;
            let mut axes = vec![Bins::categories(keys).growth(true).name(name)];
            axes.extend_from_slice(&parts[0].axes);
            let (sizes, slots) = shape(&axes)?;
            let joined = |contents: Vec<&Array>| {
                Array::record_all("stack", &contents, |cx, operands| {
                    let flat = operands.iter().map(|part| flattened(cx, &part.layout, slots / parts.len()));
                    let flat = flat.collect::<Result<Vec<Node>>>()?;
                    let storage =
                        if flat.iter().any(|part| part.storage().is_float()) { Storage::F64 } else { Storage::I64 };
                    let flat: Vec<Node> = flat.iter().map(|part| part.cast(storage)).collect();
                    let whole = if let [only] = &flat[..] {
                        only.clone()
                    } else {
                        Node::concatenate(&Domain::rows(slots), &flat)
                    };
                    Ok(gridded(&whole, &sizes))
                })
            };
            let values = joined(parts.iter().map(|part| &part.values).collect());
            Ok(Histogram { values, variances: joined(parts.iter().map(|part| &part.variances).collect()), axes })
        })
    }

    #[track_caller]
    fn combined(&self, operation: &'static str, other: &Histogram, combine: fn(Array, Array) -> Array) -> Histogram {
        Histogram::compose(operation, &self.axes, || {
            let both = aligned(&[self, other])?;
            let [a, b] = [&both[0], &both[1]];
            let values = combine(wide(&a.values)?, wide(&b.values)?);
            Ok(Histogram { axes: a.axes.clone(), values, variances: wide(&a.variances)? + wide(&b.variances)? })
        })
    }

    #[track_caller]
    fn scaled(&self, operation: &'static str, factor: Operand, scale: fn(Array, &Array) -> Array) -> Histogram {
        Histogram::compose(operation, &self.axes, || {
            if !factor.array.is_scalar()? {
                fail!(Type, "a histogram is scaled by one number, not by an array");
            }
            let factor = &factor.array.values_astype(DType::Float64);
            let (values, variances) = (scale(self.values(), factor), scale(scale(self.variances(), factor), factor));
            Ok(Histogram { axes: self.axes.clone(), values, variances })
        })
    }
}

/// Contents that were not filled here may be float32, in which their sums would stall.
fn wide(contents: &Array) -> Result<Array> {
    Ok(if contents.dtype()? == Some(DType::Float32) {
        contents.values_astype(DType::Float64)
    } else {
        contents.clone()
    })
}

/// The same histograms on the same axes. Growing categories become those of all, in the order of first appearance.
fn aligned(histograms: &[&Histogram]) -> Result<Vec<Histogram>> {
    histograms.iter().try_for_each(|histogram| histogram.values.check())?;
    let Some(first) = histograms.first() else { fail!(Value, "needs at least one histogram") };
    if histograms.iter().any(|other| other.axes.len() != first.axes.len()) {
        fail!(Value, "the histograms have different bins: their numbers of axes differ");
    }
    // A renamed axis is still the same one, but axes in another order would add a transpose.
    for (place, Bins { name, .. }) in first.axes.iter().enumerate().filter(|(_, bins)| !bins.name.is_empty()) {
        let has_moved =
            |other: &&Histogram| other.axes[place].name != *name && other.axes.iter().any(|it| it.name == *name);
        if histograms.iter().any(has_moved) {
            fail!(Value, "the histograms have the axis {name:?} at different places: `project` puts axes in order");
        }
    }
    let mut axes = first.axes.clone();
    for (axis, common) in axes.iter_mut().enumerate() {
        let mut others = Vec::new();
        for bins in histograms.iter().map(|other| &other.axes[axis]).filter(|bins| bins.kind != common.kind) {
            match (&common.kind, &bins.kind) {
                (Kind::Categories { grows: true, .. }, Kind::Categories { grows: true, keys }) => {
                    others.extend_from_slice(keys)
                }
                _ if common.keys().or(bins.keys()).is_none() && common.edges()? == bins.edges()? => {}
                _ => fail!(Value, "the histograms have different bins on axis {axis}"),
            }
        }
        if !others.is_empty() {
            *common = common.grown(&others);
        }
    }
    let on_common_axes = |histogram: &&Histogram| {
        if histogram.axes.iter().zip(&axes).all(|(own, common)| own.keys() == common.keys()) {
            return Ok(Histogram { axes: axes.clone(), ..(*histogram).clone() });
        }
        let moved = |(axis, (own, common)): (usize, (&Bins, &Bins))| {
            let Some(keys) = own.keys().filter(|_| own.kind != common.kind) else { return Move::kept(axis, common) };
            let slots: FxHashMap<&Key, usize> = common.keys().unwrap_or_default().iter().zip(0..).collect();
            Ok(Move { to: Some((axis, common.clone())), slots: keys.iter().map(|key| Some(slots[key])).collect() })
        };
        histogram.moved(&histogram.axes.iter().zip(&axes).enumerate().map(moved).collect::<Result<Vec<_>>>()?)
    };
    histograms.iter().map(on_common_axes).collect()
}

/// Adds values and variances, bin by bin. Histograms with different bins give an error, unless those are growing
/// categories.
impl Add<&Histogram> for &Histogram {
    type Output = Histogram;

    #[track_caller]
    fn add(self, other: &Histogram) -> Histogram {
        self.combined("add", other, |a, b| a + b)
    }
}

/// Subtracts values, and adds variances.
impl Sub<&Histogram> for &Histogram {
    type Output = Histogram;

    #[track_caller]
    fn sub(self, other: &Histogram) -> Histogram {
        self.combined("subtract", other, |a, b| a - b)
    }
}

by_value!(Histogram: Add add, Sub sub);

macro_rules! scaling {
    ($($operator:ident $method:ident $operation:literal $histogram:ty;)*) => {$(
        /// Scales the values by a number or a scalar, and the variances by its square.
        impl<T: Into<Operand>> $operator<T> for $histogram {
            type Output = Histogram;

            #[track_caller]
            fn $method(self, factor: T) -> Histogram {
                self.scaled($operation, factor.into(), |contents, factor| contents.$method(factor))
            }
        }
    )*};
}

scaling! {
    Mul mul "multiply" Histogram;
    Mul mul "multiply" &Histogram;
    Div div "divide" Histogram;
    Div div "divide" &Histogram;
}
