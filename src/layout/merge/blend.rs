//! The one walk behind choosing and concatenating. It follows the type of the result down every part at once.

use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, Union};
use crate::plan::{Domain, Node, Scalar, Segments};
use crate::types::{DType, FieldNames, Parameters, Type, TypeKind};

/// Tags are stored as int8.
const MAX_MEMBERS: usize = 128;

pub(super) fn check_member_count(members: usize) -> Result<()> {
    if members > MAX_MEMBERS {
        fail!(Limit, "the result would be a union of {members} types, and the limit is {MAX_MEMBERS}");
    }
    Ok(())
}

/// How the items of some parts make up the items of a domain.
pub(super) struct Blend {
    onto: Domain,
    /// Where each part but the last is chosen, unless an earlier one is. Without masks, parts follow one another.
    masks: Option<Vec<Node>>,
}

impl Blend {
    pub fn choice(onto: &Domain, masks: &[Node]) -> Blend {
        Blend { onto: onto.clone(), masks: Some(masks.to_vec()) }
    }

    pub fn end_to_end(onto: &Domain) -> Blend {
        Blend { onto: onto.clone(), masks: None }
    }

    pub fn layouts(&self, parts: &[Layout], target: &Type) -> Result<Layout> {
        if let Some(cause) = target.parameters.unreadable() {
            return Ok(Layout::unreadable(&self.onto, cause));
        }
        if parts.is_empty() {
            // A member of a union that no part has. No item is reachable.
            return Blend::choice(&self.onto, &[]).layouts(&[Layout::unknown(&self.onto)], target);
        }
        if let (Some([mask, ..]), [first, _, ..]) = (self.masks.as_deref(), parts)
            && mask.known().is_some_and(Scalar::as_bool)
        {
            return self.layouts(std::slice::from_ref(first), target);
        }
        if let [only] = parts
            && only.item_type() == *target
        {
            return Ok(if *only.domain() == self.onto { only.clone() } else { only.take_at(&self.onto.position()) });
        }
        let without_union = |part: &Layout| match (part.kind(), &target.kind) {
            (_, TypeKind::Union(_)) => Ok(part.clone()),
            (Kind::Union(union), _) => {
                members_as(union, &Vec::from_iter(0..union.len()), &Node::constant(part.domain(), true), target)
            }
            _ => Ok(part.clone()),
        };
        let parts = &parts.iter().map(without_union).collect::<Result<Vec<_>>>()?;
        let blended = match &target.kind {
            TypeKind::Unknown => Layout::unknown(&self.onto),
            TypeKind::Leaf(dtype) => self.numbers(parts, *dtype),
            TypeKind::List { size, item } => self.lists(parts, *size, item)?,
            TypeKind::Option(item) => self.options(parts, item)?,
            TypeKind::Record { names, fields } => self.records(parts, names, fields)?,
            TypeKind::Union(members) => self.unions(parts, members)?,
        };
        Ok(blended.with_parameters(&target.parameters.without(Parameters::CATEGORICAL)))
    }

    /// One node from a node of each part.
    fn nodes(&self, nodes: impl IntoIterator<Item = Node>) -> Node {
        let nodes: Vec<Node> = nodes.into_iter().collect();
        let (last, others) = nodes.split_last().expect("there is at least one part");
        match (&self.masks, last.known()) {
            (Some(masks), _) => masks.iter().zip(others).rfold(last.clone(), |rest, (mask, it)| mask.select(it, &rest)),
            (None, Some(value)) if others.iter().all(|other| other.known() == Some(value)) => {
                Node::scalar(&self.onto, value)
            }
            (None, _) => Node::concatenate(&self.onto, &nodes),
        }
    }

    /// The same blend of what the parts have in a descendant domain.
    fn within(&self, inner: &Domain) -> Blend {
        let masks = self.masks.as_ref().map(|masks| masks.iter().map(|mask| mask.spread(inner)).collect());
        Blend { onto: inner.clone(), masks }
    }

    /// Which items of a part to keep: a choice keeps the result's positions, and a concatenation the part's own.
    fn kept<'a>(&self, in_result: &'a Node, in_part: &'a Node) -> &'a Node {
        if self.masks.is_some() { in_result } else { in_part }
    }

    fn numbers(&self, parts: &[Layout], dtype: DType) -> Layout {
        let promoted = |part: &Layout| part.numbers().expect("only numbers merge into numbers").promoted(dtype);
        let leaves: Vec<_> = parts.iter().map(promoted).collect();
        let imaginary = || self.nodes(leaves.iter().filter_map(|leaf| leaf.imaginary().cloned()));
        let values = self.nodes(leaves.iter().map(|leaf| leaf.values().clone()));
        Layout::typed_leaf(dtype, values, dtype.is_complex().then(imaginary))
    }

    fn lists(&self, parts: &[Layout], size: Option<usize>, item: &Type) -> Result<Layout> {
        let blank = size.unwrap_or(0);
        let counts = |part: &Layout| match part.kind() {
            Kind::List(list) => list.counts(),
            _ => Node::scalar(part.domain(), blank as i32),
        };
        let lists = Segments::with_counts(&self.nodes(parts.iter().map(counts)));
        let content = |part: &Layout| match (part.kind(), &self.masks) {
            (Kind::List(list), Some(_)) => list.items_on(&lists),
            (Kind::List(list), None) => list.packed().1,
            (_, Some(_)) => Layout::unknown(lists.inner()),
            (_, None) => Layout::unknown(&part.domain().regular(blank)),
        };
        let contents: Vec<Layout> = parts.iter().map(content).collect();
        Ok(Layout::packed_list(&lists, size, self.within(lists.inner()).layouts(&contents, item)?))
    }

    fn options(&self, parts: &[Layout], item: &Type) -> Result<Layout> {
        let present = self.nodes(parts.iter().map(Layout::present));
        let content = if item.is_flat() {
            self.layouts(&parts.iter().map(Layout::without_option).collect::<Vec<_>>(), item)
        } else {
            let contents = parts.iter().map(|part| part.present_at(self.kept(&present, &part.present())));
            self.within(&Domain::projection(&present)).layouts(&contents.collect::<Vec<_>>(), item)
        };
        Ok(Layout::option(&present, content?))
    }

    fn records(&self, parts: &[Layout], names: &FieldNames, fields: &[Type]) -> Result<Layout> {
        let field = |(place, target): (usize, &Type)| {
            let of_part = |part: &Layout| {
                let Kind::Record(record) = part.kind() else { return Layout::unknown(part.domain()) };
                record.field(names.as_ref().and_then(|names| record.place_of(&names[place])).unwrap_or(place))
            };
            self.layouts(&parts.iter().map(of_part).collect::<Vec<_>>(), target)
        };
        Ok(Layout::record(&self.onto, names.clone(), fields.iter().enumerate().map(field).collect::<Result<_>>()?))
    }

    fn unions(&self, parts: &[Layout], members: &[Type]) -> Result<Layout> {
        check_member_count(members.len())?;
        let places = |part: &Layout| -> Vec<usize> {
            let place = |it: &Type| it.place_among(members).expect("a common type holds each alternative");
            part.item_type().alternatives().iter().map(place).collect()
        };
        let places: Vec<Vec<usize>> = parts.iter().map(places).collect();
        let own_tags: Vec<Node> = parts.iter().zip(&places).map(|(part, places)| retagged(part, places)).collect();
        let tags = self.nodes(own_tags.iter().cloned());

        let member = |(tag, target): (usize, &Type)| {
            let has_tag = Union::has_tag(&tags, tag);
            let givers: Vec<usize> = (0..parts.len()).filter(|&part| places[part].contains(&tag)).collect();
            let given = |&part: &usize| {
                let own = Union::has_tag(&own_tags[part], tag);
                let (kept, places) = (self.kept(&has_tag, &own), &places[part]);
                let Kind::Union(union) = parts[part].kind() else { return Ok(parts[part].projected(kept)) };
                members_as(union, &Vec::from_iter((0..places.len()).filter(|&old| places[old] == tag)), kept, target)
            };
            let masks = |masks: &Vec<Node>| givers.iter().filter_map(|&part| masks.get(part).cloned()).collect();
            let blend = Blend { onto: self.onto.clone(), masks: self.masks.as_ref().map(masks) };
            let contents = givers.iter().map(given).collect::<Result<Vec<_>>>()?;
            blend.within(&Domain::projection(&has_tag)).layouts(&contents, target)
        };
        Ok(Layout::unmerged_union(&tags, members.iter().enumerate().map(member).collect::<Result<_>>()?))
    }
}

/// The items of a union where `kept` is true, as one type. Only the members with these tags are real there.
fn members_as(union: &Union, tags: &[usize], kept: &Node, target: &Type) -> Result<Layout> {
    let onto = Domain::projection(kept);
    let masks: Vec<Node> = tags.iter().map(|&tag| union.is(tag).spread(&onto)).collect();
    let members: Vec<Layout> = tags.iter().map(|&tag| union.member_at(tag, kept)).collect();
    Blend::choice(&onto, &masks).layouts(&members, target)
}

/// The new tag of each item, given that of each alternative.
fn retagged(part: &Layout, places: &[usize]) -> Node {
    let tag = |old: usize| Node::constant(part.domain(), Scalar::from(places[old] as i32));
    match part.kind() {
        Kind::Union(union) if places.iter().copied().eq(0..places.len()) => union.tags().clone(),
        Kind::Union(union) => (1..places.len()).fold(tag(0), |rest, old| union.is(old).select(&tag(old), &rest)),
        _ => tag(0),
    }
}
