//! `gawky show`: a file's type and rows.

use std::error::Error;
use std::io::{BufWriter, Write, stdout};
use std::ops::Range;
use std::path::PathBuf;

use gawky::{Array, ErrorKind, JsonOptions, OpenOptions};

use crate::Outcome;

/// Of more rows than this, only those that are shown are read.
const MANY_ROWS: usize = 1000;
/// As many as an array prints.
const SHOWN_ROWS: usize = 20;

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

#[derive(Clone, clap::Args)]
pub struct Input {
    /// A .parquet, .arrow, .arrows, .json, .jsonl or .root file, or a folder, a glob or an HTTP URL
    file: PathBuf,
    /// Keep only these fields, such as Jet.pt,MET_*
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    columns: Option<Vec<String>>,
    /// Keep only these rows, such as 1000:2000
    #[arg(long, value_name = "START:STOP", value_parser = row_range)]
    rows: Option<Range<usize>>,
    /// Make columns such as Jet_pt and Jet_eta the fields of Jet
    #[arg(long)]
    group_by_prefix: bool,
    /// The TTree or RNTuple of a ROOT file that has several, such as Events or folder/tree
    #[arg(long, value_name = "NAME")]
    tree: Option<String>,
}

impl Input {
    pub fn open(&self) -> gawky::Result<Array> {
        gawky::open_with(&self.file, &self.options())
    }

    fn options(&self) -> OpenOptions {
        let options = OpenOptions::new().group_by_prefix(self.group_by_prefix);
        let options = self.tree.as_deref().into_iter().fold(options, OpenOptions::tree);
        let options = self.rows.clone().into_iter().fold(options, OpenOptions::rows);
        self.columns.iter().fold(options, OpenOptions::columns)
    }

    /// The first rows alone, if there are many more. A pipe cannot be opened again, and JSON would be parsed again.
    fn head(&self, rows: usize) -> gawky::Result<Option<Array>> {
        let is_pipe = self.file.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        let is_json = self.file.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("json"));
        let first = self.rows.as_ref().map_or(0, |rows| rows.start);
        let head = || gawky::open_with(&self.file, &self.options().rows(first..first + SHOWN_ROWS));
        (rows > MANY_ROWS && !is_pipe && !is_json).then(head).transpose()
    }
}

/// `START:STOP`, where either may be left out.
fn row_range(text: &str) -> Result<Range<usize>, Box<dyn Error + Send + Sync>> {
    let (start, stop) = text.split_once(':').ok_or("a colon must come between the start and the stop")?;
    let bound = |text: &str, default| if text.is_empty() { Ok(default) } else { text.parse() };
    Ok(bound(start, 0)?..bound(stop, usize::MAX)?)
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (input, mut out) = (&arguments.input, BufWriter::new(stdout().lock()));
    if arguments.json {
        writeln!(out, "{}", input.open()?.to_json_with(&JsonOptions::new().tuples_as_lists(true))?)?;
    } else if arguments.layout {
        let array = input.open()?;
        writeln!(out, "{}\n{}", array.array_type()?, array.layout_dump()?.trim_end())?;
    } else {
        match input.open() {
            Err(error) if error.kind() == ErrorKind::Value && input.tree.is_none() => {
                let trees = gawky::list_trees(&input.file, &input.options()).unwrap_or_default();
                if trees.len() < 2 {
                    return Err(error.into());
                }
                show_trees(&mut out, input, trees)?;
            }
            opened => show(&mut out, input, &opened?)?,
        }
    }
    Ok(out.flush()?)
}

/// Shows them all, and then gives the first failure.
fn show_trees(out: &mut impl Write, input: &Input, trees: Vec<String>) -> Outcome {
    let mut outcome = Ok(());
    for tree in trees {
        writeln!(out, "--tree {tree:?}")?;
        let input = Input { tree: Some(tree), ..input.clone() };
        outcome = outcome.and(input.open().map_err(Into::into).and_then(|array| show(out, &input, &array)));
        writeln!(out)?;
    }
    outcome
}

/// A damaged column is left out, and reported after the others.
fn show(out: &mut impl Write, input: &Input, array: &Array) -> Outcome {
    writeln!(out, "{}", array.array_type()?)?;
    let head = if array.is_scalar()? { None } else { input.head(array.len()?)? };
    let readable = head.as_ref().unwrap_or(array).readable();
    let whole = readable.eval();
    let rows = whole.clone().or_else(|error| without_failing(&readable).ok_or(error))?;
    format!("{rows:#100}").trim_end().lines().try_for_each(|row| writeln!(out, "{row}"))?;
    if let Some(head) = head {
        writeln!(out, "... and {} more", array.len()? - head.len()?)?;
    }
    Ok(whole.map(drop)?)
}

/// The fields that can be evaluated, if there are any.
fn without_failing(records: &Array) -> Option<Array> {
    let mut rest = records.clone();
    for name in records.fields().ok()?.iter().filter(|name| records.field(name).eval().is_err()) {
        rest = match without_failing(&records.field(name)) {
            Some(part) => rest.with_field(name, part),
            None => rest.without_field(name),
        };
    }
    rest.eval().ok().filter(|rest| rest.fields().is_ok_and(|fields| !fields.is_empty()))
}
