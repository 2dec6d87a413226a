//! Automatic differentiation of functions on arrays.

use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout};
use crate::plan::{Derivatives, Node, Route, Trace};
use crate::types::{DType, Family};

/// The gradient of a function that gives one number. It has the structure of `at`, with float64 for
/// the integers that the function computes with.
///
/// It is recorded like any other array, so it is fused, runs on the array's device, and can be differentiated again.
/// Masks, indexes and sort orders count as constants. Values that are missing or masked away add nothing, even
/// where their slope is infinite or NaN.
///
/// ```
/// use gawky::{Array, Axis, grad};
///
/// let x = Array::from_json("[[3.0, -1.0], [], [2.0]]")?;
/// let gradient = grad(|x| x.slice(x.gt(0)).square().sum(Axis::All), &x);
/// assert_eq!(gradient.to_json()?, "[[6.0,0.0],[],[4.0]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn grad(function: impl FnOnce(&Array) -> Array, at: &Array) -> Array {
    let [_, gradient] = backward("grad", function, at, None);
    gradient
}

/// A function's value and its [`grad`]. Evaluate them together, with [`eval`](crate::eval), to share their work.
///
/// ```
/// let x = gawky::Array::from(vec![3.0, 4.0]);
/// let [value, gradient] = gawky::value_and_grad(|x| x.prod(0), &x);
/// assert_eq!((value.item::<f64>()?, gradient.to_vec::<f64>()?), (12.0, vec![4.0, 3.0]));
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn value_and_grad(function: impl FnOnce(&Array) -> Array, at: &Array) -> [Array; 2] {
    backward("value_and_grad", function, at, None)
}

/// Reverse mode: a function's value, and the gradient of the sum of that value times `weights`. The weights have the
/// value's structure, or are broadcast into it.
///
/// ```
/// let x = gawky::Array::from_json("[[1.0, 2.0], [3.0]]")?;
/// let [_, gradient] = gawky::vjp(|x| x.max(1), &x, gawky::Array::from(vec![10.0, 20.0]));
/// assert_eq!(gradient.to_json()?, "[[0.0,10.0],[20.0]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn vjp(function: impl FnOnce(&Array) -> Array, at: &Array, weights: impl Into<Operand>) -> [Array; 2] {
    backward("vjp", function, at, Some(weights.into().array))
}

/// Forward mode: a function's value, and its rate of change as `at` moves along `direction`. The direction has the
/// structure of `at`, or is broadcast into it.
///
/// ```
/// let x = gawky::Array::from_json("[[1.0, 2.0], [3.0]]")?;
/// let [_, change] = gawky::jvp(|x| x.square().sum(1), &x, 1.0);
/// assert_eq!(change.to_json()?, "[6.0,6.0]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn jvp(function: impl FnOnce(&Array) -> Array, at: &Array, direction: impl Into<Operand>) -> [Array; 2] {
    let (mut trace, mut tangents) = (Trace::begin(), Derivatives::default());
    let input = Array::record_all("jvp", &[at, &direction.into().array], |cx, operands| {
        pair_up(cx, operands, &mut |values, direction| {
            let variable = trace.variable(values);
            tangents.add(&variable, direction);
            variable
        })
    });
    let value = function(&input);
    let change = value.record_items("jvp", |_, value| {
        let mut outputs = Vec::new();
        with_numbers(value, &mut |numbers| {
            outputs.push(numbers.clone());
            numbers.clone()
        })?;
        let tangents = trace.forward(tangents, &outputs);
        with_numbers(value, &mut |numbers| tangents.of(numbers))
    });
    [value, change]
}

#[track_caller]
fn backward(
    operation: &'static str,
    function: impl FnOnce(&Array) -> Array,
    at: &Array,
    weights: Option<Array>,
) -> [Array; 2] {
    let (mut trace, one) = (Trace::begin(), Operand::from(1.0).array);
    let input = Array::record_all(operation, &[at, &one], |cx, operands| {
        pair_up(cx, operands, &mut |values, _| trace.variable(values))
    });
    // Taken now, since evaluating the input may put stored buffers in the place of its variables.
    let variables = input.shaped();
    let value = function(&input);
    let gradient = Array::record_all(operation, &[&value, weights.as_ref().unwrap_or(&one), &input], |cx, operands| {
        if weights.is_none() && !(operands[0].scalar && operands[0].layout.without_option().numbers().is_some()) {
            return Err(error!(Type, "the function must give one number").note("help", "sum it, or use `vjp`"));
        }
        let (mut adjoints, mut outputs) = (Derivatives::default(), Vec::new());
        pair_up(cx, operands, &mut |values, weights| {
            adjoints.add(values, weights);
            outputs.push(values.clone());
            values.clone()
        })?;
        let adjoints = trace.reverse(adjoints, &outputs);
        let variables = variables?;
        Ok(Shaped { layout: with_numbers(&variables.layout, &mut |numbers| adjoints.of(numbers))?, ..variables })
    });
    [value, gradient]
}

fn has_derivative(dtype: DType) -> bool {
    matches!(dtype.family(), Family::Integer | Family::Float | Family::Complex)
}

/// The same structure, with every node of numbers changed, and zeros for booleans and times.
fn with_numbers(layout: &Layout, change: &mut dyn FnMut(&Node) -> Node) -> Result<Layout> {
    match layout.kind() {
        Kind::Leaf(leaf) => {
            let changed = match leaf.dtype() {
                dtype if !has_derivative(dtype) => leaf.map_parts(|values| values.like(0)),
                dtype if dtype.is_complex() => {
                    Layout::typed_leaf(dtype, change(leaf.values()), leaf.imaginary().map(change))
                }
                _ => Layout::leaf(change(leaf.values())),
            };
            Ok(changed.with_parameters(layout.parameters()))
        }
        _ if layout.is_text() => Ok(layout.clone()),
        _ => layout.map_raw_contents(|content| with_numbers(content, change)),
    }
}

/// Is given real numbers of the first operand and the matching numbers of the second, and replaces the first.
type Pairing<'a> = &'a mut dyn FnMut(&Node, &Node) -> Node;

fn pair_up(cx: &Context, operands: &[Shaped], pair: Pairing) -> Result<Shaped> {
    let (layout, other) = (&operands[0].layout, &operands[1].layout);
    let route = if operands[1].scalar {
        Route::everywhere(layout.domain())
    } else {
        cx.require_lengths(layout.domain(), other.domain(), false)?;
        Route::take(other.domain(), &layout.domain().position())
    };
    Ok(Shaped { layout: paired(cx, layout, &other.take(&route), pair)?, ..operands[0] })
}

/// Follows the structure of `layout` alone, unlike a broadcast, so that a derivative has exactly that structure.
fn paired(cx: &Context, layout: &Layout, other: &Layout, pair: Pairing) -> Result<Layout> {
    let below = |content: &Layout| other.take(&Route::spread(other.domain(), content.domain()));
    let other_items = other.without_option();
    match (layout.kind(), other_items.kind()) {
        _ if layout.is_text() => Ok(layout.clone()),
        (Kind::Leaf(leaf), _) if !has_derivative(leaf.dtype()) => Ok(layout.clone()),
        (Kind::Leaf(leaf), Kind::Leaf(numbers)) => {
            let zeros = numbers.values().like(0);
            let mut pair =
                |part, with: Option<&Node>| pair(part, &other.present().select(with.unwrap_or(&zeros), &zeros));
            let real = pair(leaf.values(), Some(numbers.values()));
            let imaginary = leaf.imaginary().map(|part| pair(part, numbers.imaginary()));
            Ok(Layout::typed_leaf(leaf.dtype(), real, imaginary).with_parameters(layout.parameters()))
        }
        (Kind::Unknown, _) => Ok(layout.clone()),
        (Kind::Option(_), _) | (_, Kind::Leaf(_)) => {
            layout.map_contents(|content| paired(cx, content, &below(content), pair))
        }
        (Kind::List(list), Kind::List(lists)) => {
            let (counts, given) = (list.counts(), other.present().select(&lists.counts(), &list.counts().like(0)));
            cx.require(&counts.equal(&given), &[&counts, &given], |culprit| {
                error!(
                    Broadcast,
                    "the lists at {} have {} and {} items", culprit.path, culprit.details[0], culprit.details[1]
                )
            })?;
            layout.map_contents(|content| paired(cx, content, &lists.items_on(&list.packed().0), pair))
        }
        (Kind::Record(record), Kind::Record(records)) => {
            let mut names = (0..record.len()).map(|place| record.name(place));
            layout.map_contents(|field| {
                let given = records.field(records.find(&names.next().unwrap_or_default())?);
                paired(cx, field, &Layout::option(&other.present(), given), pair)
            })
        }
        _ => fail!(Type, "{} does not fit {}", other.item_type(), layout.item_type()),
    }
}
