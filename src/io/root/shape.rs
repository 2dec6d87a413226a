//! The type of a branch's entries, and how their bytes become buffers.

use super::basket::Basket;
use super::cursor::{Cursor, Object, damaged};
use crate::device::reserve;
use crate::error::Result;
use crate::io::buffers::byte_swapped;
use crate::layout::Host;
use crate::types::DType;

/// Each dtype, with the last letters of its leaves' classes and its names in C++.
const NUMBERS: [(DType, &[u8], &[&str]); 11] = [
    (DType::Bool, b"O", &["bool"]),
    (DType::Int8, b"B", &["char", "signed char", "int8_t"]),
    (DType::UInt8, b"B", &["unsigned char", "uint8_t"]),
    (DType::Int16, b"S", &["short", "int16_t"]),
    (DType::UInt16, b"S", &["unsigned short", "uint16_t"]),
    (DType::Int32, b"I", &["int", "int32_t"]),
    (DType::UInt32, b"I", &["unsigned int", "uint32_t"]),
    (DType::Int64, b"LG", &["long", "long long", "Long64_t", "int64_t"]),
    (DType::UInt64, b"LG", &["unsigned long", "unsigned long long", "ULong64_t", "uint64_t"]),
    (DType::Float32, b"F", &["float"]),
    (DType::Float64, b"D", &["double"]),
];

/// Of one branch, fixed or variable.
const MOST_DIMENSIONS: usize = 16;

pub(super) struct Shape {
    /// `None` for strings.
    dtype: Option<DType>,
    lists: Lists,
    /// Of the fixed dimensions, inside any variable one.
    sizes: Vec<usize>,
}

enum Lists {
    None,
    /// By another branch, as in `pt[nJet]`.
    Counted(String),
    /// Nested this deep, each with its length.
    Vectors(usize),
}

/// The entries read so far.
pub(super) struct Entries<'a> {
    shape: &'a Shape,
    /// For each variable dimension, outermost first, and then for strings.
    offsets: Vec<Vec<i64>>,
    bytes: Vec<u8>,
}

impl Shape {
    /// The title of a leaf gives its dimensions.
    pub fn of_leaf(leaf: &Object) -> Result<Option<Shape>> {
        let Some(&[letter]) = leaf.class.strip_prefix(b"TLeaf") else { return Ok(None) };
        if letter == b'C' {
            return Ok(Shape::of_class("string"));
        }
        let (_, mut members) = { leaf.bytes }.class()?.1.class()?;
        let ((_, title), length) = (members.named()?, members.count()?);
        let (_width_offset_and_role, is_unsigned) = (members.take(9)?, members.number(1)? != 0);
        let mut dtypes = NUMBERS.iter().filter(|(_, letters, _)| letters.contains(&letter)).map(|number| number.0);
        let dtype = if is_unsigned { dtypes.next_back() } else { dtypes.next() };

        let mut dimensions = title.split('[').skip(1).filter_map(|part| part.split(']').next());
        let is_counted = members.count()? != 0;
        let lists = if is_counted { Lists::Counted(dimensions.next().unwrap_or_default().into()) } else { Lists::None };
        let titled = dimensions.map(|size| size.trim().parse().ok()).collect::<Option<Vec<usize>>>().filter(|sizes| {
            let product = sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size));
            sizes.len() < MOST_DIMENSIONS && product == Some(length)
        });
        let is_sound = dtype.is_some() && (1..=i32::MAX as usize).contains(&length);
        Ok(is_sound.then(|| Shape { dtype, lists, sizes: titled.unwrap_or_else(|| vec![length]) }))
    }

    pub fn of_class(mut class: &str) -> Option<Shape> {
        let mut depth = 0;
        while let Some(item) = ["vector<", "ROOT::VecOps::RVec<"].iter().find_map(|list| class.strip_prefix(list)) {
            (class, depth) = (item.strip_suffix('>')?.trim(), depth + 1);
        }
        let dtype = NUMBERS.iter().find(|(.., names)| names.contains(&class)).map(|number| number.0);
        let is_known = dtype.is_some() && depth > 0 || matches!(class, "string" | "TString");
        let lists = if depth == 0 { Lists::None } else { Lists::Vectors(depth) };
        (is_known && depth <= MOST_DIMENSIONS).then_some(Shape { dtype, lists, sizes: Vec::new() })
    }

    /// Equal for branches that have the same counter.
    pub fn lengths(&self) -> u64 {
        if let Lists::Counted(counter) = &self.lists { xxhash_rust::xxh3::xxh3_64(counter.as_bytes()) } else { 0 }
    }

    pub fn no_entries(&self) -> Entries<'_> {
        let depth = match self.lists {
            Lists::None => 0,
            Lists::Counted(_) => 1,
            Lists::Vectors(depth) => depth,
        };
        Entries { shape: self, offsets: vec![vec![0]; depth + usize::from(self.dtype.is_none())], bytes: Vec::new() }
    }

    /// Bytes of an item of the innermost variable dimension, or else of an entry.
    fn item_size(&self) -> usize {
        self.dtype.map_or(1, |dtype| dtype.storage().size()) * self.sizes.iter().product::<usize>()
    }
}

impl Entries<'_> {
    pub fn extend(&mut self, basket: &Basket) -> Result<()> {
        reserve(&mut self.bytes, basket.data.len())?;
        let item_size = self.shape.item_size();
        if self.offsets.is_empty() {
            self.bytes.extend_from_slice(&basket.data);
            return (basket.entries.checked_mul(item_size) == Some(basket.data.len()))
                .then_some(())
                .ok_or_else(damaged);
        }
        if let Lists::Counted(_) = self.shape.lists {
            let (before, mut leftovers) = (self.bytes.len() / item_size, 0);
            self.offsets[0].extend(basket.ends()?.map(|end| {
                leftovers |= end % item_size;
                (before + end / item_size) as i64
            }));
            self.bytes.extend_from_slice(&basket.data);
            return (leftovers == 0).then_some(()).ok_or_else(damaged);
        }
        let mut start = 0;
        for end in basket.ends()? {
            let mut entry = Cursor::new(&basket.data[std::mem::replace(&mut start, end)..end]);
            match self.shape.lists {
                Lists::Vectors(_) => {
                    let _size_and_version = entry.take(6)?;
                    self.list(0, &mut entry)?;
                }
                // A leaf stores nothing for an empty string.
                _ if entry.rest.is_empty() => self.items(0, 0, &mut entry)?,
                _ => self.list(0, &mut entry)?,
            }
            if !entry.rest.is_empty() {
                return Err(damaged());
            }
        }
        Ok(())
    }

    /// A vector or a string, with its length.
    fn list(&mut self, depth: usize, entry: &mut Cursor) -> Result<()> {
        if self.shape.dtype.is_none() && depth + 1 == self.offsets.len() {
            let text = entry.string()?;
            return self.items(depth, text.len(), &mut Cursor::new(text));
        }
        self.items(depth, entry.count()?, entry)
    }

    fn items(&mut self, depth: usize, count: usize, entry: &mut Cursor) -> Result<()> {
        if depth + 1 == self.offsets.len() {
            self.bytes.extend_from_slice(entry.take(count.saturating_mul(self.shape.item_size()))?);
        } else {
            (0..count).try_for_each(|_| self.list(depth + 1, entry))?;
        }
        let offsets = &mut self.offsets[depth];
        offsets.push(offsets[offsets.len() - 1] + count as i64);
        Ok(())
    }

    pub fn finish(mut self) -> Host {
        let items = match self.shape.dtype {
            Some(dtype) => Host::numbers(dtype, byte_swapped(dtype.storage(), &self.bytes)),
            None => Host::text(true, self.bytes, |bytes| Host::lists(self.offsets.pop().unwrap_or_default(), bytes)),
        };
        let items = self.shape.sizes.iter().rfold(items, |items, &size| Host::regular(size, items.len() / size, items));
        self.offsets.into_iter().rfold(items, |items, offsets| Host::lists(offsets, items))
    }
}
