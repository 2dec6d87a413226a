//! `gawky convert`: from one format to another.

use std::path::PathBuf;

use crate::Outcome;
use crate::show::Input;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The .parquet, .arrow, .arrows, .json or .jsonl file to write
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Outcome {
    Ok(arguments.input.open()?.save(&arguments.out)?)
}
