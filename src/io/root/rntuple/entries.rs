//! The columns of one range of entries.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use super::RNTuple;
use super::clusters::Page;
use super::encoding::Element;
use super::fields::{Kind, Node};
use super::pages::{Span, too_few_elements};
use super::structure::{Lists, Variants};
use crate::error::Result;
use crate::io::root::cursor::Cursor;
use crate::io::root::memo::Memo;
use crate::io::root::objects::{Shape, Values};
use crate::io::table::{Column, Named};
use crate::plan::HostBuffer;
use crate::types::DType;

pub(super) struct Entries {
    pub ntuple: Arc<RNTuple>,
    spans: Arc<[Span]>,
    pub lists_by_place: Memo<u128, Lists>,
    pub lists_by_content: Memo<u128, Lists>,
    pub variants: Memo<(u128, usize), Variants>,
}

impl Entries {
    pub fn new(ntuple: Arc<RNTuple>, rows: &Range<usize>) -> Arc<Entries> {
        let first = ntuple.clusters.partition_point(|cluster| cluster.entries.end <= rows.start);
        let spans = ntuple.clusters.iter().enumerate().skip(first).map_while(|(cluster, whole)| {
            let Range { start, end } = whole.entries;
            let items = rows.start.saturating_sub(start)..rows.end.min(end).checked_sub(start)?;
            (!items.is_empty()).then_some(Span { cluster, items, total: Some(end - start) })
        });
        let (lists_by_place, lists_by_content, variants) = Default::default();
        Arc::new(Entries { spans: spans.collect(), ntuple, lists_by_place, lists_by_content, variants })
    }

    /// A list has a column of its own beside those of its items, so that counting them reads none.
    pub fn columns(self: Arc<Self>) -> Vec<Column> {
        let nodes = &self.ntuple.nodes;
        let size = |node| {
            self.pages(node, &self.spans).map(|page| page.stored.end - page.stored.start).fold(0, u64::saturating_add)
        };
        let (sizes, lengths): (Vec<_>, _) = (nodes.iter().map(size).collect(), self.ntuple.inner_lengths());
        let counters: Vec<_> = nodes.iter().map(|node| self.counter(node)).collect();
        let column = |(number, node): (usize, &Node)| {
            let path = self.ntuple.path(number);
            let (measured, read) = (self.clone(), self.clone());
            Column {
                name: node.name.clone(),
                keys: path.iter().flat_map(|&(number, _)| nodes[number].keys.clone()).collect(),
                cost: path.iter().fold(0, |cost: u64, &(number, _)| cost.saturating_add(sizes[number])),
                lengths: lengths[path[0].0],
                counter: counters[path[0].0],
                ranges: Arc::new(move || measured.ranges(number)),
                read: Arc::new(move || read.read(number)),
            }
        };
        nodes.iter().enumerate().filter(|(_, node)| node.kind.column().is_some()).map(column).collect()
    }

    /// All of a node's pages in the clusters of some spans.
    fn pages<'a>(&'a self, node: &'a Node, spans: &'a [Span]) -> impl Iterator<Item = &'a Page> {
        spans
            .iter()
            .filter_map(|span| Some(self.ntuple.clusters[span.cluster].pages_of(node.kind.column()?)?.1))
            .flatten()
    }

    /// The same for outermost lists whose offsets are the same pages, as projected fields' are.
    fn counter(&self, node: &Node) -> Option<u64> {
        let (Kind::List(column), None) = (&node.kind, node.place) else { return None };
        let mut hasher = Xxh3Default::new();
        for span in self.spans.iter() {
            let pages = self.ntuple.clusters[span.cluster].pages_of(column);
            pages.map(|(id, pages)| (self.ntuple.columns[id].encoding, pages)).hash(&mut hasher);
        }
        Some(hasher.digest())
    }

    /// The pages that a node's column is known to need. In a cluster that is read in part, those inside lists are
    /// known only once the offsets are read.
    fn ranges(&self, number: usize) -> Vec<Range<u64>> {
        let is_whole = |span: &Span| Some(span.items.len()) == span.total;
        let (whole, mut parts): (Vec<_>, Vec<_>) = self.spans.iter().cloned().partition(is_whole);
        let mut ranges = Vec::new();
        for node in self.ntuple.path(number).into_iter().map(|(number, _)| &self.ntuple.nodes[number]) {
            ranges.extend(self.pages(node, &whole).map(|page| page.stored.clone()));
            let pieces = node.kind.column().and_then(|column| self.ntuple.pieces(column, &parts).ok());
            ranges.extend(pieces.iter().flat_map(|pieces| pieces.ranges()));
            parts.clear();
        }
        ranges
    }

    /// The buffers of a node, and of those above it.
    fn read(&self, number: usize) -> Result<Vec<Named>> {
        let (mut spans, mut buffers) = (self.spans.clone(), Vec::new());
        for (number, alternative) in self.ntuple.path(number) {
            let node = &self.ntuple.nodes[number];
            let mut give = |key: usize, role, buffer| buffers.push((node.keys[key].clone(), role, buffer));
            match node.kind {
                Kind::Numbers(ref column, dtype) => {
                    let pieces = self.ntuple.pieces(column, &spans)?;
                    let values = pieces.decode_values(Element::Number(dtype), &self.ntuple.blobs)?;
                    give(0, "data", HostBuffer::new(dtype.storage(), values));
                }
                Kind::Counts(ref column, dtype) => give(0, "data", self.lists(column, &spans)?.counts(dtype)?),
                Kind::Array(size) => {
                    let repeated = spans.iter().map(|span| span.repeated(size).ok_or_else(too_few_elements));
                    spans = repeated.collect::<Result<_>>()?;
                }
                Kind::List(ref column) => {
                    let lists = self.lists(column, &spans)?;
                    give(0, "offsets", lists.offsets);
                    spans = lists.items;
                }
                Kind::Optional(ref column) => {
                    let lists = self.lists(column, &spans)?;
                    give(0, "index", lists.index()?);
                    spans = lists.items;
                }
                Kind::Variant(ref column, count) => {
                    let variants = self.variants(column, &spans, count)?;
                    give(0, "index", variants.valid);
                    if count > 1 {
                        give(1, "tags", variants.tags);
                        give(1, "index", variants.index);
                    }
                    spans = variants.members[alternative].clone();
                }
                Kind::Streamed { ref bytes, ref ends, ref shape, ref nodes } => {
                    buffers.extend(nodes.named(self.objects(shape, bytes, &self.lists(ends, &spans)?)?));
                }
            }
        }
        Ok(buffers)
    }

    /// Each of the lists of bytes is one object.
    fn objects(&self, shape: &Shape, column: &[usize], lists: &Lists) -> Result<Vec<HostBuffer>> {
        let pieces = self.ntuple.pieces(column, &lists.items)?;
        let bytes = pieces.decode_values(Element::Number(DType::UInt8), &self.ntuple.blobs)?;
        let (mut values, offsets) = (Values::new(shape), lists.offsets.as_slice::<i64>());
        for object in offsets.windows(2) {
            let mut object = Cursor::new(&bytes[object[0] as usize..object[1] as usize]);
            values.read(&mut object, 1, &[])?;
            object.require_end()?;
        }
        values.finish(0..offsets.len() - 1)
    }
}

impl RNTuple {
    /// The nodes from the top down to one, each with the alternative that the path takes from it.
    fn path(&self, number: usize) -> Vec<(usize, usize)> {
        let mut path: Vec<_> = std::iter::successors(Some((number, 0)), |&(at, _)| self.nodes[at].place).collect();
        path.reverse();
        path
    }

    /// For each node, how many items are directly inside it in the whole file, as far as the page lists tell.
    fn inner_lengths(&self) -> Vec<u64> {
        let mut lengths = vec![0; self.nodes.len()];
        for (number, node) in self.nodes.iter().enumerate().rev() {
            let Some((parent, _)) = node.place else { continue };
            lengths[parent] = match (&node.kind, node.kind.column()) {
                (_, Some(column)) => {
                    let pages = self.clusters.iter().filter_map(|cluster| cluster.pages_of(column));
                    pages.flat_map(|(_, pages)| pages).map(|page| page.elements as u64).sum()
                }
                (&Kind::Array(size @ 1..), _) => lengths[number] / size as u64,
                _ => continue,
            };
        }
        lengths
    }
}
