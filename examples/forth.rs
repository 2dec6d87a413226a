//! Runs an AwkwardForth program on a file, which it knows as the input `data`, and times it.
//!
//! `cargo run --release --example forth -- PROGRAM FILE`

use std::time::{Duration, Instant};

use gawky::forth::Machine;

const REPEATS: usize = 21;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [program, file] = &arguments[..] else { return Err("give a program and a file".into()) };
    let mut machine = Machine::new(&std::fs::read_to_string(program)?)?;
    machine.set_input("data", std::fs::read(file)?)?;

    let mut best = Duration::MAX;
    for _ in 0..REPEATS {
        let start = Instant::now();
        machine.run()?;
        best = best.min(start.elapsed());
    }
    println!("{:.6} seconds at best", best.as_secs_f64());
    for (name, output) in machine.take_outputs() {
        println!("{name}: {} * {}", output.len(), output.dtype());
    }
    Ok(())
}
