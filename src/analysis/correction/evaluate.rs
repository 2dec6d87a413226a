//! Records a correction's tree for all elements at once, a level at a time.
//!
//! Each element has its place among the nodes of the level. Nodes of one shape form a group, which is recorded once and
//! reads its members' edges and numbers from tables. So the plan grows with the depth of the tree and the variety of its
//! nodes, and not with their number: 82 bins of eta with a formula each are one search and one formula.
//!
//! ```text
//! level 0   binning                       place = 0
//! level 1   formula  formula  number      place = bin
//! ```

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::content::{Binning, Category, Content, Flow, HashPrng};
use super::formula::{self, Instruction};
use super::{Correction, VariableType, hashprng};
use crate::analysis::real::Real;
use crate::analysis::search::{bisect, ceiling, comparable, fits_int64, place_among};
use crate::error::{Result, error, fail};
use crate::layout::Context;
use crate::plan::{Binary, HostBuffer, Node, Scalar, Unary};
use crate::types::Storage;

pub(super) struct Evaluation<'a> {
    pub cx: &'a Context,
    pub correction: &'a Correction,
    /// For messages: each input that is one string.
    pub strings: Vec<Option<String>>,
}

/// What the nodes of a group have in common.
#[derive(PartialEq, Eq, Hash)]
enum Shape<'a> {
    Number,
    Binning { inputs: Vec<usize>, wraps: bool },
    Category(usize),
    Formula(*const Instruction),
    Transform(usize),
    HashPrng(&'a HashPrng),
}

struct Group<'a> {
    members: Vec<&'a Content>,
    /// Whether an element is at one of them.
    is_member: Node,
    /// Which of them, as int32. Elsewhere it is arbitrary, and so is all that is computed from it.
    rank: Node,
}

/// `members!(group, Variant)` gives the payload of each member of a group, which all have that variant.
macro_rules! members {
    ($group:expr, $variant:ident) => {
        $group
            .members
            .iter()
            .filter_map(|it| if let Content::$variant(it) = it { Some(&**it) } else { None })
            .collect::<Vec<_>>()
    };
}

/// The value at each int32 place. Values that are all the same need no table.
fn look_up<T: Into<Scalar>>(values: impl IntoIterator<Item = T>, places: &Node) -> Node {
    let values: Vec<Scalar> = values.into_iter().map(Into::into).collect();
    if values.iter().all(|value| *value == values[0]) {
        return Node::scalar(places.domain(), values[0]);
    }
    Node::from_host(HostBuffer::from_scalars(values[0].dtype(), values)).take(places)
}

/// Of runs with these lengths, laid end to end, where the one at each place starts.
fn starts(lengths: impl IntoIterator<Item = usize>, places: &Node) -> Node {
    let lengths: Vec<usize> = lengths.into_iter().collect();
    if lengths.iter().all(|&length| length == lengths[0]) {
        return if lengths[0] == 1 {
            places.clone()
        } else {
            places.mul(&Node::scalar(places.domain(), lengths[0] as i32))
        };
    }
    look_up(lengths.iter().scan(0, |sum, &length| Some(std::mem::replace(sum, *sum + length as i32))), places)
}

/// The int32 number of entries that are not above `x`, in the sorted table at each place. Then where that table starts,
/// and all the tables end to end.
fn search_each(tables: Vec<Vec<Scalar>>, places: &Node, x: &Node) -> (Node, Node, Node) {
    let start = starts(tables.iter().map(Vec::len), places);
    let stop = start.add(&look_up(tables.iter().map(|table| table.len() as i32), places));
    let most = tables.iter().map(Vec::len).max().unwrap_or(0);
    let all = Node::from_host(HostBuffer::from_scalars(x.storage(), tables.concat()));
    (bisect(&all, &start, Some(&stop), most, x).sub(&start), start, all)
}

impl Evaluation<'_> {
    /// The value of the node at each element's place. Only elements that are `active` can fail a check.
    pub fn value(&self, mut level: Vec<&Content>, mut place: Node, active: &Node, inputs: &[Node]) -> Result<Real> {
        let mut inputs = inputs.to_vec();
        loop {
            let groups = self.groups(&level, &place)?;
            let has_children =
                |it: &&Content| matches!(it, Content::Binning(_) | Content::Category(_) | Content::Transform(_));
            if !level.iter().any(has_children) {
                let values = groups.iter().map(|group| (leaf(group, &inputs), &group.is_member));
                let merged = values.reduce(|(rest, _), (value, is_member)| (value.when(is_member, &rest), is_member));
                // With no node left, a check has failed for every element.
                return Ok(merged.map_or(Real(Node::constant(active.domain(), f64::NAN)), |(value, _)| value));
            }

            let children: Vec<&[Content]> = level.iter().map(|node| children(node, &inputs)).collect();
            let mut child = place.like(0);
            for group in &groups {
                let active = active.and(&group.is_member);
                let chosen = match group.members[0] {
                    Content::Binning(_) => self.bin(&members!(group, Binning), &group.rank, &active, &inputs)?,
                    Content::Category(_) => self.choose(&members!(group, Category), &group.rank, &active, &inputs)?,
                    _ => continue,
                };
                child = group.is_member.select(&chosen, &child);
            }
            for group in &groups {
                let Content::Transform(first) = group.members[0] else { continue };
                let rules = members!(group, Transform).iter().map(|transform| &transform.rule).collect();
                let new = self.value(rules, group.rank.clone(), &active.and(&group.is_member), &inputs)?;
                let new = if self.correction.inputs[first.input].kind == VariableType::Real {
                    new.0
                } else {
                    self.require_int64(first.input, &active.and(&group.is_member.not()), &inputs)?;
                    nearest_integer(&new)
                };
                inputs[first.input] = group.is_member.select(&new, &inputs[first.input].cast(new.storage()));
            }
            place = starts(children.iter().map(|nodes| nodes.len()), &place).add(&child);
            level = children.into_iter().flatten().collect();
        }
    }

    fn groups<'a>(&self, level: &[&'a Content], place: &Node) -> Result<Vec<Group<'a>>> {
        let (mut numbers, mut groups, mut places) = (FxHashMap::default(), Vec::new(), Vec::new());
        for &node in level {
            let shape = match node {
                Content::Number(_) => Shape::Number,
                Content::Binning(it) => Shape::Binning {
                    inputs: it.axes.iter().map(|axis| axis.input).collect(),
                    wraps: it.flow == Flow::Wrap,
                },
                Content::Category(it) => Shape::Category(it.input),
                Content::Formula(it) => Shape::Formula(it.code.as_ptr()),
                Content::Transform(it) => Shape::Transform(it.input),
                Content::HashPrng(it) => Shape::HashPrng(it),
                Content::NeuralNetwork => {
                    fail!(Value, "{:?} has an lwtnn node, which gawky cannot evaluate", self.correction.name)
                }
            };
            let number = *numbers.entry(shape).or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), Vec::new());
            places.push((number as i32, groups[number].len() as i32));
            groups[number].push(node);
        }
        if groups.len() <= 1 {
            let is_member = Node::constant(place.domain(), true);
            return Ok(groups
                .pop()
                .map(|members| Group { members, is_member, rank: place.clone() })
                .into_iter()
                .collect());
        }
        let (group, rank) =
            (look_up(places.iter().map(|it| it.0), place), look_up(places.iter().map(|it| it.1), place));
        let with_number =
            |(members, number)| Group { members, is_member: group.equal(&group.like(number)), rank: rank.clone() };
        Ok(groups.into_iter().zip(0..).map(with_number).collect())
    }

    /// The int32 place of each element's bin in its node's content.
    fn bin(&self, nodes: &[&Binning], rank: &Node, active: &Node, inputs: &[Node]) -> Result<Node> {
        let flows = |flow: Flow| look_up(nodes.iter().map(|node| node.flow == flow), rank);
        let (mut index, mut is_outside) = (None::<Node>, Node::constant(rank.domain(), false));
        for (number, first) in nodes[0].axes.iter().enumerate() {
            let axes = || nodes.iter().map(|node| &node.axes[number]);
            let mut x = inputs[first.input].clone();
            if nodes[0].flow == Flow::Wrap {
                let [low, high] = [0, 1].map(|end| Real(look_up(axes().map(|axis| axis.range[end]), rank)));
                let value = Real(x.cast(Storage::F64));
                let share = (&value - &low) / (&high - &low);
                let wrapped = &low + (&share - share.apply(Unary::Floor)) * (&high - &low);
                x = value.when(&low.0.le(&value.0).and(&value.0.lt(&high.0)), &wrapped).0;
            }
            let slot = if axes().all(|axis| Arc::ptr_eq(&axis.edges, &first.edges)) {
                first.edges.slot_of(&x)
            } else {
                let x = comparable(&x, &axes().flat_map(|axis| axis.edges.values()).copied().collect::<Vec<_>>());
                let tables =
                    axes().map(|axis| axis.edges.values().iter().map(|&edge| ceiling(edge, x.storage())).collect());
                search_each(tables.collect(), rank, &x).0
            };
            let (bins, found) = (look_up(axes().map(|axis| axis.bins() as i32), rank), slot.sub(&slot.like(1)));
            let bin = found.minimum(&bins.sub(&bins.like(1))).max_int(0);
            let is_beyond = bin.not_equal(&found);

            let (what, ranges) = (self.about(first.input), axes().map(|axis| axis.range).collect::<Vec<_>>());
            self.cx.require(
                &active.and(&flows(Flow::Error)).and(&is_beyond).not(),
                &[rank, &slot],
                move |culprit| {
                    let [low, high] = ranges[(culprit.details[0] as usize).min(ranges.len() - 1)];
                    let side = if culprit.details[1] == 0 { "is below" } else { "is NaN or beyond" };
                    error!(Value, "{what} at {} {side} the bins, which go from {low} up to {high}", culprit.path)
                },
            )?;
            is_outside = is_outside.or(&is_beyond);
            index = Some(index.map_or(bin.clone(), |outer| outer.mul(&bins).add(&bin)));
        }
        let last = look_up(nodes.iter().map(|node| node.content.len() as i32 - 1), rank);
        Ok(is_outside.and(&flows(Flow::Value)).select(&last, &index.expect("a binning has an input")))
    }

    /// The int32 place of each element's key among its node's [`children`].
    fn choose(&self, nodes: &[&Category], rank: &Node, active: &Node, inputs: &[Node]) -> Result<Node> {
        let (input, x) = (nodes[0].input, &inputs[nodes[0].input]);
        let place = match x.known() {
            Some(key) => look_up(nodes.iter().map(|node| node.place_of(key.as_int()) as i32), rank),
            None if nodes.iter().all(|node| node.keys == nodes[0].keys) => place_among(&nodes[0].keys, x),
            None => {
                let tables = nodes.iter().map(|node| node.keys.iter().map(|&key| key.into()).collect());
                let signed = x.cast(Storage::I64);
                let (passed, start, keys) = search_each(tables.collect(), rank, &signed);
                let last = passed.sub(&passed.like(1));
                let is_found = passed.gt(&passed.like(0)).and(&keys.take(&start.add(&last)).equal(&signed));
                is_found
                    .and(&fits_int64(x))
                    .select(&last, &look_up(nodes.iter().map(|node| node.keys.len() as i32), rank))
            }
        };
        let is_known = place.lt(&look_up(nodes.iter().map(|node| node.content.len() as i32), rank));
        let (what, string) = (self.about(input), self.strings[input].clone());
        let is_integer = self.correction.inputs[input].kind == VariableType::Integer;
        let is_unsigned = x.storage() == Storage::U64;
        self.cx.require(&is_known.or(&active.not()), &[x], move |culprit| match &string {
            Some(string) => error!(Value, "{what} is {string:?}, which is none of its categories"),
            None if is_integer => {
                let key = if is_unsigned { i128::from(culprit.details[0] as u64) } else { culprit.details[0].into() };
                error!(Value, "{what} at {} is {key}, which is none of its categories", culprit.path)
            }
            None => error!(Value, "{what} at {} is none of its categories", culprit.path),
        })?;
        Ok(if x.known().is_some() { place.like(0) } else { place })
    }

    /// An input that is transformed for some elements becomes int64 for the others too.
    fn require_int64(&self, input: usize, active: &Node, inputs: &[Node]) -> Result<()> {
        let (what, x) = (self.about(input), &inputs[input]);
        if x.storage() != Storage::U64 {
            return Ok(());
        }
        self.cx.require(&fits_int64(x).or(&active.not()), &[], move |culprit| {
            error!(Value, "{what} at {} is too large for int64, which a transform makes of it", culprit.path)
        })
    }

    fn about(&self, input: usize) -> String {
        format!("in the correction {:?}, {:?}", self.correction.name, self.correction.inputs[input].name)
    }
}

/// The nodes that take a node's place on the next level. A key that is the same for all elements, such as the name of a
/// variation, leaves only its own. A leaf waits for the others.
fn children<'a>(node: &'a Content, inputs: &[Node]) -> &'a [Content] {
    match node {
        Content::Binning(binning) => &binning.content,
        Content::Category(category) => match inputs[category.input].known() {
            Some(key) => category.content.get(category.place_of(key.as_int())).map_or(&[], std::slice::from_ref),
            None => &category.content,
        },
        Content::Transform(transform) => std::slice::from_ref(&transform.content),
        leaf => std::slice::from_ref(leaf),
    }
}

fn leaf(group: &Group, inputs: &[Node]) -> Real {
    match group.members[0] {
        Content::Formula(first) => {
            let formulas = members!(group, Formula);
            let number = |place| look_up(formulas.iter().map(|formula| formula.number(place)), &group.rank);
            formula::run(&first.code, &(0..first.numbers.len()).map(number).collect::<Vec<_>>(), inputs)
        }
        Content::HashPrng(node) => {
            hashprng::draw(node.distribution, &node.inputs.iter().map(|&it| inputs[it].clone()).collect::<Vec<_>>())
        }
        _ => {
            let number = |node: &&Content| if let Content::Number(number) = node { *number } else { f64::NAN };
            Real(look_up(group.members.iter().map(number), &group.rank))
        }
    }
}

/// As C's `round`, which takes halves away from zero.
fn nearest_integer(x: &Real) -> Node {
    let whole = x.apply(Unary::Trunc);
    whole.when(&(x - &whole).abs().lt(0.5), &(&whole + x.constant(1.0).with(Binary::CopySign, x))).0.cast(Storage::I64)
}
