//! RNTuples, in version 1 of their binary format.
//!
//! Fields form a tree, like a Form's nodes, and their columns are nearly a Form's buffers. Entries are cut into
//! clusters, and a cluster's part of a column into pages, each of which is encoded and compressed on its own.

mod blobs;
mod clusters;
mod encoding;
mod entries;
mod envelope;
mod fields;
mod pages;
mod schema;
mod structure;

use std::ops::Range;
use std::sync::Arc;

use self::blobs::Blobs;
use self::clusters::Cluster;
use self::entries::Entries;
use self::envelope::{Anchor, Envelope, Kind};
use self::fields::Node;
use self::schema::{PhysicalColumn, Schema};
use super::cursor::damaged;
use super::file::{Key, RootFile};
use super::objects::{Streamers, Types};
use crate::error::Result;
use crate::io::table::{Reader, Table};
use crate::types::Form;

pub(super) struct RNTuple {
    blobs: Blobs,
    columns: Vec<PhysicalColumn>,
    /// In order, with no gap between their entries.
    clusters: Vec<Cluster>,
    form: Form,
    nodes: Vec<Node>,
}

impl RNTuple {
    pub fn open(file: RootFile, key: &Key) -> Result<RNTuple> {
        let anchor = Anchor::read(&file, key)?;
        let blobs = Blobs { input: file.input.clone(), max_key_size: anchor.max_key_size };
        let _prefetched = blobs.prefetch([&anchor.header, &anchor.footer].map(|link| link.stored.clone()))?;
        let header = Envelope::read(Kind::Header, &anchor.header, &blobs)?;
        let footer = Envelope::read(Kind::Footer, &anchor.footer, &blobs)?;

        let (mut schema, mut frame) = (Schema::default(), header.payload());
        frame.require_known_features()?;
        let (_name, _description, _writer) = (frame.text()?, frame.text()?, frame.text()?);
        schema.extend(&mut frame)?;
        let mut frame = footer.payload();
        frame.require_known_features()?;
        frame.require_header(&header)?;
        let mut extension = frame.record()?;
        if !extension.is_empty() {
            schema.extend(&mut extension)?;
        }
        let links = frame.records(|mut group| {
            let (_first_entry, _entries, _clusters) = (group.number(8)?, group.number(8)?, group.count()?);
            group.link()
        })?;

        let size = links.iter().fold(0u64, |size, link| size.saturating_add(link.stored.end - link.stored.start));
        if size > blobs.input.size() {
            return Err(damaged());
        }
        let _prefetched = blobs.prefetch(links.iter().map(|link| link.stored.clone()))?;
        let mut clusters = Vec::new();
        for link in &links {
            let page_list = Envelope::read(Kind::PageList, link, &blobs)?;
            let mut frame = page_list.payload();
            frame.require_header(&header)?;
            clusters.extend(Cluster::read_group(&mut frame)?);
        }
        clusters.retain(|cluster| !cluster.entries.is_empty());
        clusters.sort_by_key(|cluster| cluster.entries.start);
        let follows = |stop, next: &Cluster| (next.entries.start == stop).then_some(next.entries.end);
        clusters.iter().try_fold(0, follows).ok_or_else(damaged)?;

        let streamers = Streamers::new(&file);
        let (form, nodes) = fields::describe(&schema, Types::new(&streamers));
        streamers.failure().map_or(Ok(()), Err)?;
        Ok(RNTuple { blobs, columns: schema.columns, clusters, form, nodes })
    }
}

impl Reader for RNTuple {
    fn bounds(&self) -> Vec<usize> {
        [0].into_iter().chain(self.clusters.iter().map(|cluster| cluster.entries.end)).collect()
    }

    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let (form, columns) = (self.form.clone(), Entries::new(self, &rows).columns());
        Ok(Table { form, rows: rows.len(), columns, scalar: false, in_memory: false })
    }
}
