//! Flat columns such as `Jet_pt` and `Jet_eta`, as records.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Column;
use crate::types::{Class, Form, Parameters};

/// What the columns of a group have in common: the nodes that go above its records, and the lengths of its lists.
type Shape<'a> = (Vec<(&'a Class, &'a Parameters)>, u64);

/// `merged` is told which nodes have become one.
pub(super) fn by_prefix(form: &mut Form, columns: &[Column], merged: &mut FxHashMap<String, String>) {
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

    let lengths: FxHashMap<&str, u64> =
        columns.iter().rev().flat_map(|column| column.keys.iter().map(|key| (&**key, column.lengths))).collect();
    let mut fields: BTreeMap<usize, (String, Form)> =
        names.iter().cloned().zip(form.contents.iter().cloned()).enumerate().collect();
    for (prefix, places) in candidates {
        let (places, depth) = fitting(&form.contents, places, &lengths);
        let members = places.iter().filter_map(|place| fields.remove(place));
        let (names, members) = members.map(|(name, member)| (name[prefix.len() + 1..].to_owned(), member)).unzip();
        fields.insert(places[0], (prefix.into(), joined(names, members, depth, merged)));
    }
    let (names, contents): (Vec<_>, _) = fields.into_values().unzip();
    (form.class, form.contents) = (Class::Record { names: Some(names.into()) }, contents);
}

/// The columns with the commonest shape of list, or all if none is a list, and how many nodes they share.
fn fitting(fields: &[Form], places: Vec<usize>, lengths: &FxHashMap<&str, u64>) -> (Vec<usize>, usize) {
    let mut kinds: Vec<(Shape, Vec<usize>)> = Vec::new();
    for &place in &places {
        let field = &fields[place];
        let list = if field.is_option() { &field.contents[0] } else { field };
        if matches!(list.class, Class::ListOffset { .. }) && !list.parameters.is_text() {
            let nodes = field.is_option().then_some(field).into_iter().chain([list]);
            let shape = (nodes.map(|node| (&node.class, &node.parameters)).collect(), lengths[list.key()]);
            match kinds.iter_mut().find(|(known, _)| *known == shape) {
                Some((_, members)) => members.push(place),
                None => kinds.push((shape, vec![place])),
            }
        }
    }
    let commonest = kinds.into_iter().rev().max_by_key(|(_, members)| members.len());
    commonest.map_or((places, 0), |((nodes, _), members)| (members, nodes.len()))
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
