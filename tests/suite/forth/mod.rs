//! The AwkwardForth machine.

mod differences;
mod limits;
mod recorded;
mod reports;

use gawky::forth::{Machine, Options, RunError};

/// Runs a program, whose input `x` is declared for it.
fn run(options: Options, source: &str, input: &[u8]) -> Result<Machine, RunError> {
    let mut machine = Machine::with_options(&format!("input x {source}"), options).expect("the program compiles");
    machine.set_input("x", input.to_vec())?;
    machine.run().map(|()| machine)
}
