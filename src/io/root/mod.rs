//! ROOT TTrees whose branches are numbers, strings, or lists of those.

mod basket;
mod cursor;
mod file;
mod shape;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use self::basket::Place;
use self::cursor::damaged;
use self::file::{Key, RootFile};
use self::shape::Shape;
use self::tree::{Branch, Tree, is_tree};
use super::file::printable;
use super::source::Input;
use super::table::{Column, Reader, Table};
use crate::error::{Result, error, fail};
use crate::layout::Host;
use crate::types::{Class, Form};

const WAY_OUT: &str = "Uproot reads it: `ak.to_parquet(uproot.open(\"FILE:NAME\").arrays(), \"FILE.parquet\")`";

struct Root {
    file: RootFile,
    tree: Tree,
}

pub(super) fn open(input: Input, name: Option<&str>) -> Result<Arc<dyn Reader>> {
    let file = RootFile::new(input);
    let tree = Tree::read(&file, find_tree(&file.contents()?, name)?)?;
    Ok(Arc::new(Root { file, tree }))
}

/// Without a name, the only tree or the one called `Events`, and one in a directory only if there is no other.
fn find_tree<'a>(contents: &'a [Key], name: Option<&str>) -> Result<&'a Key> {
    let trees: Vec<&Key> = contents.iter().filter(|key| is_tree(key)).collect();
    let outermost: Vec<&Key> = trees.iter().copied().filter(|key| !key.name.contains('/')).collect();
    let wanted = match (name, &trees[..], &outermost[..]) {
        (Some(name), ..) => name,
        (None, [only], _) | (None, _, [only]) => &only.name,
        _ => "Events",
    };
    if let Some(tree) = trees.iter().find(|key| key.name == wanted) {
        return Ok(tree);
    }
    let error = match name {
        _ if trees.is_empty() && contents.iter().any(|key| key.class.ends_with("RNTuple")) => {
            error!(Format, "the file has an RNTuple, and only a TTree can be read").note("help", WAY_OUT)
        }
        Some(name) => error!(Field, "the file has no TTree named {name:?}"),
        None if trees.is_empty() => error!(Format, "the file has no TTree"),
        None => error!(Value, "the file has several TTrees").note("help", "name one with the `tree` option"),
    };
    let trees_first = trees.iter().copied().chain(contents.iter().filter(|key| !is_tree(key)));
    let listed: Vec<String> = trees_first.map(|key| format!("{} ({})", key.name, key.class)).collect();
    Err(error.note("contents", printable(&listed.join(", "))))
}

impl Reader for Root {
    /// A chunk is whole baskets of every branch, so that none is decompressed twice.
    fn bounds(&self) -> Vec<usize> {
        self.tree.bounds()
    }

    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (place, branch) in self.tree.branches.iter().enumerate() {
            let form = branch.form(place);
            fields.push(form.clone());
            let Ok(shape) = &branch.shape else { continue };
            let keys = form.chain().map(|node| node.key().to_owned()).collect();
            let (cost, lengths) = (branch.stored_size(&rows), shape.lengths());
            let (root, rows) = (self.clone(), rows.clone());
            let read = Arc::new(move || Ok(form.named(&root.tree.branches[place].entries(&root.file, &rows)?)));
            let counter = Some(lengths).filter(|&counter| counter != 0);
            columns.push(Column { cost, lengths, counter, ..Column::new(branch.name.clone(), keys, read) });
        }
        let names = Some(self.tree.branches.iter().map(|branch| branch.name.clone()).collect());
        let form = Form::node(Class::Record { names }, String::new(), fields);
        Ok(Table { form, rows: rows.len(), columns, scalar: false, in_memory: false })
    }
}

impl Branch {
    fn shape(&self) -> Result<&Shape> {
        self.shape.as_ref().map_err(|kind| {
            let help = format!("leave it out with the `columns` option. {WAY_OUT}");
            error!(Type, "a branch of the type {:?} cannot be read", printable(kind)).note("help", help)
        })
    }

    fn form(&self, place: usize) -> Form {
        match self.shape() {
            Ok(shape) => shape.no_entries().finish().form().with_key_prefix(&format!("{place}.")),
            Err(cause) => Form::unreadable(&self.name, cause),
        }
    }

    /// The baskets that hold some rows.
    fn baskets_of(&self, rows: &Range<usize>) -> &[(Range<usize>, Place)] {
        let first = self.baskets.partition_point(|(entries, _)| entries.end <= rows.start);
        let last = self.baskets.partition_point(|(entries, _)| entries.start < rows.end);
        if rows.is_empty() { &[] } else { &self.baskets[first..last.max(first)] }
    }

    fn stored_size(&self, rows: &Range<usize>) -> u64 {
        let size = |(_, place): &(_, Place)| if let Place::File { size, .. } = place { *size } else { 0 };
        self.baskets_of(rows).iter().map(size).sum()
    }

    fn entries(&self, file: &RootFile, rows: &Range<usize>) -> Result<Host> {
        let shape = self.shape()?;
        if self.baskets_of(rows).last().map_or(rows.start, |(entries, _)| entries.end) < rows.end {
            let entries = self.baskets.last().map_or(0, |(entries, _)| entries.end);
            fail!(Format, "the branch has {entries} entries, which is not as many as its tree has");
        }
        let mut read = shape.no_entries();
        for (entries, place) in self.baskets_of(rows) {
            let basket = place.read(file)?;
            if basket.entries != entries.len() {
                return Err(damaged());
            }
            read.extend(&basket)?;
        }
        let skipped = self.baskets_of(rows).first().map_or(0, |(entries, _)| rows.start - entries.start);
        read.finish().window(skipped..skipped + rows.len())
    }
}
