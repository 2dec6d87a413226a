//! Flat columns such as `Jet_pt` and `Jet_eta`, or `Jets.pt` and `Jets.eta`, as records.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Column;
use crate::types::{Class, Form, Parameters};

/// What the columns of a group have in common: the nodes that go above its records, and the lengths of its lists.
type Shape<'a> = (Vec<(&'a Class, &'a Parameters)>, u64);

/// What grouping has done to a table's nodes.
#[derive(Default)]
pub(super) struct Merged {
    /// For the key of each node that was merged into another, that other's key.
    pub into: FxHashMap<String, String>,
    /// For the key of each leaf whose lists are only presumed to be its group's, the key of those lists.
    pub unproven: FxHashMap<String, String>,
}

pub(super) fn by_prefix(form: &mut Form, columns: &[Column], merged: &mut Merged) {
    if form.is_option() {
        return by_prefix(&mut form.contents[0], columns, merged);
    }
    let Class::Record { names: Some(names) } = form.class.clone() else { return };
    let taken: FxHashSet<&str> = names.iter().map(String::as_str).collect();
    let mut candidates: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (place, name) in names.iter().enumerate() {
        if let Some(prefix) = prefix(name).filter(|prefix| !taken.contains(prefix)) {
            candidates.entry(prefix).or_default().push(place);
        }
    }

    let holders: FxHashMap<&str, &Column> =
        columns.iter().rev().flat_map(|column| column.keys.iter().map(move |key| (&**key, column))).collect();
    let mut fields: BTreeMap<usize, (String, Form)> =
        names.iter().cloned().zip(form.contents.iter().cloned()).enumerate().collect();
    for (prefix, places) in candidates {
        // ATLAS puts an object's numbers and its lists under one name: `EventInfoAuxDyn.mcEventWeights`.
        let is_object = places.iter().any(|&place| {
            let field = &form.contents[place];
            !names[place][prefix.len()..].starts_with('_') && !is_list(field) && field.unreadable_here().is_none()
        });
        let (places, depth) = if is_object { (places, 0) } else { fitting(&form.contents, places, &holders) };
        let lists = places.iter().map(|&place| &form.contents[place]).filter(|_| depth > 0 && places.len() > 1);
        let mut counters = lists.clone().map(|list| holders.get(list.key()).and_then(|column| column.counter));
        if !counters.next().flatten().is_some_and(|first| counters.all(|other| other == Some(first))) {
            merged.unproven.extend(lists.flat_map(|list| leaves(list).map(|leaf| (leaf.into(), list.key().into()))));
        }
        let members = places.iter().filter_map(|place| fields.remove(place));
        let (names, members) = members.map(|(name, member)| (name[prefix.len() + 1..].to_owned(), member)).unzip();
        if let Some(&first) = places.first() {
            fields.insert(first, (prefix.into(), joined(names, members, depth, &mut merged.into)));
        }
    }
    let (names, contents): (Vec<_>, _) = fields.into_values().unzip();
    (form.class, form.contents) = (Class::Record { names: Some(names.into()) }, contents);
}

/// What stands before a dot, or the colon that an RNTuple has in its place, if a letter follows it. Or else what stands
/// before the first underscore.
fn prefix(name: &str) -> Option<&str> {
    let dotted = name.split_once(['.', ':']).filter(|(_, rest)| rest.starts_with(char::is_alphabetic));
    let (prefix, rest) = dotted.or_else(|| name.split_once('_'))?;
    (!prefix.is_empty() && !rest.is_empty()).then_some(prefix)
}

fn is_list(field: &Form) -> bool {
    let list = if field.is_option() { &field.contents[0] } else { field };
    matches!(list.class, Class::ListOffset { .. }) && !list.parameters.is_text()
}

/// The keys of the nodes that hold numbers or characters.
fn leaves(field: &Form) -> impl Iterator<Item = &str> {
    let numbers = field.nodes().into_iter().filter(|node| matches!(node.class, Class::Numpy { .. }));
    numbers.filter_map(|node| node.key.as_deref())
}

/// The columns with the commonest shape of list, or all if none is a list, and how many nodes they share.
fn fitting(fields: &[Form], places: Vec<usize>, holders: &FxHashMap<&str, &Column>) -> (Vec<usize>, usize) {
    let (mut kinds, mut has_lists) = (Vec::<(Shape, Vec<usize>)>::new(), false);
    for &place in &places {
        let field = &fields[place];
        let list = if field.is_option() { &field.contents[0] } else { field };
        if is_list(field) {
            has_lists = true;
            // A column is compared with its group when a leaf of it is used, which a union's need not be.
            let has_union = list.nodes().iter().any(|node| matches!(node.class, Class::Union { .. }));
            let is_comparable = !has_union && leaves(list).next().is_some();
            let is_proven = |column: &Column| column.counter == Some(column.lengths);
            let Some(column) = holders.get(list.key()).filter(|column| is_comparable || is_proven(column)) else {
                continue;
            };
            let nodes = field.is_option().then_some(field).into_iter().chain([list]);
            let shape = (nodes.map(|node| (&node.class, &node.parameters)).collect(), column.lengths);
            match kinds.iter_mut().find(|(known, _)| *known == shape) {
                Some((_, members)) => members.push(place),
                None => kinds.push((shape, vec![place])),
            }
        }
    }
    let commonest = kinds.into_iter().rev().max_by_key(|(_, members)| members.len());
    commonest.map_or((if has_lists { vec![] } else { places }, 0), |((nodes, _), members)| (members, nodes.len()))
}

fn joined(names: Vec<String>, members: Vec<Form>, depth: usize, merged: &mut FxHashMap<String, String>) -> Form {
    if depth == 0 {
        return Form::node(Class::Record { names: Some(names.into()) }, String::new(), members);
    }
    let first = members[0].clone();
    merged.extend(members.iter().map(|member| (member.key().into(), first.key().into())));
    let contents = members.into_iter().flat_map(|member| member.contents).collect();
    Form { contents: vec![joined(names, contents, depth - 1, merged)], ..first }
}
