//! ROOT TTrees whose branches are numbers, or lists of numbers.

mod baskets;
mod branch;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use oxyroot::{Named as _, ReaderTree, RootFile};
use rustc_hash::FxHashSet;

use self::branch::Shape;
use super::file::io_error;
use super::guard::{guarded, printable};
use super::table::{Column, Table};
use crate::error::{Error, Result, error, fail};
use crate::types::{Class, Form};

const WAY_OUT: &str = "Uproot reads it: `ak.to_parquet(uproot.open(\"FILE:NAME\").arrays(), \"FILE.parquet\")`";

/// A tree cannot leave the thread that opened it, so that thread runs all work on it, until the last handle goes.
#[derive(Clone)]
struct Tree(Sender<Job>);

type Job = Box<dyn FnOnce(&Result<ReaderTree>) + Send>;

impl Tree {
    fn open(path: &Path, name: Option<String>) -> Result<Tree> {
        let (path, (sender, jobs)) = (std::path::absolute(path).map_err(io_error)?, mpsc::channel::<Job>());
        let serve = move || {
            let tree = guarded(|| find_tree(&path, name));
            jobs.iter().for_each(|job| job(&tree));
        };
        std::thread::Builder::new().name("gawky-root".into()).spawn(serve).map_err(io_error)?;
        Ok(Tree(sender))
    }

    fn run<T: Send + 'static>(&self, work: impl FnOnce(&ReaderTree) -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, outcome) = mpsc::channel();
        let job =
            move |tree: &Result<ReaderTree>| drop(sender.send(guarded(|| work(tree.as_ref().map_err(Error::clone)?))));
        let outcome = self.0.send(Box::new(job)).ok().and_then(|()| outcome.recv().ok());
        outcome.unwrap_or_else(|| fail!(Io, "the thread that reads the file has stopped"))
    }
}

pub(super) fn table(file: File, path: &Path, name: Option<String>) -> Result<Table> {
    check_header(&file)?;
    let file = Arc::new(file);
    let tree = Tree::open(path, name)?;
    let (rows, shapes) =
        tree.run(|tree| Ok((tree.entries(), tree.branches().map(Shape::of).collect::<Vec<_>>()))).map_err(helped)?;
    let rows = usize::try_from(rows).map_err(|_| error!(Format, "the tree has {rows} entries"))?;
    let mut seen = FxHashSet::default();
    if let Some(twice) = shapes.iter().find(|shape| !seen.insert(&shape.name)) {
        fail!(Format, "the tree has the branch {:?} twice", twice.name);
    }

    let shapes: Arc<[Shape]> = shapes.into();
    let column = |(place, shape): (usize, &Shape)| {
        let form = shape.form(place);
        let keys = form.chain().map(|node| node.key().to_owned()).collect();
        let (tree, file, shapes, own) = (tree.clone(), file.clone(), shapes.clone(), form.clone());
        let read = Arc::new(move || {
            let (file, shapes) = (file.clone(), shapes.clone());
            Ok(own.named(&tree.run(move |tree| branch::read(tree, &file, &shapes, place, rows)).map_err(helped)?))
        });
        (form, Column { name: shape.name.clone(), keys, cost: 0, lengths: shape.lengths(), read })
    };
    let (fields, columns) = shapes.iter().enumerate().map(column).unzip();
    let names = Some(shapes.iter().map(|shape| shape.name.clone()).collect());
    let form = Form::node(Class::Record { names }, String::new(), fields);
    Ok(Table { form, rows, columns, scalar: false, in_memory: false })
}

fn check_header(mut file: &File) -> Result<()> {
    let mut header = [0; 45];
    if file.read_exact(&mut header).is_err() || !header.starts_with(b"root") {
        fail!(Format, "this is not a ROOT file");
    }
    let number = |at: usize, size| header[at..][..size].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let is_large = number(4, 4) >= 1_000_000;
    let (end, compression) = if is_large { (number(12, 8), number(41, 4)) } else { (number(12, 4), number(33, 4)) };
    let size = file.metadata().map_err(io_error)?.len();
    if end > size {
        fail!(Format, "the ROOT file is cut short: it declares {end} bytes and has {size}");
    }
    if compression / 100 == 5 && compression % 100 != 0 {
        return Err(helped(error!(Format, "ROOT files compressed with Zstandard cannot be read")));
    }
    Ok(())
}

/// Without a name, the only tree, or the one called `Events`.
fn find_tree(path: &Path, name: Option<String>) -> Result<ReaderTree> {
    let unreadable =
        |cause: &dyn std::fmt::Display| error!(Format, "cannot read this as ROOT: {}", printable(&cause.to_string()));
    let mut file = RootFile::open(path).map_err(|cause| unreadable(&cause))?;
    let mut objects: Vec<(String, String)> =
        file.keys().iter().map(|key| (key.name().into(), key.class_name().into())).collect();
    objects.sort();
    objects.dedup();
    let trees: Vec<&String> = objects.iter().filter(|(_, class)| class == "TTree").map(|(name, _)| name).collect();
    let wanted = name.as_deref().unwrap_or(if let [only] = trees[..] { only } else { "Events" });
    if trees.iter().any(|tree| *tree == wanted) {
        return file.get_tree(wanted).map_err(|cause| unreadable(&cause));
    }
    let listed: Vec<String> = objects.iter().map(|(name, class)| format!("{name} ({class})")).collect();
    let error = match (&name, trees.len()) {
        (Some(name), _) => error!(Field, "the file has no TTree named {name:?}"),
        (None, 0) => error!(Format, "the file has no TTree outside a directory, and only those can be read"),
        (None, _) => error!(Value, "the file has several TTrees").note("help", "name one with the `tree` option"),
    };
    Err(error.note("contents", printable(&listed.join(", "))))
}

fn helped(error: Error) -> Error {
    if error.has_note("help") { error } else { error.note("help", WAY_OUT) }
}
