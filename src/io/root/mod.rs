//! ROOT files, whose tables are TTrees and RNTuples.

mod compression;
mod cursor;
mod file;
mod forms;
mod members;
mod memo;
mod objects;
mod rntuple;
mod ttree;

use std::sync::Arc;

use self::file::{Key, RootFile};
use self::rntuple::RNTuple;
use self::ttree::TTree;
use super::file::printable;
use super::source::Input;
use super::table::Reader;
use crate::error::{Result, error};

pub(super) fn open(input: Input, name: Option<&str>) -> Result<Arc<dyn Reader>> {
    let file = RootFile::new(input)?;
    let contents = file.contents()?;
    let key = find_table(&contents, name)?;
    Ok(if is_rntuple(key) { Arc::new(RNTuple::open(file, key)?) } else { Arc::new(TTree::open(file, key)?) })
}

pub(super) fn table_names(input: Input) -> Result<Vec<String>> {
    Ok(RootFile::new(input)?.contents()?.iter().filter(|key| is_table(key)).map(|key| key.name.to_string()).collect())
}

fn is_rntuple(key: &Key) -> bool {
    matches!(&*key.class, "ROOT::RNTuple" | "ROOT::Experimental::RNTuple")
}

fn is_table(key: &Key) -> bool {
    is_rntuple(key) || matches!(&*key.class, "TTree" | "TNtuple" | "TNtupleD")
}

/// Without a name, the only table or the one called `Events`, and one in a directory only if there is no other.
fn find_table<'a>(contents: &'a [Key], name: Option<&str>) -> Result<&'a Key> {
    let tables: Vec<&Key> = contents.iter().filter(|key| is_table(key)).collect();
    let outermost: Vec<&Key> = tables.iter().copied().filter(|key| !key.name.contains('/')).collect();
    let wanted = match (name, &tables[..], &outermost[..]) {
        (Some(name), ..) => name,
        (None, [only], _) | (None, _, [only]) => &only.name,
        _ => "Events",
    };
    if let Some(table) = tables.iter().find(|key| key.name == wanted) {
        return Ok(table);
    }
    let error = match name {
        Some(name) => error!(Field, "the file has no TTree or RNTuple named {name:?}"),
        None if tables.is_empty() => error!(Format, "the file has no TTree or RNTuple"),
        None => {
            error!(Value, "the file has several TTrees or RNTuples").note("help", "name one with the `tree` option")
        }
    };
    let tables_first = tables.iter().copied().chain(contents.iter().filter(|key| !is_table(key)));
    let listed: Vec<String> = tables_first.map(|key| format!("{} ({})", key.name, key.class)).collect();
    Err(error.note("contents", printable(&listed.join(", "))))
}
