//! The `gawky` command. It uses only the library's public API.

mod adl;
mod bench;
mod clock;
mod convert;
mod devices;
mod eval;
mod show;

use std::num::NonZeroUsize;
use std::panic;
use std::process::ExitCode;

use clap::Parser;

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Outcome = Fallible<()>;

/// Nested, variable-length arrays on any GPU or the CPU
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run the eight queries of the ADL physics benchmark
    Adl(adl::Arguments),
    /// Time operations and queries on each device, side by side
    Bench(bench::Arguments),
    /// Write a file in another format, which the extension names
    Convert(convert::Arguments),
    /// List the devices, and say why a kind of GPU is absent
    Devices(devices::Arguments),
    /// Answer conformance cases, one JSON line each, from standard input
    Eval(eval::Arguments),
    /// Print a file's type and first rows
    Show(show::Arguments),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Command::Adl(arguments) => adl::run(&arguments),
            Command::Bench(arguments) => bench::run(&arguments),
            Command::Convert(arguments) => convert::run(&arguments),
            Command::Devices(arguments) => devices::run(&arguments),
            Command::Eval(arguments) => eval::run(&arguments),
            Command::Show(arguments) => show::run(&arguments),
        }
    }
}

fn main() -> ExitCode {
    // Other crates' readers panic on some damaged files. That becomes an error, which is all that needs to be shown.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let outcome = panic::catch_unwind(|| Command::parse().run()).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(format!("a bug in gawky, which RUST_BACKTRACE=1 will locate: {:?}", cause.unwrap_or_default()).into())
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.downcast_ref().map(std::io::Error::kind) == Some(std::io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Sizes the pool that reading and the CPU share.
fn use_threads(threads: Option<NonZeroUsize>) -> Outcome {
    Ok(threads.map_or(Ok(()), |threads| rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global())?)
}
