//! Lining up lists.

use super::{Broadcaster, Level, Visit};
use crate::error::{Result, error, fail};
use crate::layout::{Kind, Layout, List};
use crate::plan::{Node, Route, Segments};

/// A string is not a list here, but one item.
pub(super) fn is_list(input: &Layout) -> bool {
    matches!(input.kind(), Kind::List(_)) && !input.is_text()
}

/// Whether it is a list, or an option of one.
pub(super) fn holds_list(input: &Layout) -> bool {
    is_list(if let Kind::Option(option) = input.kind() { option.raw_content() } else { input })
}

impl Layout {
    /// Each item in a regular list of its own.
    pub fn each_in_a_list(&self) -> Layout {
        Layout::packed_list(&Segments::new(self.domain(), self.domain()), Some(1), self.clone())
    }
}

/// If every dimension is regular, gives all arrays the same number of them. `deepen` adds the first to one.
pub(super) fn aligned_right(level: &Level, deepen: impl Fn(&Layout) -> Result<Layout>) -> Result<Vec<Layout>> {
    let deepest = level.arrays().all(is_regular).then(|| level.arrays().filter_map(Layout::list_depth).max()).flatten();
    let align = |(input, &scalar): (&Layout, &bool)| match (input.list_depth(), deepest) {
        (Some(depth), Some(deepest)) if depth < deepest && !scalar => {
            Ok((depth + 1..deepest).fold(deepen(input)?, |input, _| input.each_in_a_list()))
        }
        _ => Ok(input.clone()),
    };
    level.inputs.iter().zip(level.scalars).map(align).collect()
}

/// Whether it has no variable list above its records.
fn is_regular(input: &Layout) -> bool {
    match input.kind() {
        Kind::Record(_) => true,
        Kind::List(list) if list.size().is_none() => false,
        _ => input.raw_contents().iter().all(is_regular),
    }
}

/// The lists of one input.
struct ListInput {
    list: List,
    /// Only where missing lists are kept.
    present: Option<Node>,
}

impl ListInput {
    fn of(input: &Layout) -> Option<ListInput> {
        match holds_list(input).then(|| input.without_option())?.kind() {
            Kind::List(list) => {
                Some(ListInput { list: list.clone(), present: input.is_option().then(|| input.present()) })
            }
            _ => None,
        }
    }

    /// Their items, missing wherever the list is.
    fn on(&self, segments: &Segments, items: Layout) -> Layout {
        self.present.iter().fold(items, |items, present| Layout::option(&present.spread(segments.inner()), items))
    }

    fn stretches(&self) -> bool {
        self.list.size() == Some(1)
    }
}

impl Broadcaster<'_> {
    pub(super) fn lists(&self, level: &Level, visit: Visit) -> Result<Vec<Layout>> {
        let all: Vec<Option<ListInput>> = level.inputs.iter().map(ListInput::of).collect();
        let firm: Vec<&ListInput> = all.iter().flatten().filter(|lists| !lists.stretches()).collect();
        let size = common_size(&firm, level.axis + 1)?;
        let segments = match size {
            None => variable_segments(&firm),
            Some(size) => (firm.iter().find(|lists| lists.present.is_none() && lists.list.size() == Some(size)))
                .map_or(Segments::new(level.domain(), &level.domain().regular(size)), |first| first.list.packed().0),
        };
        let counts = size.map_or_else(|| segments.counts(), |size| Node::scalar(level.domain(), size as i32));

        let content = |((input, lists), &scalar): ((&Layout, &Option<ListInput>), &bool)| match lists {
            Some(lists) if size == Some(0) => Ok(lists.on(&segments, lists.list.items_on(&segments))),
            Some(lists) => self.items(lists, &segments, &counts),
            None => {
                if !scalar && (size.is_some() || !self.left) {
                    self.forbid_repeating(&counts, size.is_some())?;
                }
                Ok(input.take(&Route::spread(level.domain(), segments.inner())))
            }
        };
        let inputs = level.inputs.iter().zip(&all).zip(level.scalars).map(content).collect::<Result<_>>()?;
        let results = self.step(Level { inputs, axis: level.axis + 1, ..*level }, visit)?;
        let wrap = |(result, content)| {
            Layout::packed_list(&segments, size, content).with_parameters(&self.parameters(level, result, is_list))
        };
        Ok(results.into_iter().enumerate().map(wrap).collect())
    }

    /// An input's items on the result's lists, which have these counts.
    fn items(&self, lists: &ListInput, segments: &Segments, counts: &Node) -> Result<Layout> {
        let ListInput { list, present } = lists;
        let own = list.counts();
        let items = if lists.stretches() {
            list.items(&Node::constant(segments.outer(), 0)).take(&Route::spread(segments.outer(), segments.inner()))
        } else {
            if own != *counts && Segments::with_counts(&own) != *segments {
                let agree = present.iter().fold(own.equal(counts), |agree, present| agree.or(&present.not()));
                self.cx.require(&agree, &[counts, &own], |culprit| {
                    let (path, [first, second]) = (&culprit.path, [0, 1].map(|at| culprit.details[at]));
                    error!(Broadcast, "the lists at {path} have different lengths: {first} and {second}")
                })?;
            }
            list.items_on(segments)
        };
        Ok(lists.on(segments, items))
    }

    fn forbid_repeating(&self, counts: &Node, regular: bool) -> Result<()> {
        self.cx.require(&counts.equal(&counts.like(1)), &[counts], move |culprit| {
            let (path, count) = (&culprit.path, culprit.details[0]);
            let refusal = error!(Broadcast, "at {path}, one item meets a list of {count}");
            let help = if regular { "use `from_regular`" } else { "turn left broadcasting on" };
            refusal.note("help", format!("{help} to repeat the item along the list"))
        })
    }
}

/// The size of the result's lists, if all that do not stretch are regular.
fn common_size(firm: &[&ListInput], axis: usize) -> Result<Option<usize>> {
    let Some(sizes) = firm.iter().map(|lists| lists.list.size()).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let size = sizes.iter().copied().min().unwrap_or(1);
    // As in Awkward Array, a size of 0 meets any other.
    if let Some(other) = sizes.iter().find(|&&other| other != size && size != 0) {
        fail!(Broadcast, "the regular lists at axis {axis} have different sizes: {size} and {other}");
    }
    Ok(Some(size))
}

/// The lists of the first variable input, or wherever lists may be missing, of the first input that has one there.
fn variable_segments(firm: &[&ListInput]) -> Segments {
    if let Some(first) = firm.iter().find(|lists| lists.present.is_none() && lists.list.size().is_none()) {
        return first.list.packed().0;
    }
    let none = Node::constant(firm[0].list.domain(), 0);
    Segments::with_counts(&firm.iter().rfold(none, |rest, ListInput { list, present }| match present {
        Some(present) => present.select(&list.counts(), &rest),
        None => list.counts(),
    }))
}
