//! Walking down several layouts at once, so that their items line up.
//!
//! Layouts on one domain line up as they are: that costs nothing and checks nothing. Any others get a check of their
//! lengths, and are gathered onto the domain of the first.

mod lists;
mod rows;

use super::{Context, Kind, Layout, Record, Union};
use crate::error::{Result, fail};
use crate::plan::{Domain, Node};
use crate::types::Parameters;

/// Each pairing of the members of unions is walked by itself.
const MAX_PAIRINGS: usize = 4096;

/// The rules of one broadcast. Start from [`Broadcaster::new`], which has those of NumPy's ufuncs.
#[derive(Clone, Copy)]
pub(crate) struct Broadcaster<'a> {
    pub cx: &'a Context,
    /// An item that meets a variable list repeats for each of the list's items.
    pub left: bool,
    /// Where every dimension is regular, shallower inputs gain outer dimensions of size 1, as in NumPy.
    pub right: bool,
    pub missing: Missing,
    /// There is a result for each input, and it keeps that input's parameters, not those that all inputs share.
    pub one_to_one: bool,
}

/// What becomes of an item that one input lacks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    /// Every result lacks it. Numbers are computed through the mask, so the visitor may see arbitrary ones.
    Masked,
    /// Every result lacks it, and the visitor sees only real items, as it must if it makes checks.
    Skipped,
    /// It is left to the visitor. A missing list that meets another list becomes a list of missing items.
    Kept,
}

/// The inputs at one step of the walk. All are on one domain.
pub(crate) struct Level<'a> {
    pub inputs: Vec<Layout>,
    /// The axis of their items.
    pub axis: usize,
    /// Which inputs are scalars, repeated at every position.
    pub scalars: &'a [bool],
    /// The ways in which unions have met one another above.
    pairings: usize,
}

/// Gives the results for a level, on its domain, or `None` to go further down.
pub(crate) type Visit<'a> = &'a dyn Fn(&Level) -> Result<Option<Vec<Layout>>>;

impl Level<'_> {
    pub fn domain(&self) -> &Domain {
        self.inputs[0].domain()
    }

    /// The inputs that are not scalars.
    pub fn arrays(&self) -> impl Iterator<Item = &Layout> + Clone {
        self.inputs.iter().zip(self.scalars).filter(|(_, scalar)| !**scalar).map(|(input, _)| input)
    }

    fn with(&self, inputs: Vec<Layout>) -> Level<'_> {
        Level { inputs, ..*self }
    }
}

fn is_union(input: &Layout) -> bool {
    matches!(input.kind(), Kind::Union(_))
}

impl Broadcaster<'_> {
    pub fn new(cx: &Context) -> Broadcaster<'_> {
        Broadcaster { cx, left: true, right: true, missing: Missing::Masked, one_to_one: false }
    }

    /// Walks down one or more operands, each with whether it is a scalar, until `visit` gives results. Those are then
    /// put inside the lists, options, unions and records that were passed. Scalars alone give results on
    /// [`Domain::unit`].
    pub fn apply(&self, operands: &[(&Layout, bool)], visit: Visit) -> Result<Vec<Layout>> {
        let scalars: Vec<bool> = operands.iter().map(|(_, scalar)| *scalar).collect();
        let inputs = operands.iter().map(|(layout, _)| (*layout).clone()).collect();
        let top = Level { inputs, axis: 0, scalars: &scalars, pairings: 1 };
        self.step(top.with(self.on_shared_rows(&top)?), visit)
    }

    fn step(&self, mut level: Level, visit: Visit) -> Result<Vec<Layout>> {
        let is_list = if self.missing == Missing::Kept { lists::holds_list } else { lists::is_list };
        if self.right && level.arrays().any(is_list) {
            level.inputs = lists::aligned_right(&level, |input| Ok(input.each_in_a_list()))?;
        }
        if let Some(results) = visit(&level)? {
            return Ok(results);
        }
        for unknown in level.inputs.iter_mut().filter(|input| matches!(input.kind(), Kind::Unknown)) {
            *unknown = unknown.numbers().expect("unknown items count as numbers").into();
        }
        let is_option = |input: &Layout| input.is_option() && self.missing != Missing::Kept;
        // A scalar waits for the leaves, so that one that may be missing makes numbers optional, and not lists.
        let any = |test: &dyn Fn(&Layout) -> bool| {
            level.arrays().any(test) || level.inputs.iter().any(test) && !level.arrays().any(lists::holds_list)
        };
        if any(&is_union) {
            self.unions(&level, visit)
        } else if any(&is_option) {
            self.options(&level, visit)
        } else if level.inputs.iter().any(lists::holds_list) {
            self.lists(&level, visit)
        } else {
            self.records(&level, visit)
        }
    }

    /// The parameters for the node of one result, from the inputs that have a node of that kind.
    fn parameters(&self, level: &Level, result: usize, has_node: impl Fn(&Layout) -> bool) -> Parameters {
        if self.one_to_one {
            return Some(&level.inputs[result])
                .filter(|own| has_node(own))
                .map(Layout::parameters)
                .cloned()
                .unwrap_or_default();
        }
        Parameters::shared(level.arrays().filter(|input| has_node(input)).map(Layout::parameters))
    }

    fn options(&self, level: &Level, visit: Visit) -> Result<Vec<Layout>> {
        let options = level.inputs.iter().filter(|input| input.is_option());
        let present = options.fold(Node::constant(level.domain(), true), |all, input| all.and(&input.present()));
        let contents = if self.missing == Missing::Masked && level.inputs.iter().all(|it| it.item_type().is_flat()) {
            level.inputs.iter().map(Layout::without_option).collect()
        } else {
            level.inputs.iter().map(|input| input.present_at(&present)).collect()
        };
        let wrap = |(result, content)| {
            let parameters = self.parameters(level, result, |input| input.is_option() || !self.one_to_one);
            Layout::option_with(&present, content, &parameters)
        };
        Ok(self.step(level.with(contents), visit)?.into_iter().enumerate().map(wrap).collect())
    }

    fn unions(&self, level: &Level, visit: Visit) -> Result<Vec<Layout>> {
        let (mut tags, mut pairings) = (Node::constant(level.domain(), 0), 1);
        let mut strides = Vec::new();
        let do_meet = level.inputs.iter().filter(|input| is_union(input)).count() > 1;
        let above = if do_meet { level.pairings } else { 1 };
        for input in level.inputs.iter().rev() {
            strides.push(pairings);
            if let Kind::Union(union) = input.kind() {
                tags = tags.add(&union.tags().mul(&tags.like(pairings as i64)));
                pairings *= union.len();
            }
            if pairings * above > MAX_PAIRINGS {
                fail!(Limit, "the members of these unions meet in over {MAX_PAIRINGS} ways");
            }
        }
        let below = Level { pairings: level.pairings * if do_meet { pairings } else { 1 }, ..level.with(Vec::new()) };
        let mut results: Vec<Vec<Layout>> = Vec::new();
        for pairing in 0..pairings {
            let here = Union::has_tag(&tags, pairing);
            let member = |(input, stride): (&Layout, &usize)| match input.kind() {
                Kind::Union(union) => union.member_at(pairing / stride % union.len(), &here),
                _ => input.projected(&here),
            };
            let members =
                self.step(below.with(level.inputs.iter().zip(strides.iter().rev()).map(member).collect()), visit)?;
            results.resize(members.len(), Vec::new());
            results.iter_mut().zip(members).for_each(|(result, member)| result.push(member));
        }

        let wrap = |(result, members)| Layout::union(&tags, members, &self.parameters(level, result, is_union));
        results.into_iter().enumerate().map(wrap).collect()
    }

    /// Records meet field by field, and anything else meets every field.
    fn records(&self, level: &Level, visit: Visit) -> Result<Vec<Layout>> {
        fn record_of(input: &Layout) -> Option<&Record> {
            if let Kind::Record(record) = input.kind() { Some(record) } else { None }
        }
        let mut records = level.inputs.iter().filter_map(record_of);
        let first = records.next().filter(|first| records.all(|other| first.has_fields_of(other)));
        let Some(first) = first else {
            let types: Vec<String> = level.inputs.iter().map(|input| input.item_type().to_string()).collect();
            fail!(Type, "cannot combine {}", types.join(" with "));
        };
        let mut results: Vec<Vec<Layout>> = vec![Vec::new(); if self.one_to_one { level.inputs.len() } else { 1 }];
        for name in (0..first.len()).map(|place| first.name(place)) {
            let field = |input: &Layout| record_of(input).map_or(Ok(input.clone()), |it| Ok(it.field(it.find(&name)?)));
            let fields = self.step(level.with(level.inputs.iter().map(field).collect::<Result<_>>()?), visit)?;
            results.resize(fields.len(), Vec::new());
            results.iter_mut().zip(fields).for_each(|(result, field)| result.push(field));
        }
        let wrap = |(result, fields)| {
            let parameters = self.parameters(level, result, |input| record_of(input).is_some());
            Layout::record(level.domain(), first.names().clone(), fields).with_parameters(&parameters)
        };
        Ok(results.into_iter().enumerate().map(wrap).collect())
    }
}
