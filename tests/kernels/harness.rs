//! Turns a list of back ends into tests.

use std::io::Write;

use gawky_kernel_suite::{self as suite, Selection, Subject, accuracy};
use gawky_kernels::{Backend, BackendKind, DType, Failure, Result};

/// Arguments for each function in an accuracy test.
const ARGUMENTS: usize = 50_000;

/// A software driver spends its time compiling, so it runs a sample of the stages unless `GAWKY_SUITE_ONE_IN` says otherwise.
const SOFTWARE_ONE_IN: u64 = 6;

macro_rules! back_ends {
    ($($(#[$condition:meta])* $name:ident: $kind:ident, $selection:expr, $open:expr;)*) => {$(
        $(#[$condition])*
        mod $name {
            use gawky_kernels::spec::Primitive::*;
            use gawky_kernel_suite::Subject::*;

            use super::*;

            fn listed() -> harness::Listed {
                let backend = $open.map(|backend| Box::new(backend) as _);
                let kind = gawky_kernels::BackendKind::$kind;
                harness::Listed { name: stringify!($name), kind, selection: $selection, backend }
            }

            harness::back_ends! { @tests
                examples: passes(Examples),
                map: passes(Primitive(Map)),
                scan: passes(Primitive(Scan)),
                expand: passes(Primitive(Expand)),
                compact: passes(Primitive(Compact)),
                reduce: passes(Primitive(Reduce)),
                argsort: passes(Primitive(Argsort)),
                scatter: passes(Primitive(Scatter)),
                concatenate: passes(Primitive(Concatenate)),
                nested: passes(Nested),
                random: passes(Random),
                invalid: passes(Invalid),
                float32_accuracy: is_accurate(gawky_kernels::DType::F32),
                float64_accuracy: is_accurate(gawky_kernels::DType::F64),
            }
        }
    )*};
    (@tests $($test:ident: $claim:ident($subject:expr),)*) => {$(
        #[test]
        fn $test() {
            listed().$claim($subject);
        }
    )*};
}

pub(crate) use back_ends;

pub struct Listed {
    pub name: &'static str,
    pub kind: BackendKind,
    pub selection: Selection,
    pub backend: Result<Box<dyn Backend>>,
}

impl Listed {
    pub fn passes(&self, subject: Subject) {
        let Some(backend) = self.present() else { return };
        let selection = self.selection_for(backend);
        let report = suite::run(backend, subject, &selection);
        assert!(report.failures.is_empty(), "on {}: {report}", backend.info().name);
        let is_narrowed = selection.largest != self.selection.largest || !selection.only.is_empty();
        assert!(report.passed + report.refused > 0 || is_narrowed, "no case ran");
        println!("{} {subject:?}: {report}", self.name);
    }

    pub fn is_accurate(&self, dtype: DType) {
        let Some(backend) = self.present() else { return };
        let selection = self.selection_for(backend);
        let functions = accuracy::measure(backend, dtype, ARGUMENTS.min(selection.largest), selection.one_in);
        let functions = functions.expect("the functions run");
        for function in &functions {
            println!("{} {dtype} {}: {} ULP at {:?}", self.name, function.name, function.ulps, function.at);
        }
        let loose: Vec<_> = functions.iter().filter(|function| function.ulps > function.allowed.into()).collect();
        assert!(loose.is_empty(), "{loose:#?}");
    }

    fn selection_for(&self, backend: &dyn Backend) -> Selection {
        let own = self.selection.one_in;
        let one_in = if backend.info().software { (2 * own).max(SOFTWARE_ONE_IN) } else { own };
        Selection { one_in, ..self.selection.clone() }.or_environment()
    }

    fn present(&self) -> Option<&dyn Backend> {
        self.backend.as_deref().inspect_err(|cause| absent(self.name, self.kind.name(), cause)).ok()
    }
}

/// Skips a device that does not open, unless `GAWKY_REQUIRE` names its kind.
pub fn absent(name: &str, kind: &str, cause: &Failure) {
    let required = std::env::var("GAWKY_REQUIRE").unwrap_or_default();
    assert!(!required.split(',').any(|required| required == kind), "{name} is required: {cause}");
    skip(name, &cause.to_string());
}

/// Writes past the test runner's capture, so that a skip is always seen.
pub fn skip(name: &str, cause: &str) {
    writeln!(std::io::stderr(), "skipped on {name}: {cause}").expect("stderr is open");
}
