//! Looking each number up in one flat, sorted table: NumPy's `isin`, `digitize` and `interp`.

use super::search::count_while;
use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout, Leaf, MAX_LIST_LENGTH};
use crate::ops::ufunc::{equal_numbers, less_numbers};
use crate::ops::{Axis, Side, concatenate, if_else};
use crate::plan::{Domain, Node};
use crate::types::{DType, Family, Storage};

/// The points that [`Array::interp`] joins, and what lies outside them. A pair of arrays converts to it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Interp {
    xs: Array,
    ys: Array,
    outside: [Option<Operand>; 2],
    period: Option<f64>,
}

impl Interp {
    /// Through the points with these coordinates, which are flat. The `xs` do not decrease.
    pub fn new(xs: impl Into<Array>, ys: impl Into<Array>) -> Interp {
        Interp { xs: xs.into(), ys: ys.into(), outside: [None, None], period: None }
    }

    /// The value before the first point. By default it is that point's.
    pub fn left(mut self, value: impl Into<Operand>) -> Interp {
        self.outside[0] = Some(value.into());
        self
    }

    /// The value after the last point. By default it is that point's.
    pub fn right(mut self, value: impl Into<Operand>) -> Interp {
        self.outside[1] = Some(value.into());
        self
    }

    /// Repeats the points with this period, as for an angle. They may then be in any order, and nothing is outside.
    pub fn period(self, period: f64) -> Interp {
        Interp { period: Some(period), ..self }
    }
}

impl<X: Into<Array>, Y: Into<Array>> From<(X, Y)> for Interp {
    fn from((xs, ys): (X, Y)) -> Interp {
        Interp::new(xs, ys)
    }
}

impl Array {
    /// Whether each number or string is anywhere in `set`, like `np.isin`. NaN is in no set, and a missing value stays
    /// missing.
    ///
    /// ```
    /// let ids = gawky::Array::from_json("[[11, 22], [], [13, null]]")?;
    /// assert_eq!(ids.isin(vec![13, 11]).to_json()?, "[[true,false],[],[true,null]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn isin(&self, set: impl Into<Array>) -> Array {
        let set: &Array = &set.into();
        Array::compose("isin", &[self, set], || {
            let set = if set.is_scalar()? { set.as_one_item() } else { set.clone() }.flatten(Axis::All);
            if set.shaped()?.layout.is_text() {
                return Ok(self.str().is_in(set).mask(!self.is_none(-1)));
            }
            Ok(Array::record_all("isin", &[self, &set.sort(0)], |_, operands| {
                let set = Table::new(&operands[1], "the set")?;
                map_numbers(&operands[0], &|x| {
                    let place = set.count_while(x.values().domain(), |item| precedes(item, x, Side::Left))?;
                    let is_equal = equal_numbers(&set.at(&place), x).ok_or_else(|| unordered(&set.items, x))?;
                    Ok(Layout::leaf(place.lt(&set.length(place.domain())).and(&is_equal)))
                })
            }))
        })
    }

    /// The bin of each number among flat edges that increase or decrease, like `np.digitize`: 0 before the first edge.
    /// A bin includes its lower edge, or with `right` its upper one. NaN is above every edge.
    ///
    /// ```
    /// let pt = gawky::Array::from_json("[[5, 20], [], [35]]")?;
    /// assert_eq!(pt.digitize(vec![20, 30], false).to_json()?, "[[0,1],[],[2]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn digitize(&self, edges: impl Into<Array>, right: bool) -> Array {
        Array::record_all("digitize", &[self, &edges.into()], |cx, operands| {
            let edges = Table::new(&operands[1], "the edges")?;
            let [first, last] = edges.ends(&Domain::unit());
            let falls = less(&last, &first)?;
            edges.require_order(cx, &falls, "the edges must increase or decrease")?;
            map_numbers(&operands[0], &|x| {
                let falls = falls.everywhere(x.values().domain());
                let place = edges.count_while(x.values().domain(), |edge| {
                    let is_above = if right { less(edge, x)?.or(&x.is_nan()) } else { less(x, edge)?.not() };
                    Ok(is_above.not_equal(&falls))
                })?;
                Ok(Layout::leaf(place.cast(Storage::I64)))
            })
        })
    }

    /// The value at each number of the straight lines between some points, like `np.interp`. It is float64, or
    /// complex128 between complex values.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[-1, 1], [], [4]]")?;
    /// assert_eq!(x.interp((vec![0, 2, 6], vec![10, 20, 0])).to_json()?, "[[10.0,15.0],[],[10.0]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn interp(&self, points: impl Into<Interp>) -> Array {
        let Interp { xs, ys, outside: [left, right], period } = points.into();
        Array::compose("interp", &[self, &xs, &ys], || {
            if let Some(period) = period.map(f64::abs) {
                if !period.is_normal() {
                    fail!(Value, "the period must be finite and not zero");
                }
                let [x, xs] = [self, &xs].map(|x| x.values_astype(DType::Float64) % period);
                let (xs, ys) = (xs.sort(0), ys.sort_by(&xs, 0));
                let xs = concatenate([xs.slice(-1..) - period, xs.clone(), xs.slice(..1) + period], 0);
                return Ok(x.interp((xs, concatenate([ys.slice(-1..), ys.clone(), ys.slice(..1)], 0))));
            }
            let mut values = Array::record_all("interp", &[self, &xs, &ys], interpolate);
            if let Some(left) = left {
                values = if_else(self.lt(xs.slice(0)), left, values);
            }
            Ok(right.into_iter().fold(values, |values, right| if_else(self.gt(xs.slice(-1)), right, values)))
        })
    }

    #[track_caller]
    pub(crate) fn as_one_item(&self) -> Array {
        Array::record_all("isin", &[self], |_, operands| Ok(operands[0].layout.clone()))
    }
}

/// The operands are the numbers, and the two coordinates of the points.
fn interpolate(cx: &Context, operands: &[Shaped]) -> Result<Shaped> {
    let (xs, ys) = (Table::new(&operands[1], "the points")?, Table::new(&operands[2], "the points")?);
    cx.require_lengths(xs.domain(), ys.domain(), false)?;
    let length = xs.length(&Domain::unit());
    cx.require(&length.gt(&length.like(0)), &[], |_| error!(Value, "there are no points"))?;
    xs.require_order(cx, &Node::constant(&Domain::unit(), false), "the points must be in increasing order of x")?;
    let real = |leaf: &Leaf| match leaf.dtype().family() {
        Family::Bool | Family::Integer | Family::Float => Ok(leaf.values().cast(Storage::F64)),
        _ => fail!(Type, "needs real numbers, not {}", leaf.dtype()),
    };
    let dtype =
        if ys.items.dtype().is_complex() { DType::Complex128 } else { real(&ys.items).map(|_| DType::Float64)? };

    map_numbers(&operands[0], &|x| {
        let (x, domain) = (real(x)?, x.values().domain());
        let passed = xs.count_while(domain, |point| Ok(real(point)?.le(&x)))?;
        let last = xs.length(domain).sub(&passed.like(1));
        let places = [passed.sub(&passed.like(1)).max_int(0), passed.minimum(&last)];
        let (x0, x1) = (real(&xs.at(&places[0]))?, real(&xs.at(&places[1]))?);
        let [before, after] = places.each_ref().map(|place| ys.at(place).promoted(dtype));
        let is_on_point = places[0].equal(&places[1]).or(&x.equal(&x0));
        let mut parts = before.parts().zip(after.parts()).map(|(y0, y1)| {
            let slope = y1.sub(y0).div(&x1.sub(&x0));
            let [forward, backward] = [(&x0, y0), (&x1, y1)].map(|(at, y)| slope.mul(&x.sub(at)).add(y));
            // From an infinite point the line is NaN, and from the other one it is not.
            let between = forward.is_nan().select(&backward, &forward);
            // Between equal infinities the slope is NaN.
            let is_level = is_on_point.or(&between.is_nan().and(&y0.equal(y1)));
            x.is_nan().select(&x, &is_level.select(y0, &between))
        });
        Ok(Layout::typed_leaf(dtype, parts.next().expect("a number has a real part"), parts.next()))
    })
}

/// The same structure, with a result in the place of each number.
fn map_numbers(values: &Shaped, change: &dyn Fn(&Leaf) -> Result<Layout>) -> Result<Shaped> {
    fn below(layout: &Layout, change: &dyn Fn(&Leaf) -> Result<Layout>) -> Result<Layout> {
        match layout.numbers() {
            Some(leaf) => change(&leaf),
            None if layout.is_text() || matches!(layout.kind(), Kind::Record(_)) => {
                fail!(Type, "needs numbers, not {}", layout.item_type())
            }
            None => layout.map_contents(|content| below(content, change)),
        }
    }
    Ok(Shaped { layout: below(&values.layout, change)?, ..*values })
}

fn unordered(a: &Leaf, b: &Leaf) -> crate::Error {
    error!(Type, "cannot search {} for {}", a.dtype(), b.dtype())
}

/// Exact for integers of any signs, and for times in any units.
fn less(a: &Leaf, b: &Leaf) -> Result<Node> {
    let is_complex = a.dtype().is_complex() || b.dtype().is_complex();
    less_numbers(a, b).filter(|_| !is_complex).ok_or_else(|| unordered(a, b))
}

/// Whether an item of a sorted list comes before the place for `needle`. NaN and NaT are first.
pub(super) fn precedes(item: &Leaf, needle: &Leaf, side: Side) -> Result<Node> {
    let is_before = |a: &Leaf, b: &Leaf| Ok(less(a, b)?.or(&a.is_nan().and(&b.is_nan().not())));
    if side == Side::Left { is_before(item, needle) } else { is_before(needle, item).map(|after| after.not()) }
}

/// A flat array of numbers, which any position can read.
struct Table {
    items: Leaf,
}

impl Table {
    fn new(array: &Shaped, role: &str) -> Result<Table> {
        match array.layout.numbers() {
            Some(items) if !array.scalar => Ok(Table { items }),
            _ => fail!(Type, "{role} must be a flat array of numbers, not of {}", array.layout.item_type()),
        }
    }

    fn domain(&self) -> &Domain {
        self.items.values().domain()
    }

    /// As int32, at each position of a domain.
    fn length(&self, on: &Domain) -> Node {
        let length = self.domain().length();
        length.minimum(&length.like(MAX_LIST_LENGTH)).cast(Storage::I32).everywhere(on)
    }

    fn at(&self, places: &Node) -> Leaf {
        let taken = |part: &Node| part.take(places);
        Leaf::new(self.items.dtype(), taken(self.items.values()), self.items.imaginary().map(taken))
    }

    fn ends(&self, on: &Domain) -> [Leaf; 2] {
        let length = self.length(on);
        [length.like(0), length.sub(&length.like(1))].map(|place| self.at(&place))
    }

    fn count_while(&self, on: &Domain, holds: impl Fn(&Leaf) -> Result<Node>) -> Result<Node> {
        let most = self.domain().known_length().unwrap_or(usize::MAX).min(MAX_LIST_LENGTH as usize);
        count_while(&self.length(on), most, |place| holds(&self.at(place)))
    }

    /// Requires the items not to decrease, or if the scalar `falls` is true not to increase.
    fn require_order(&self, cx: &Context, falls: &Node, rule: &'static str) -> Result<()> {
        let position = self.domain().position();
        let previous = self.at(&position.sub(&position.like(1)).max_int(0));
        let turns =
            falls.everywhere(self.domain()).select(&less(&previous, &self.items)?, &less(&self.items, &previous)?);
        cx.require(&turns.or(&self.items.is_nan()).not(), &[&position], move |culprit| {
            error!(Value, "{rule}, and number {} does not", culprit.details[0])
        })
    }
}
