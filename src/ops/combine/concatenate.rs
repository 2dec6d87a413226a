use super::plain::{exact_dtype, held_by};
use crate::array::{Array, Operand, Plain, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Level, List, MAX_LIST_LENGTH};
use crate::ops::Axis;
use crate::plan::{Fold, Node, Segments};
use crate::types::Storage;

/// Up to this many lists are joined row by row, where each item pays for all of them. More are stored first.
const MAX_ROW_LOCAL: usize = 8;

/// The options of [`concatenate`]. An axis converts to it.
#[must_use]
#[derive(Clone, Copy, Debug)]
pub struct Concatenate {
    axis: Axis,
    mergebool: bool,
}

impl Concatenate {
    /// Joins along this axis: 0 is the outermost, and -1 the innermost.
    pub fn axis(axis: impl Into<Axis>) -> Concatenate {
        Concatenate { axis: axis.into(), mergebool: true }
    }

    /// Whether booleans become numbers beside numbers, as they do by default.
    pub fn mergebool(self, mergebool: bool) -> Concatenate {
        Concatenate { mergebool, ..self }
    }
}

crate::ops::from_axis!(Concatenate);

/// Joins arrays end to end, or at an inner axis list by list, like `ak.concatenate`.
///
/// Numbers are promoted, and types that do not merge form a union. At an inner axis the outer ones are broadcast, a
/// missing list counts as empty, and a scalar is added to every list.
///
/// ```
/// use gawky::{Array, concatenate};
///
/// let (a, b) = (Array::from_json("[[1, 2], []]")?, Array::from_json("[[3], [4]]")?);
/// assert_eq!(concatenate([&a, &b], 0).to_json()?, "[[1,2],[],[3],[4]]");
/// assert_eq!(concatenate([&a, &b], 1).to_json()?, "[[1,2,3],[4]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn concatenate(arrays: impl IntoIterator<Item = impl Into<Operand>>, options: impl Into<Concatenate>) -> Array {
    let (arrays, plains): (Vec<Array>, Vec<_>) =
        arrays.into_iter().map(Into::into).map(|it| (it.array, it.plain)).unzip();
    let Concatenate { axis, mergebool } = options.into();
    Array::record_all("concatenate", &arrays.iter().collect::<Vec<_>>(), |cx, operands| {
        let operands = &with_exact_integers(cx, operands, &plains)?;
        let axis = from_top(axis.one()?, operands)?;
        if axis == 0 {
            let layouts: Vec<Layout> = operands.iter().map(|operand| operand.layout.clone()).collect();
            return Ok(Layout::concatenate(&layouts, mergebool)?.into());
        }
        Broadcaster { right: false, ..Broadcaster::new(cx) }.one(operands, |level| {
            if let Some(shallow) =
                level.arrays().find(|input| level.axis >= axis || input.depths().1 + level.axis <= axis)
            {
                fail!(Axis, "axis {axis} is out of range where an array has {}", shallow.item_type());
            }
            let lists = if level.axis + 1 == axis { lists_of(level)? } else { None };
            lists.map(|lists| join(cx, &lists, mergebool)).transpose()
        })
    })
}

fn with_exact_integers(cx: &Context, operands: &[Shaped], plains: &[Option<Plain>]) -> Result<Vec<Shaped>> {
    let arrays = operands.iter().zip(plains).filter(|(_, plain)| plain.is_none());
    let dtypes = || arrays.map(|(array, _)| array.layout.item_type().innermost_dtype()).collect::<Option<Vec<_>>>();
    let plains: Vec<Plain> = plains.iter().flatten().copied().collect();
    let dtype = (!plains.is_empty()).then(dtypes).flatten().and_then(|dtypes| exact_dtype(&plains, &dtypes));
    let Some(dtype) = dtype else { return Ok(operands.to_vec()) };
    let held = |it: &Shaped| held_by(cx, &it.layout, dtype, &Node::constant(it.layout.domain(), true));
    operands.iter().map(|operand| Ok(Shaped { layout: held(operand)?, ..*operand })).collect()
}

fn from_top(axis: i64, operands: &[Shaped]) -> Result<usize> {
    let arrays = || operands.iter().filter(|operand| !operand.scalar).map(|operand| &operand.layout);
    let mut resolved = arrays().map(|array| array.resolve_axis(axis, 0));
    let Some(first) = resolved.next() else { fail!(Value, "needs at least one array") };
    match first.filter(|_| resolved.all(|other| other == first)) {
        None => fail!(Axis, "axis {axis} is ambiguous, since the arrays' depths differ"),
        Some(found) => usize::try_from(found).map_err(|_| error!(Axis, "axis {axis} is out of range")),
    }
}

/// The lists that each input adds, once no union or record is in the way.
fn lists_of(level: &Level) -> Result<Option<Vec<List>>> {
    let lists = |(input, &scalar): (&Layout, &bool)| {
        let lists = if scalar { input.each_in_a_list() } else { without_missing_lists(input)? };
        Ok(if let Kind::List(list) = lists.kind() { Some(list.clone()) } else { None })
    };
    level.inputs.iter().zip(level.scalars).map(lists).collect()
}

/// A missing list becomes an empty one.
fn without_missing_lists(input: &Layout) -> Result<Layout> {
    let content = input.without_option();
    let (Kind::List(list), true) = (content.kind(), input.is_option()) else { return Ok(input.clone()) };
    let none = Node::constant(input.domain(), 0);
    let lists =
        list.window(&none, &input.present().select(&list.counts(), &none), list.size().filter(|&size| size == 0));
    // The empty lists hold unknown items, and the type of the others merges with theirs.
    let (items, domain) = (list.raw_content().clone(), list.raw_content().domain());
    let items = Layout::choose(&[Node::constant(domain, true)], &[items, Layout::unknown(domain)], true)?;
    Ok(lists.with_raw_content(items))
}

/// The lists at each position, end to end.
pub(in crate::ops) fn join(cx: &Context, lists: &[List], mergebool: bool) -> Result<Layout> {
    let size = lists.iter().map(List::size).sum::<Option<usize>>();
    if let Some(size) = size.filter(|&size| size as i64 > MAX_LIST_LENGTH) {
        fail!(Limit, "the lists would have {size} items, and the limit is {MAX_LIST_LENGTH}");
    }
    let (segments, content) =
        if lists.len() <= MAX_ROW_LOCAL { by_choice(cx, lists, mergebool)? } else { by_storing(cx, lists, mergebool)? };
    Ok(Layout::packed_list(&segments, size, content))
}

/// Whether each list's int64 total is one that a list can hold, which evaluation requires.
fn require_room(cx: &Context, total: &Node) -> Result<Node> {
    let fits = total.le(&total.like(MAX_LIST_LENGTH));
    cx.require(&fits, &[total], |culprit| {
        let (path, total) = (&culprit.path, culprit.details[0]);
        error!(Limit, "the list at {path} would have {total} items, and the limit is {MAX_LIST_LENGTH}")
    })?;
    Ok(fits)
}

fn by_choice(cx: &Context, lists: &[List], mergebool: bool) -> Result<(Segments, Layout)> {
    let counts: Vec<Node> = lists.iter().map(List::counts).collect();
    let total = counts.iter().fold(Node::constant(lists[0].domain(), 0i64), |sum, it| sum.add(&it.cast(Storage::I64)));
    let total = require_room(cx, &total)?.select(&total, &total.like(0));
    let segments = Segments::with_counts(&total.cast(Storage::I32));

    let (mut place, mut masks, mut items) = (segments.local(), Vec::new(), Vec::new());
    for (list, count) in lists.iter().zip(counts) {
        let count = count.spread(segments.inner());
        masks.push(place.lt(&count));
        items.push(list.items(&place));
        place = place.sub(&count);
    }
    Ok((segments, Layout::choose(&masks, &items, mergebool)?))
}

/// Stores all the lists end to end, and takes those of each row from there.
fn by_storing(cx: &Context, lists: &[List], mergebool: bool) -> Result<(Segments, Layout)> {
    let (counts, contents): (Vec<_>, Vec<_>) =
        lists.iter().map(|it| (Layout::leaf(it.counts()), it.packed().1)).unzip();
    let counts = Layout::concatenate(&counts, false)?.numbers().expect("counts are numbers").values().clone();
    let stored = Layout::spanned_list(&counts.sum_before(), &counts, None, Layout::concatenate(&contents, mergebool)?);

    let rows = lists[0].domain();
    let pieces = Segments::new(rows, &rows.regular(lists.len()));
    let skipped = pieces.local().cast(Storage::I64).mul(&rows.length().everywhere(pieces.inner()));
    let taken = stored.take_at(&skipped.add(&rows.position().spread(pieces.inner())));
    let Kind::List(taken) = taken.kind() else { unreachable!("taking keeps the kind") };
    let (counts, none) = (taken.counts(), Node::constant(pieces.inner(), 0));
    let fits = require_room(cx, &pieces.reduce(Fold::Sum, &counts.cast(Storage::I64)))?;
    let (items, content) = taken.window(&none, &fits.spread(pieces.inner()).select(&counts, &none), None).packed();
    Ok((Segments::new(rows, items.inner()), content))
}
