//! Applies steps from the outermost axis down. Only the outermost gathers across rows: below it all is row-local.

use super::places::{Picks, Target, places};
use super::steps::{Shape, Step, Take};
use super::{Span, ragged};
use crate::array::Shaped;
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::ops::structure::regular_size;
use crate::plan::{Domain, Node, Route, Segments};
use crate::types::{Parameters, Storage};

/// The steps that are still to come.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub cx: &'a Context,
    pub steps: &'a [Step<'a>],
    /// After the first take, each item's position among the cells of the takes' shape.
    pub cell: Option<&'a Node>,
}

impl<'a> Walk<'a> {
    /// Slices a whole array. A scalar result is one item as it is, which may be a list.
    pub fn array(self, array: &Layout) -> Result<Shaped> {
        let Some((step, steps)) = self.steps.split_first() else { return Ok(array.clone().into()) };
        let (cx, rest, length) = (self.cx, Walk { steps, ..self }, || array.domain().length());
        Ok(match step {
            Step::Field(name) => return rest.array(&array.field(name)?),
            Step::Fields(names) => {
                let (selected, steps) = rest.select_fields(array, names)?;
                return Walk { steps: &steps, ..self }.array(&selected);
            }
            Step::Ellipsis if rest.ends_ellipsis(array.depths())? => return rest.array(array),
            Step::Ellipsis => self.items(array)?,
            Step::NewAxis => match rest.array(array)? {
                Shaped { layout, scalar: true } => layout,
                Shaped { layout, .. } => {
                    let size = regular_size(cx.read_integer(&layout.domain().length())?)?;
                    List::whole(cx, &layout)?.with_size(Some(size)).into()
                }
            },
            Step::At(at) => {
                let at = places(cx, &Node::scalar(&Domain::unit(), *at), None, &length(), Target::Array)?;
                return rest.items(&array.take_at(&at)).map(Shaped::scalar);
            }
            Step::Span(span) => rest.items(&array.run(span))?,
            Step::Ragged(index) => ragged::select(rest, array, &beside(cx, array, index)?)?,
            Step::Take(take @ Take { mask: Some(mask), .. }) => {
                let rows = array.domain();
                let (mask, has_items) = if mask.domain() == rows {
                    (mask.clone(), Node::constant(rows, true))
                } else {
                    require_mask_length(cx, take, &length())?;
                    (mask.take_at(&rows.position()), mask.domain().length().cast(Storage::Bool).everywhere(rows))
                };
                let picks = Picks::of(&mask)?;
                let survivors = Domain::filter(&picks.kept().expect("a mask holds booleans").and(&has_items));
                let present = picks.present.map(|present| present.spread(&survivors));
                let items = array.take(&Route::spread(array.domain(), &survivors));
                Walk { cell: Some(&survivors.position()), ..rest }.present_items(&items, present.as_ref())?
            }
            Step::Take(take) => {
                require_mask_length(cx, take, &length())?;
                let (cells, present) = (take.index.domain(), take.present.as_ref());
                let at = places(cx, &take.index, present, &length().everywhere(cells), Target::Array)?;
                let items =
                    Walk { cell: Some(&cells.position()), ..rest }.present_items(&array.take_at(&at), present)?;
                // The index's own lists may be others of the same sizes.
                take.shape.around(items.take_at(&take.shape.cells().position()))
            }
        }
        .into())
    }

    /// Slices each item, and gives a layout on the same domain.
    pub fn items(self, items: &Layout) -> Result<Layout> {
        let Some((step, steps)) = self.steps.split_first() else { return Ok(items.clone()) };
        let rest = Walk { steps, ..self };
        match (step, items.kind()) {
            (Step::Field(name), _) => rest.items(&items.field(name)?),
            (Step::Fields(names), _) => {
                let (selected, steps) = rest.select_fields(items, names)?;
                Walk { steps: &steps, ..self }.items(&selected)
            }
            (Step::NewAxis, _) => Ok(rest.items(items)?.each_in_a_list()),
            (Step::Ellipsis, _) => {
                let (least, most) = items.depths();
                if rest.ends_ellipsis((least - 1, most - 1))? {
                    return rest.items(items);
                }
                Walk { steps: &[&[Step::Span(Span::from(..))], self.steps].concat(), ..self }.items(items)
            }
            (_, Kind::Record(_)) => self.records(items),
            (Step::At(at), Kind::List(list)) => {
                let at = match list.size() {
                    Some(size) => {
                        let (at, size) =
                            (Node::scalar(&Domain::unit(), *at), Node::scalar(&Domain::unit(), size as i32));
                        places(self.cx, &at, None, &size, Target::Size)?.everywhere(list.domain())
                    }
                    None => places(self.cx, &Node::scalar(list.domain(), *at), None, &list.counts(), Target::List)?,
                };
                rest.items(&list.items(&at))
            }
            (Step::Span(span), Kind::List(list)) => rest.span(list, span, items.parameters()),
            (Step::Take(take), Kind::List(list)) => rest.take(list, take),
            (Step::Ragged(index), Kind::List(list)) => rest.ragged(list, index),
            _ => self.contents(items),
        }
    }

    /// Like [`Walk::items`], for items that are missing where an index is.
    pub fn present_items(self, items: &Layout, present: Option<&Node>) -> Result<Layout> {
        let Some(present) = present else { return self.items(items) };
        Ok(Layout::option(
            present,
            self.items(&if self.uses_axis() { items.projected(present) } else { items.clone() })?,
        ))
    }

    fn contents(self, items: &Layout) -> Result<Layout> {
        if matches!(items.kind(), Kind::Leaf(_) | Kind::Unknown) {
            fail!(Index, "the slice has more axes than the array: {} cannot be sliced", items.item_type());
        }
        items.map_contents(|content| self.items(content))
    }

    /// Once a step has gone into the fields of records, each later one starts again from the top of every field, and
    /// an ellipsis adds nothing. That is Awkward's rule.
    fn records(self, records: &Layout) -> Result<Layout> {
        let Some((step, steps)) = self.steps.split_first() else { return Ok(records.clone()) };
        let alone = Walk { steps: std::slice::from_ref(step), ..self };
        let sliced = match step {
            Step::Field(_) | Step::Fields(_) => return self.items(records),
            Step::Ellipsis => records.clone(),
            _ => records.map_contents(|field| match field.kind() {
                Kind::Record(_) => alone.records(field),
                _ => alone.items(field),
            })?,
        };
        let is_renewed = matches!(step, Step::Take(_)) && self.cell.is_some();
        Walk { steps, ..self }.records(&if is_renewed {
            sliced.with_parameters(&Parameters::default())
        } else {
            sliced
        })
    }

    fn span(self, list: &List, span: &Span, parameters: &Parameters) -> Result<Layout> {
        let run = span.within(&list.counts());
        let size = list.size().and(run.counts.known()).map(|size| size.as_int() as usize);
        let (lists, content) = if span.step == 1 {
            let window = if span.is_everything() { list.clone() } else { list.window(&run.first, &run.counts, size) };
            if self.steps.iter().all(Step::is_field) {
                return Ok(window.with_raw_content(self.items(window.raw_content())?).with_parameters(parameters));
            }
            window.packed()
        } else {
            let lists = Segments::with_counts(&run.counts);
            let content = list.items(&run.place(&run.first.spread(lists.inner()), &lists.local()));
            (lists, content)
        };
        Ok(list_of(&lists, size, self.items(&content)?, parameters))
    }

    fn take(self, list: &List, take: &Take) -> Result<Layout> {
        require_mask_length(self.cx, take, &list.counts())?;
        let (shape, cell) = match self.cell {
            Some(cell) => (Shape { rows: list.domain().clone(), sizes: vec![] }, cell.spread(list.domain())),
            None => {
                let sizes = take.shape.dimensions(self.cx)?;
                regular_size(sizes.iter().fold(1, |cells: i64, &size| cells.saturating_mul(size.max(1) as i64)))?;
                let shape = Shape { rows: list.domain().clone(), sizes };
                let cell = Segments::new(list.domain(), &shape.cells()).local();
                (shape, cell)
            }
        };
        let present = take.present.as_ref().map(|present| present.take(&cell));
        let at = match list.size() {
            Some(size) => {
                let size = Node::scalar(take.index.domain(), size as i32);
                places(self.cx, &take.index, take.present.as_ref(), &size, Target::Size)?.take(&cell)
            }
            None => {
                let counts = list.counts().spread(cell.domain());
                places(self.cx, &take.index.take(&cell), present.as_ref(), &counts, Target::SharedList)?
            }
        };
        Ok(shape.around(Walk { cell: Some(&cell), ..self }.present_items(&list.items(&at), present.as_ref())?))
    }

    /// The same ragged index for every list.
    fn ragged(self, list: &List, index: &Layout) -> Result<Layout> {
        let size = regular_size(self.cx.read_integer(&index.domain().length())?)?;
        if let Some(own) = list.size().filter(|&own| own != size) {
            fail!(Index, "the index has {size} elements, and the regular lists have {own}");
        }
        let lists = Segments::new(list.domain(), &list.domain().regular(size));
        ragged::require_counts(self.cx, &list.counts(), &lists.counts())?;
        let selected = ragged::select(self, &list.items_on(&lists), &index.take_at(&lists.local()))?;
        Ok(Layout::packed_list(&lists, Some(size), selected))
    }

    /// Selects several fields. The names in later steps then apply inside each of those, and are used up.
    fn select_fields(self, layout: &Layout, names: &[String]) -> Result<(Layout, Vec<Step<'a>>)> {
        let (inner, others): (Vec<Step>, _) = self.steps.iter().cloned().partition(Step::is_field);
        Ok((layout.select_fields(names, &|field| Walk { steps: &inner, ..self }.items(field))?, others))
    }

    /// Whether the steps after an ellipsis are just enough for these least and greatest numbers of axes.
    fn ends_ellipsis(self, (least, most): (usize, usize)) -> Result<bool> {
        let needed = self.steps.iter().filter(|step| step.uses_axis()).count();
        if !self.steps.is_empty() && least != most && (needed == least || needed == most) {
            fail!(Index, "an ellipsis is ambiguous where items have from {least} to {most} axes");
        }
        Ok(self.steps.is_empty() || needed == most)
    }

    fn uses_axis(self) -> bool {
        self.steps.iter().any(Step::uses_axis)
    }
}

/// Lists with the parameters of those that they come from, unless those were strings and these hold no characters.
fn list_of(lists: &Segments, size: Option<usize>, content: Layout, parameters: &Parameters) -> Layout {
    let keeps = !parameters.is_text() || matches!(content.kind(), Kind::Leaf(_));
    let lists = Layout::packed_list(lists, size, content);
    if keeps { lists.with_parameters(parameters) } else { lists }
}

impl Layout {
    /// The items of a whole array that a span selects.
    pub(crate) fn run(&self, span: &Span) -> Layout {
        if span.is_everything() {
            return self.clone();
        }
        let run = span.within(&self.domain().length());
        let rows = Domain::sized(&run.counts);
        self.take_at(&run.place(&run.first.everywhere(&rows), &rows.position()))
    }
}

/// An index on the array's own domain.
fn beside(cx: &Context, array: &Layout, index: &Layout) -> Result<Layout> {
    if array.domain() == index.domain() {
        return Ok(index.clone());
    }
    require_length(cx, &array.domain().length(), &index.domain().length())?;
    Ok(index.take_at(&array.domain().position()))
}

fn require_length(cx: &Context, array: &Node, index: &Node) -> Result<()> {
    cx.require(&array.equal(index), &[index, array], |culprit| {
        error!(Index, "the index has {} elements, and the array has {}", culprit.details[0], culprit.details[1])
    })
}

fn require_mask_length(cx: &Context, take: &Take, counts: &Node) -> Result<()> {
    let Some(length) = &take.mask_length else { return Ok(()) };
    let length = length.everywhere(counts.domain());
    let own = length.cast(Storage::Bool).select(&counts.cast(Storage::I64), &length);
    if counts.storage() == Storage::I64 {
        require_length(cx, &own, &length)
    } else {
        ragged::require_counts(cx, &own, &length)
    }
}
