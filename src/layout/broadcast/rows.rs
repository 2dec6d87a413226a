//! Lining up the tops of arrays.

use super::{Broadcaster, Level, lists};
use crate::error::{Result, error, fail};
use crate::layout::{Context, Layout, MAX_LIST_LENGTH};
use crate::plan::{Domain, Node, Route};
use crate::types::Storage;

impl Broadcaster<'_> {
    /// The inputs on one domain. An array of one item stretches, as a scalar does.
    pub(super) fn on_shared_rows(&self, top: &Level) -> Result<Vec<Layout>> {
        let inputs =
            if self.right { lists::aligned_right(top, |it| it.as_one_list(self.cx))? } else { top.inputs.clone() };
        let rows = shared_rows(&inputs);
        inputs.iter().map(|input| Ok(input.take(&self.route(input.domain(), &rows)?))).collect()
    }

    fn route(&self, from: &Domain, rows: &Domain) -> Result<Route> {
        if from == rows {
            return Ok(Route::identity(rows));
        }
        if *from == Domain::unit() {
            return Ok(Route::everywhere(rows));
        }
        self.cx.require_lengths(rows, from, true)?;
        let stretches = is_one(&from.length());
        let position = rows.position();
        Ok(Route::take(from, &stretches.everywhere(rows).select(&position.like(0), &position)))
    }
}

/// The domain of the result: that of an input, unless only running can tell which input has the result's length.
fn shared_rows(inputs: &[Layout]) -> Domain {
    let firm = || inputs.iter().map(Layout::domain).filter(|domain| domain.known_length() != Some(1));
    let is_longest = |domain: &&Domain| firm().all(|other| domain.is_thinned_to(other));
    if let Some(rows) = firm().find(|domain| domain.known_length().is_some()).or_else(|| firm().find(is_longest)) {
        return rows.clone();
    }
    let unless_one = |length: Node, next: Node| is_one(&length).select(&next, &length);
    match firm().map(Domain::length).reduce(unless_one) {
        Some(length) => Domain::sized(&length),
        None => inputs.iter().map(Layout::domain).find(|&it| *it != Domain::unit()).cloned().unwrap_or(Domain::unit()),
    }
}

fn is_one(length: &Node) -> Node {
    length.equal(&length.like(1))
}

impl Context {
    /// Makes evaluation fail unless two arrays are equally long, or the second has one item and may stretch.
    pub fn require_lengths(&self, first: &Domain, second: &Domain, may_stretch: bool) -> Result<()> {
        let (first, second) = (first.length(), second.length());
        let agree = if may_stretch { first.equal(&second).or(&is_one(&second)) } else { first.equal(&second) };
        self.require(&agree, &[&first, &second], |culprit| {
            error!(Broadcast, "the arrays have different lengths: {} and {}", culprit.details[0], culprit.details[1])
        })
    }
}

impl Layout {
    /// A whole array as one regular list on [`Domain::unit`]. Its length becomes part of the type, so it is read now.
    pub fn as_one_list(&self, cx: &Context) -> Result<Layout> {
        let length = cx.read_integer(&self.domain().length())?;
        if length > MAX_LIST_LENGTH {
            fail!(Limit, "an array of {length} items cannot become one list, which holds at most {MAX_LIST_LENGTH}");
        }
        let unit = Domain::unit();
        let count = Node::scalar(&unit, length).cast(Storage::I32);
        Ok(Layout::spanned_list(&Node::constant(&unit, 0i64), &count, Some(length as usize), self.clone()))
    }
}
