//! Flat columns such as `Jet_pt` and `Jet_eta`, as records.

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
    /// The keys of the leaves whose lists are only presumed to be their group's.
    pub unproven: FxHashSet<String>,
}

pub(super) fn by_prefix(form: &mut Form, columns: &[Column], merged: &mut Merged) {
    if form.is_option() {
        return by_prefix(&mut form.contents[0], columns, merged);
    }
    let Class::Record { names: Some(names) } = form.class.clone() else { return };
    let taken: FxHashSet<&str> = names.iter().map(String::as_str).collect();
    let mut candidates: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (place, name) in names.iter().enumerate() {
        match name.split_once('_') {
            Some((prefix, rest)) if !prefix.is_empty() && !rest.is_empty() && !taken.contains(prefix) => {
                candidates.entry(prefix).or_default().push(place);
            }
            _ => {}
        }
    }

    let holders: FxHashMap<&str, &Column> =
        columns.iter().rev().flat_map(|column| column.keys.iter().map(move |key| (&**key, column))).collect();
    let mut fields: BTreeMap<usize, (String, Form)> =
        names.iter().cloned().zip(form.contents.iter().cloned()).enumerate().collect();
    for (prefix, places) in candidates {
        let (places, depth) = fitting(&form.contents, places, &holders);
        let lists = places.iter().map(|&place| &form.contents[place]).filter(|_| depth > 0 && places.len() > 1);
        let mut counters = lists.clone().map(|list| holders.get(list.key()).and_then(|column| column.counter));
        if !counters.next().flatten().is_some_and(|first| counters.all(|other| other == Some(first))) {
            merged.unproven.extend(lists.filter_map(|list| list.chain().last()?.key.clone()));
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

/// The columns with the commonest shape of list, or all if none is a list, and how many nodes they share.
fn fitting(fields: &[Form], places: Vec<usize>, holders: &FxHashMap<&str, &Column>) -> (Vec<usize>, usize) {
    let (mut kinds, mut has_lists) = (Vec::<(Shape, Vec<usize>)>::new(), false);
    for &place in &places {
        let field = &fields[place];
        let list = if field.is_option() { &field.contents[0] } else { field };
        if matches!(list.class, Class::ListOffset { .. }) && !list.parameters.is_text() {
            has_lists = true;
            // Without proof, a column is compared when its one leaf is used, so it must have just one.
            let has_one_leaf = list.chain().all(|node| node.contents.len() < 2 && node.class != Class::Empty);
            let Some(column) = holders.get(list.key()).filter(|it| has_one_leaf || it.counter.is_some()) else {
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
