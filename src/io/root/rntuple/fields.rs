//! From fields to a Form, and to the steps that lead from the entries down to each of its buffers.

use super::encoding::Element;
use super::schema::{Field, Representations, Role, Schema};
use crate::io::root::forms;
use crate::io::root::members::Members;
use crate::io::root::objects::{Nodes, Shape, Types, Version};
use crate::types::{Class, DType, Form, Storage};

/// Of fields inside one another. Each may be two nodes of a Form, whose own limit is 100.
const MAX_DEPTH: usize = 48;
const MAX_ALTERNATIVES: usize = 125;

/// A field that is not a record, or the characters of a string.
pub(super) struct Node {
    /// Of the fields from the top down to it, with dots.
    pub name: String,
    pub place: Place,
    pub kind: Kind,
    /// Of the nodes that it has in the Form.
    pub keys: Vec<String>,
}

/// The node above, unless that is the entries, and which of its alternatives this is if it is a variant.
pub(super) type Place = Option<(usize, usize)>;

pub(super) enum Kind {
    Numbers(Representations, DType),
    /// The lengths of lists.
    Counts(Representations, DType),
    Array(usize),
    List(Representations),
    Optional(Representations),
    Variant(Representations, usize),
    /// Whole objects: their bytes, and where each ends.
    Streamed {
        bytes: Representations,
        ends: Representations,
        shape: Shape,
        nodes: Nodes,
    },
}

struct Mapper<'a> {
    schema: &'a Schema,
    types: Types<'a>,
    nodes: Vec<Node>,
}

/// A field, and where it is.
#[derive(Clone, Copy)]
struct At<'a> {
    field: &'a Field,
    name: &'a str,
    place: Place,
    depth: usize,
}

pub(super) fn describe<'a>(schema: &'a Schema, types: Types<'a>) -> (Form, Vec<Node>) {
    let (mut mapper, mut members) = (Mapper { schema, types, nodes: Vec::new() }, Members::default());
    for field in schema.top_level.iter().map(|&id| &schema.fields[id]) {
        members.push(&field.name, mapper.form(At { field, name: &field.name, place: None, depth: 0 }));
    }
    (members.record(String::new()), mapper.nodes)
}

impl Kind {
    pub fn column(&self) -> Option<&Representations> {
        use Kind::*;
        match self {
            Numbers(column, _) | Counts(column, _) | List(column) | Optional(column) | Variant(column, _) => {
                Some(column)
            }
            Streamed { ends, .. } => Some(ends),
            Array(_) => None,
        }
    }
}

impl<'a> Mapper<'a> {
    fn form(&mut self, at: At) -> Form {
        let before = self.nodes.len();
        self.readable(at).unwrap_or_else(|| {
            self.nodes.truncate(before);
            forms::unreadable(at.name, &at.field.type_name)
        })
    }

    fn readable(&mut self, at: At) -> Option<Form> {
        let (field, columns) = (at.field, self.schema.columns_of(at.field)?);
        let elements = columns.iter().map(|column| self.element(field, column)).collect::<Option<Vec<_>>>()?;
        if at.depth > MAX_DEPTH {
            return None;
        }
        let is = |prefix: &str| field.type_name.starts_with(prefix);
        let column = |place: usize| columns[place].clone();
        Some(match (field.role, field.repetitions, &elements[..], &field.children[..]) {
            (Role::Plain, None, &[Element::Number(dtype)], []) => self.numbers(at, column(0), dtype),
            (Role::Plain, None, [Element::Offset], []) if is("ROOT::RNTupleCardinality<") => {
                let dtype = if field.type_name.contains("32") { DType::UInt32 } else { DType::UInt64 };
                forms::numbers(self.add(at, Kind::Counts(column(0), dtype)).1, dtype)
            }
            (Role::Plain, None, [Element::Offset, Element::Number(DType::UInt8)], []) => {
                let (inside, key) = self.add(at, Kind::List(column(0)));
                forms::strings(key, self.add(inside, Kind::Numbers(column(1), DType::UInt8)).1)
            }
            // An enum or an atomic.
            (Role::Plain, None, [], &[item]) => self.form(self.child(at, item)),
            (Role::Plain, Some(size), ..) => {
                let size = i32::try_from(size).ok()? as usize;
                let (inside, key) = self.add(at, Kind::Array(size));
                let item = match (&elements[..], &field.children[..]) {
                    ([], &[item]) => self.form(self.child(inside, item)),
                    ([Element::Number(DType::Bool)], []) => self.numbers(inside, column(0), DType::Bool),
                    _ => return None,
                };
                Form::node(Class::Regular { size }, key, vec![item])
            }
            (Role::Collection, None, [Element::Offset], &[item]) => {
                let (kind, class) = if is("std::optional<") || is("std::unique_ptr<") {
                    (Kind::Optional(column(0)), Class::IndexedOption { index: Storage::I64 })
                } else {
                    (Kind::List(column(0)), Class::ListOffset { index: Storage::I64 })
                };
                let (inside, key) = self.add(at, kind);
                Form::node(class, key, vec![self.form(self.child(inside, item))])
            }
            (Role::Record, None, [], _) => self.record(at),
            (Role::Variant, None, [Element::Switch], [_, ..]) => self.variant(at, column(0))?,
            (Role::Streamer, None, [Element::Offset, Element::Number(DType::UInt8)], []) => {
                self.streamed(at, column(0), column(1))?
            }
            _ => return None,
        })
    }

    fn streamed(&mut self, at: At, ends: Representations, bytes: Representations) -> Option<Form> {
        let shape = self.types.whole(&at.field.type_name, Version::Number(at.field.type_version));
        // The depth of its Form counts towards the same limit.
        if !matches!(shape, Shape::Object(_)) || at.depth > MAX_DEPTH / 2 {
            return None;
        }
        let (form, nodes) = Nodes::describe(&shape, at.name, self.nodes.len().to_string());
        let (name, keys) = (at.name.into(), nodes.keys.clone());
        self.nodes.push(Node { name, place: at.place, kind: Kind::Streamed { bytes, ends, shape, nodes }, keys });
        Some(form)
    }

    /// What all of a column's representations can be read as.
    fn element(&self, field: &Field, column: &Representations) -> Option<Element> {
        let [single, double] = [DType::Float32, DType::Float64].map(Element::Number);
        let all = column.iter().map(|&id| Some(self.schema.columns[id].encoding?.element));
        let all = all.collect::<Option<Vec<_>>>()?;
        if all.iter().all(|element| [single, double].contains(element)) {
            return Some(if field.type_name == "double" || all.contains(&double) { double } else { single });
        }
        all.iter().all(|element| *element == all[0]).then(|| all[0])
    }

    /// Gives the place of what is inside the new node, and its key.
    fn add<'b>(&mut self, at: At<'b>, kind: Kind) -> (At<'b>, String) {
        let number = self.nodes.len();
        self.nodes.push(Node { name: at.name.into(), place: at.place, kind, keys: vec![number.to_string()] });
        (At { place: Some((number, 0)), ..at }, number.to_string())
    }

    fn child<'b>(&self, at: At<'b>, id: usize) -> At<'b>
    where
        'a: 'b,
    {
        At { field: &self.schema.fields[id], depth: at.depth + 1, ..at }
    }

    fn numbers(&mut self, at: At, column: Representations, dtype: DType) -> Form {
        forms::numbers(self.add(at, Kind::Numbers(column, dtype)).1, dtype)
    }

    fn record(&mut self, at: At) -> Form {
        let (fields, type_name) = (&self.schema.fields, &at.field.type_name);
        let children = at.field.children.iter().map(|&id| &fields[id]);
        let is_numbered = children.clone().enumerate().all(|(place, field)| field.name == format!("_{place}"));
        let is_untyped = type_name.is_empty() && !at.field.children.is_empty();
        let is_tuple =
            is_numbered && (is_untyped || type_name.starts_with("std::pair<") || type_name.starts_with("std::tuple<"));
        let (mut members, key) = (Members::default(), format!("field{}", fields.element_offset(at.field).unwrap_or(0)));
        for field in children {
            let is_base = field.name.starts_with(":_");
            let name = if is_base { at.name.into() } else { format!("{}.{}", at.name, field.name) };
            let form = self.form(At { field, name: &name, depth: at.depth + 1, ..at });
            members.add(if is_base { &field.type_name } else { &field.name }, is_base, form);
        }
        let record = members.record(key);
        if is_tuple { Form { class: Class::Record { names: None }, ..record } } else { record }
    }

    /// A variant may hold none of its alternatives, so it is optional.
    fn variant(&mut self, at: At, column: Representations) -> Option<Form> {
        let (count, number) = (at.field.children.len(), self.nodes.len());
        let key = self.add(at, Kind::Variant(column, count)).1;
        let member = |(tag, &id): (usize, &usize)| self.form(At { place: Some((number, tag)), ..self.child(at, id) });
        let mut members: Vec<Form> = at.field.children.iter().enumerate().map(member).collect();
        if count > MAX_ALTERNATIVES || count > 1 && members.iter().any(is_union) {
            return None;
        }
        if count > 1 {
            self.nodes[number].keys.push(format!("{key}.union"));
            members = vec![Form::node(Class::Union { index: Storage::I64 }, format!("{key}.union"), members)];
        }
        Some(Form::node(Class::IndexedOption { index: Storage::I64 }, key, members))
    }
}

/// An array cannot hold a union directly inside another.
fn is_union(form: &Form) -> bool {
    matches!(form.class, Class::Union { .. }) || form.is_option() && is_union(&form.contents[0])
}
