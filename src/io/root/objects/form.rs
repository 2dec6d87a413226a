//! The Form of a shape.

use super::shape::Shape;
use crate::io::root::forms;
use crate::io::root::members::Members;
use crate::io::table::Named;
use crate::plan::HostBuffer;
use crate::types::{Class, Form};

/// What the Form of one shape is made of.
pub struct Nodes {
    prefix: String,
    /// Parents first.
    pub keys: Vec<String>,
    /// The place in `keys` and the role of each buffer, in the order in which `Values::finish` gives them.
    buffers: Vec<(usize, &'static str)>,
    records: usize,
}

impl Nodes {
    /// `name` is that of the column, for errors. Keys start with `prefix`.
    pub fn describe(shape: &Shape, name: &str, prefix: String) -> (Form, Nodes) {
        let mut nodes = Nodes { prefix, keys: Vec::new(), buffers: Vec::new(), records: 0 };
        (nodes.form(shape, name), nodes)
    }

    pub fn has_buffers(&self) -> bool {
        !self.buffers.is_empty()
    }

    pub fn named(&self, buffers: Vec<HostBuffer>) -> impl Iterator<Item = Named> {
        self.buffers.iter().zip(buffers).map(|(&(key, role), buffer)| (self.keys[key].clone(), role, buffer))
    }

    fn add(&mut self, role: Option<&'static str>) -> String {
        let key = format!("{}.{}", self.prefix, self.keys.len());
        self.buffers.extend(role.map(|role| (self.keys.len(), role)));
        self.keys.push(key.clone());
        key
    }

    fn form(&mut self, shape: &Shape, name: &str) -> Form {
        let members = match shape {
            Shape::Number(number) => return forms::numbers(self.add(Some("data")), number.dtype()),
            Shape::Text | Shape::CString => return forms::strings(self.add(Some("offsets")), self.add(Some("data"))),
            Shape::Array(size, item) => {
                return Form::node(Class::Regular { size: *size }, self.add(None), vec![self.form(item, name)]);
            }
            Shape::List(item) | Shape::Counted { item, .. } => {
                return forms::lists(self.add(Some("offsets")), self.form(item, name));
            }
            Shape::Framed(inner) => return self.form(inner, name),
            Shape::Unreadable(kind, _) => return forms::unreadable(name, kind),
            Shape::ObjectBase => &[][..],
            Shape::Object(object) | Shape::Reference(object) | Shape::References(object) => &object.members,
        };
        let mut fields = Members::default();
        for member in members {
            match &member.name {
                None => return self.form(&member.shape, name),
                Some(base) if member.is_base => fields.add(base, true, self.form(&member.shape, name)),
                Some(own) => fields.push(own, self.form(&member.shape, &format!("{name}.{own}"))),
            }
        }
        self.records += 1;
        fields.record(format!("{}.record{}", self.prefix, self.records))
    }
}
