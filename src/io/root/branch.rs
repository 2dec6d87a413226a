//! One branch of a tree.
//!
//! `oxyroot` finds and decompresses the baskets. Their bytes are cut into lists here, by the branch's counter, since
//! its own iterator takes a basket that happens to hold one value for each entry to be one list for each value.

use std::fmt::{self, Write};
use std::fs::File;

use oxyroot::{Branch, ReaderTree};

use super::baskets;
use crate::error::{Result, error, fail};
use crate::layout::Host;
use crate::plan::HostBuffer;
use crate::types::{DType, Form};

const TYPES: [(&str, DType); 11] = [
    ("bool", DType::Bool),
    ("int8_t", DType::Int8),
    ("int16_t", DType::Int16),
    ("int32_t", DType::Int32),
    ("int64_t", DType::Int64),
    ("uint8_t", DType::UInt8),
    ("uint16_t", DType::UInt16),
    ("uint32_t", DType::UInt32),
    ("uint64_t", DType::UInt64),
    ("float", DType::Float32),
    ("double", DType::Float64),
];

pub(super) struct Shape {
    pub name: String,
    /// As C++ writes it.
    type_name: String,
    /// `None` if the branch cannot be read.
    dtype: Option<DType>,
    lists: Lists,
    /// Of the fixed dimensions, inside any variable one.
    sizes: Vec<usize>,
    /// The entries of a last basket that is stored inside the branch. `oxyroot` gives it first.
    embedded: usize,
}

enum Lists {
    None,
    /// As in `pt[nJet]`.
    Counted(String),
    /// A `std::vector`, each with a header.
    Vectors,
}

impl Shape {
    pub fn of(branch: &Branch) -> Shape {
        let known = |name: &str| TYPES.iter().find(|(known, _)| *known == name).map(|(_, dtype)| *dtype);
        let (details, is_simple) = (details(branch, "basket_bytes"), branch.branches().next().is_none());
        let after = |marker: &str| details.split_once(marker).map_or("", |(_, rest)| rest);
        let title = after(" leaves: [").split_once("title: \"").and_then(|(_, rest)| rest.split('"').next());
        let embedded = after(" baskets: [").split_once(" nev_buf: ").and_then(|(_, rest)| rest.split(',').next());
        let type_name = crate::io::guard::guarded(|| Ok(branch.item_type_name())).unwrap_or_else(|_| "unknown".into());

        let dimensions = title.unwrap_or_default().split('[').skip(1).filter_map(|part| part.split(']').next());
        let mut dimensions = dimensions.peekable();
        let counter = dimensions.next_if(|dimension| dimension.parse::<i32>().is_err());
        let sizes: Option<Vec<usize>> = dimensions.map(|size| size.parse::<i32>().ok()?.try_into().ok()).collect();
        let (dtype, lists) = match branch {
            Branch::Base(_) => {
                let lists = counter.map_or(Lists::None, |counter| Lists::Counted(counter.into()));
                (type_name.split('[').next().and_then(known), lists)
            }
            Branch::Element(_) => {
                let item = type_name.strip_prefix("vector<").and_then(|rest| rest.strip_suffix('>'));
                (item.and_then(known).filter(|_| counter.is_none()), Lists::Vectors)
            }
        };
        Shape {
            name: branch.name().into(),
            dtype: dtype.filter(|_| is_simple && title.is_some() && sizes.is_some()),
            type_name,
            lists,
            sizes: sizes.unwrap_or_default(),
            embedded: embedded.and_then(|count| count.parse().ok()).unwrap_or(0),
        }
    }

    /// A branch that cannot be read has the type `?unknown`, and fails only if its values are asked for.
    pub fn form(&self, place: usize) -> Form {
        let offsets = (!matches!(self.lists, Lists::None)).then(|| vec![0]);
        let nothing = self
            .dtype
            .map(|dtype| self.nested(Host::numbers(dtype, HostBuffer::from_scalars(dtype.storage(), [])), offsets));
        let mut form = nothing.unwrap_or_else(|| Host::optional(Vec::new(), Host::empty())).form();
        let mut node = Some(&mut form);
        while let Some(next) = node {
            next.key = Some(format!("{place}.{}", next.key()));
            node = next.contents.first_mut();
        }
        form
    }

    /// Equal for branches that have the same counter.
    pub fn lengths(&self) -> u64 {
        if let Lists::Counted(counter) = &self.lists { xxhash_rust::xxh3::xxh3_64(counter.as_bytes()) } else { 0 }
    }

    fn nested(&self, numbers: Host, offsets: Option<Vec<i64>>) -> Host {
        let regular = |items: Host, &size: &usize| Host::regular(size, items.len() / size.max(1), items);
        offsets
            .into_iter()
            .fold(self.sizes.iter().rev().fold(numbers, regular), |items, offsets| Host::lists(offsets, items))
    }
}

/// The start of a branch's debugging text: the only place where `oxyroot` shows its leaves and baskets.
fn details(branch: &Branch, until: &'static str) -> String {
    struct Until(String, &'static str);
    impl Write for Until {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if text == self.1 { Err(fmt::Error) } else { self.0.write_str(text) }
        }
    }
    let mut text = Until(String::new(), until);
    let _stopped_early = write!(text, "{branch:?}");
    text.0
}

pub(super) fn read(tree: &ReaderTree, file: &File, shapes: &[Shape], place: usize, rows: usize) -> Result<Host> {
    let shape = &shapes[place];
    let (Some(dtype), Some(branch)) = (shape.dtype, tree.branches().nth(place)) else {
        let refusal = error!(Type, "a branch of the type {:?} cannot be read", shape.type_name);
        return Err(refusal.note("help", "select the branches that are numbers or lists of numbers, as columns"));
    };
    check_baskets(file, branch)?;
    let (width, mut bytes) = (dtype.storage().size(), bytes_of(branch, shape));
    let offsets = match &shape.lists {
        Lists::None => None,
        Lists::Counted(counter) => Some(counted(tree, file, shapes, counter, rows)?),
        Lists::Vectors => {
            Some(without_headers(&mut bytes, width).ok_or_else(|| error!(Format, "a vector is malformed"))?)
        }
    };
    let (entries, items) = offsets.as_ref().map_or((rows, rows), |all| (all.len() - 1, all[all.len() - 1] as usize));
    let needed = shape.sizes.iter().chain([&width]).try_fold(items, |product, &size| product.checked_mul(size));
    if entries != rows || needed != Some(bytes.len()) {
        fail!(Format, "the branch's {} bytes do not make {rows} entries", bytes.len());
    }
    Ok(shape.nested(Host::numbers(dtype, crate::io::buffers::byte_swapped(dtype.storage(), &bytes)), offsets))
}

fn check_baskets(file: &File, branch: &Branch) -> Result<()> {
    let details = details(branch, "fname");
    let numbers = |marker: &str| {
        let list = details.rsplit_once(marker).and_then(|(_, rest)| rest.split(']').next()).unwrap_or_default();
        list.split(", ").map(|number| number.parse::<i64>().unwrap_or(0))
    };
    let mut written = numbers(" basket_seek: [").zip(numbers(" basket_bytes: [")).filter(|&(_, size)| size > 0);
    written.try_for_each(|(start, size)| baskets::check(file, start as u64, size as u64))
}

/// All the bytes of all its entries.
fn bytes_of(branch: &Branch, shape: &Shape) -> Vec<u8> {
    // The closure is called once for each entry, and sees either that entry or what is left of its basket.
    let embedded_calls = if matches!(branch, Branch::Base(_)) { shape.embedded.min(1) } else { shape.embedded };
    let (mut bytes, mut embedded_bytes, mut calls) = (Vec::new(), 0, 0);
    let take = |entry: &mut oxyroot::RBuffer| {
        bytes.extend_from_slice(entry.read_array_u8(entry.len() as usize).unwrap_or_default());
        calls += 1;
        if calls == embedded_calls {
            embedded_bytes = bytes.len();
        }
    };
    branch.get_basket(take).for_each(drop);
    bytes.rotate_left(embedded_bytes);
    bytes
}

fn counted(tree: &ReaderTree, file: &File, shapes: &[Shape], counter: &str, rows: usize) -> Result<Vec<i64>> {
    let is_counter =
        |shape: &Shape| shape.name == counter && matches!(shape.lists, Lists::None) && shape.sizes.is_empty();
    let place =
        shapes.iter().position(is_counter).ok_or_else(|| error!(Format, "no branch is the counter {counter:?}"))?;
    let mut offsets = vec![0i64];
    for count in read(tree, file, shapes, place, rows)?.buffers[0].scalars() {
        let count = u32::try_from(count.as_int()).map_err(|_| error!(Format, "the counter {counter:?} is {count}"))?;
        offsets.push(offsets[offsets.len() - 1] + i64::from(count));
    }
    Ok(offsets)
}

/// Each vector is a count of bytes, a version, a count of items and the items. Gives the offsets of what is left.
fn without_headers(bytes: &mut Vec<u8>, width: usize) -> Option<Vec<i64>> {
    let (mut offsets, mut from, mut to) = (vec![0], 0, 0);
    while from < bytes.len() {
        let size = u32::from_be_bytes(*bytes.get(from + 6..)?.first_chunk()?) as usize * width;
        bytes.get(from + 10..from + 10 + size)?;
        bytes.copy_within(from + 10..from + 10 + size, to);
        (from, to) = (from + 10 + size, to + size);
        offsets.push((to / width) as i64);
    }
    bytes.truncate(to);
    Some(offsets)
}
