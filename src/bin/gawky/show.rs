//! `gawky show`: a file's type and rows.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use gawky::{Array, JsonOptions, OpenOptions, s};

use crate::Outcome;

const HEAD_CHUNK: usize = 1000;
/// As many as an array prints.
const SHOWN_ROWS: i64 = 20;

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
    /// The TTree of a ROOT file that has several, such as Events or folder/tree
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
        self.columns.iter().fold(options, OpenOptions::columns)
    }

    /// The first rows alone, if the file can be read in parts. A pipe cannot even be opened again.
    fn head(&self) -> gawky::Result<Option<Array>> {
        let is_divided = self.file.is_file() && gawky::count_chunks(&self.file, &self.options(), HEAD_CHUNK)? > 1;
        let head = is_divided.then(|| gawky::open_chunk(&self.file, &self.options(), HEAD_CHUNK, 0)).transpose()?;
        Ok(head.map(|chunk| chunk.slice(s![..SHOWN_ROWS])))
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
        // The type comes first, since it tells what to select if some column cannot be read.
        writeln!(out, "{}", array.array_type()?)?;
        let head = arguments.input.head()?;
        // Printing would show a damaged column's error as if it were a value.
        let rows = format!("{:#100}", head.as_ref().unwrap_or(&array).eval()?);
        rows.trim_end().lines().try_for_each(|row| writeln!(out, "{row}"))?;
        if let Some(head) = head {
            writeln!(out, "... and {} more", array.len()? - head.len()?)?;
        }
    }
    Ok(out.flush()?)
}
