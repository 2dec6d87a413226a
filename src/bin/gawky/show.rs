//! `gawky show`: a file's type and rows.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use gawky::{Array, JsonOptions, OpenOptions};

use crate::Outcome;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Print every row, as one JSON list
    #[arg(long, conflicts_with = "layout")]
    json: bool,
    /// Print how the array is stored, and not its rows
    #[arg(long)]
    layout: bool,
}

#[derive(clap::Args)]
pub struct Input {
    /// A .parquet, .arrow, .arrows, .json, .jsonl or .root file
    file: PathBuf,
    /// Keep only these fields, such as Jet.pt,MET_*
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    columns: Option<Vec<String>>,
    /// Make columns such as Jet_pt and Jet_eta the fields of Jet
    #[arg(long)]
    group_by_prefix: bool,
    /// The TTree of a ROOT file that has several
    #[arg(long, value_name = "NAME")]
    tree: Option<String>,
}

impl Input {
    pub fn open(&self) -> gawky::Result<Array> {
        let options = self
            .tree
            .as_deref()
            .into_iter()
            .fold(OpenOptions::new().group_by_prefix(self.group_by_prefix), OpenOptions::tree);
        gawky::open_with(&self.file, &self.columns.iter().fold(options, OpenOptions::columns))
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let array = arguments.input.open()?;
    let mut out = BufWriter::new(stdout().lock());
    if arguments.json {
        writeln!(out, "{}", array.to_json_with(&JsonOptions::new().tuples_as_lists(true))?)?;
    } else if arguments.layout {
        writeln!(out, "{}\n{}", array.array_type()?, array.layout_dump()?.trim_end())?;
    } else {
        // Printing would show a damaged column's error as if it were a value.
        let array = array.eval()?;
        writeln!(out, "{}", format!("{}\n{array:#100}", array.array_type()?).trim_end())?;
    }
    Ok(out.flush()?)
}
