use std::cell::RefCell;

use crate::array::{Array, Shaped};
use crate::device::Device;
use crate::error::{Result, error, fail};
use crate::layout::{Broadcaster, Context, Layout, Level, Missing};
use crate::plan::Node;

/// Broadcasts arrays from the top down, and lets `visit` replace their items at some depth, like `ak.transform`.
///
/// At each depth `visit` gets the items of every array, lined up, as flat arrays of one length. Below an option it gets
/// only those that are there, and below a union one member at a time. It gives `None` to go deeper, or else results of
/// that length, as many at each call. These are put inside the lists, options and unions that were passed.
///
/// Nothing runs, so what `visit` records fuses with the rest.
///
/// ```
/// use gawky::{Array, ItemKind, transform};
///
/// let points = Array::from_json(r#"[[{"x": 1, "y": 2}, null], []]"#)?;
/// let sums = transform([&points], |items| {
///     let is_record = items[0].item_kind().is_ok_and(|kind| kind == ItemKind::Record);
///     is_record.then(|| vec![items[0].field("x") + items[0].field("y")])
/// })?;
/// assert_eq!(sums[0].to_json()?, "[[3,null],[]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn transform(
    arrays: impl IntoIterator<Item = impl Into<Array>>,
    visit: impl FnMut(&[Array]) -> Option<Vec<Array>>,
) -> Result<Vec<Array>> {
    let arrays: Vec<Array> = arrays.into_iter().map(Into::into).collect();
    let inputs: Vec<&Array> = arrays.iter().collect();

    // The first walk only collects the answers. They are operands of the second, whose results inherit their checks.
    let (visit, answers) = (RefCell::new(visit), RefCell::new(Vec::new()));
    Array::record_many("transform", &inputs, |cx, operands| {
        let device = Device::meeting(arrays.iter().map(Array::device).collect::<Result<Vec<_>>>()?.iter());
        let ask = |level: &Level| {
            let items: Vec<Array> = level.inputs.iter().map(|input| Array::on(device.clone(), input.clone())).collect();
            let answer = visit.borrow_mut()(&items);
            answer.iter().flatten().try_for_each(Array::check)?;
            let stand_in = answer.as_ref().map(|_| vec![Layout::leaf(Node::constant(level.domain(), false))]);
            answers.borrow_mut().push(answer);
            Ok(stand_in)
        };
        broadcaster(cx).many(operands, &ask).map(|_| vec![])
    })?;

    let answers = answers.into_inner();
    let all: Vec<&Array> = inputs.into_iter().chain(answers.iter().flatten().flatten()).collect();
    Array::record_many("transform", &all, |cx, operands| {
        let (operands, results) = operands.split_at(arrays.len());
        let width = answers.iter().flatten().next().map_or(0, Vec::len);
        if width == 0 || answers.iter().flatten().any(|answer| answer.len() != width) {
            fail!(Value, "the function must give the same number of results each time, and at least one");
        }
        let (answers, results) = (RefCell::new(answers.iter()), RefCell::new(results.chunks(width)));
        broadcaster(cx).many(operands, &|level| {
            let answer = answers.borrow_mut().next().ok_or_else(|| error!(Value, "the arrays have changed"))?;
            let results = answer.as_ref().and_then(|_| results.borrow_mut().next());
            results.map(|results| results.iter().map(|result| in_place(cx, result, level)).collect()).transpose()
        })
    })
}

fn broadcaster(cx: &Context) -> Broadcaster<'_> {
    Broadcaster { missing: Missing::Skipped, ..Broadcaster::new(cx) }
}

/// A result on the domain of the items that it replaces.
fn in_place(cx: &Context, result: &Shaped, level: &Level) -> Result<Layout> {
    let result = result.array()?;
    if result.domain() == level.domain() {
        return Ok(result.clone());
    }
    cx.require_lengths(level.domain(), result.domain(), false)?;
    Ok(result.take_at(&level.domain().position()))
}
