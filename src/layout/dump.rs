//! A layout's encoding as text, with the place of each buffer.

use std::fmt::Write;

use super::{Encoded, Layout, Packing};
use crate::device::Device;
use crate::plan::Wanted;
use crate::types::{Class, field_label};

impl Layout {
    /// Evaluates and loads nothing.
    pub fn dump(&self, device: &Device) -> String {
        let mut text = String::new();
        write_node(&mut text, &self.export(Packing::Shared), "", 0, device);
        text
    }
}

fn write_node(text: &mut String, node: &Encoded<Wanted>, label: &str, indent: usize, device: &Device) {
    let length = match &node.length {
        Wanted::Length(domain) => domain.known_length(),
        length => length.source().and_then(|source| source.known_length()),
    };
    let mut head = format!("{:indent$}{label}{}", "", node.class.name());
    head.extend(length.map(|length| format!(" len={length}")));
    match &node.class {
        Class::Numpy { inner_shape, .. } if !inner_shape.is_empty() => head += &format!(" inner_shape={inner_shape:?}"),
        Class::Regular { size } => head += &format!(" size={size}"),
        _ => {}
    }
    head.extend(node.parameters.iter().map(|(key, value)| format!(" {}={value}", field_label(key))));
    let _ = writeln!(text, "{head}");

    for ((role, storage), buffer) in node.class.roles().into_iter().zip(&node.buffers) {
        let place = match buffer.source().map(|source| source.loaded()) {
            Some(Some(stored)) => format!("[{}] on {:?}", stored.len(), stored.location(device)),
            Some(None) => ", not yet read".into(),
            None => format!(", to be computed on {device}"),
        };
        let _ = writeln!(text, "{:indent$}  {role}: {storage}{place}", "");
    }
    for (place, content) in node.contents.iter().enumerate() {
        let label = match &node.class {
            Class::Record { names: Some(names) } => format!("{}: ", field_label(&names[place])),
            Class::Record { .. } | Class::Union { .. } => format!("{place}: "),
            _ => String::new(),
        };
        write_node(text, content, &label, indent + 2, device);
    }
}
