//! Masks and indexes that have a list for each list of the array.

use super::places::{Picks, Target, places};
use super::walk::Walk;
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::plan::{Domain, Node, Route};

/// Selects within each item by the list beside it in `index`, and then takes the remaining steps.
pub(super) fn select(rest: Walk, items: &Layout, index: &Layout) -> Result<Layout> {
    let beside = |content: &Layout| index.take(&Route::spread(index.domain(), content.domain()));
    match (index.kind(), items.kind()) {
        (Kind::Option(option), _) => {
            Ok(Layout::option(option.present(), select(rest, &items.projected(option.present()), &option.project())?))
        }
        (Kind::List(picks), Kind::List(list)) if picks.raw_content().depths().1 == 1 => within_lists(rest, list, picks),
        (Kind::List(deeper), Kind::List(list)) => {
            require_counts(rest.cx, &list.counts(), &deeper.counts())?;
            let (lists, content) = list.packed();
            let selected = select(rest, &content, &deeper.items_on(&lists))?;
            Ok(Layout::packed_list(&lists, None, selected).with_parameters(items.parameters()))
        }
        (Kind::List(_), Kind::Leaf(_) | Kind::Unknown) => {
            fail!(Index, "the index has more axes than the array: {} cannot be sliced", items.item_type())
        }
        (Kind::List(_), _) => items.map_contents(|content| select(rest, content, &beside(content))),
        _ => fail!(Type, "an index must hold integers or booleans, not {}", index.item_type()),
    }
}

fn within_lists(rest: Walk, list: &List, index: &List) -> Result<Layout> {
    let (lists, content) = index.packed();
    let picks = Picks::of(&content)?;
    let items = match picks.kept() {
        Some(kept) => {
            require_counts(rest.cx, &list.counts(), &index.counts())?;
            list.items_on(&lists).take(&Route::spread(lists.inner(), &Domain::filter(&kept)))
        }
        None => {
            let target = if index.size() == Some(1) { Target::List } else { Target::SharedList };
            let counts = list.counts().spread(lists.inner());
            list.items(&places(rest.cx, &picks.values, picks.present.as_ref(), &counts, target)?)
        }
    };
    let present = picks.present.map(|present| present.spread(items.domain()));
    Ok(List::over(list.domain(), rest.present_items(&items, present.as_ref())?).into())
}

pub(super) fn require_counts(cx: &Context, array: &Node, index: &Node) -> Result<()> {
    cx.require(&array.equal(index), &[array, index], |culprit| {
        let (path, array, index) = (&culprit.path, culprit.details[0], culprit.details[1]);
        error!(Index, "the list at {path} has {array} elements, and its index has {index}")
    })
}
