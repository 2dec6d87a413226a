//! Tests of a back end against the [specification](gawky_kernels::spec), generated from it.
//!
//! ```
//! use gawky_kernel_suite as suite;
//! use gawky_kernels::Interpreter;
//!
//! let report = suite::run(&Interpreter::default(), suite::Subject::Examples, &suite::Selection::default());
//! assert!(report.failures.is_empty(), "{report}");
//! ```

pub mod accuracy;
mod builder;
mod compare;
mod crossed;
mod examples;
mod invalid;
mod nested;
mod random;
mod samples;
mod shapes;
mod verdict;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use gawky_kernels::spec::{Primitive, Tolerance};
use gawky_kernels::{Arguments, Backend, Stage};
use verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The specification's examples, against their written answers.
    Examples,
    /// Each specialisation of the primitive's operations, with the samples of its parameters' roles.
    Primitive(Primitive),
    /// Gathers and reductions through each kind of list within each other kind.
    Nested,
    /// Seeded random stages.
    Random,
    /// Arguments that must be refused.
    Invalid,
}

impl Subject {
    pub fn all() -> impl Iterator<Item = Subject> {
        let primitives = Primitive::ALL.iter().copied().map(Subject::Primitive);
        primitives.chain([Subject::Examples, Subject::Nested, Subject::Random, Subject::Invalid])
    }

    fn families(self) -> Vec<Family> {
        match self {
            Subject::Examples => examples::families(),
            Subject::Primitive(primitive) => crossed::families(primitive),
            Subject::Nested => nested::families(),
            Subject::Random => random::families(),
            Subject::Invalid => invalid::families(),
        }
    }

    /// The stages that its cases run, for checks that need no device.
    pub fn stages(self) -> impl Iterator<Item = Stage> {
        let stage = |family: Family| (family.make)(0, &mut seeded(&family.name)).stage;
        self.families().into_iter().map(stage).filter(|stage| !stage.outputs.is_empty())
    }
}

/// Which cases to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// Runs about one stage in this many, since compiling them is most of a GPU's time.
    pub one_in: u64,
    /// Leaves out samples with more elements than this.
    pub largest: usize,
    /// Runs only the cases with this in their name. A `*` separates parts that must all be there.
    pub only: String,
}

impl Default for Selection {
    fn default() -> Selection {
        Selection { one_in: 1, largest: usize::MAX, only: String::new() }
    }
}

impl Selection {
    /// Narrows it by `GAWKY_SUITE_ONE_IN`, `GAWKY_SUITE_LARGEST` and `GAWKY_SUITE_ONLY`, where they are set.
    pub fn or_environment(self) -> Selection {
        fn variable<T: std::str::FromStr>(name: &str, unset: T) -> T {
            std::env::var(name).map_or(unset, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
        }
        Selection {
            one_in: variable("GAWKY_SUITE_ONE_IN", self.one_in),
            largest: variable("GAWKY_SUITE_LARGEST", self.largest),
            only: variable("GAWKY_SUITE_ONLY", self.only),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub passed: usize,
    /// Cases refused with good reason: they have a row past the device's limits.
    pub refused: usize,
    /// The first failure of each stage.
    pub failures: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} refused, {} failed", self.passed, self.refused, self.failures.len())?;
        self.failures.iter().try_for_each(|failure| write!(f, "\n\n{failure}"))
    }
}

/// Runs a subject's cases on a back end.
pub fn run(backend: &dyn Backend, subject: Subject, selection: &Selection) -> Report {
    let mut report = Report::default();
    for (place, family) in subject.families().iter().enumerate() {
        if place > 0 && seeded(&family.name).u64(..selection.one_in) > 0 {
            continue;
        }
        for (sample, (label, size)) in family.samples.iter().enumerate() {
            let name = format!("{}; {label}", family.name);
            if *size > selection.largest || !selection.only.split('*').all(|part| name.contains(part)) {
                continue;
            }
            let mut rng = seeded(&name);
            let case = (family.make)(sample, &mut rng);
            let verdict = catch_unwind(AssertUnwindSafe(|| verdict::judge(backend, &case, &mut rng)));
            match verdict.unwrap_or_else(|_| Verdict::Failed("panicked".into())) {
                Verdict::Passed => report.passed += 1,
                Verdict::Refused => report.refused += 1,
                Verdict::Failed(cause) => {
                    // A case that is asked for by name is being debugged.
                    let stage = if selection.only.is_empty() { String::new() } else { format!("\n{}", case.stage) };
                    report.failures.push(format!("{name}\n{cause}{stage}"));
                    break;
                }
            }
        }
    }
    report
}

/// Cases that differ only in their arguments, and so share their kernels.
struct Family {
    name: String,
    /// The name of each sample, and about how many elements it has.
    samples: Vec<(String, usize)>,
    make: Box<Make>,
}

type Make = dyn Fn(usize, &mut Rng) -> Case;

/// A stage to run. Without outputs, it stands for the concatenation of its inputs.
#[derive(Default)]
struct Case {
    stage: Stage,
    arguments: Arguments,
    /// One for each output.
    tolerances: Vec<Tolerance>,
    /// The outputs as an example writes them. Otherwise the interpreter gives them.
    written: Option<&'static str>,
    /// Whether it is to fail, in the way that the interpreter does.
    must_fail: bool,
}

/// A generator that depends only on the name, so that a case is the same however it is selected.
fn seeded(name: &str) -> Rng {
    name.bytes().fold(Rng::with_seed(0), |mut rng, byte| Rng::with_seed(rng.u64(..) ^ u64::from(byte)))
}
