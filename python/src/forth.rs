//! The Forth machine.

use gawky::forth::{self, Options, RunError};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arguments::given;
use crate::buffers::Lent;
use crate::call::unknown;

crate::exports! {
    class Machine;
}

#[pyclass(module = "gawky._native")]
struct Machine(forth::Machine);

/// The name and the message of a fault. Whether it is raised is for the caller to say.
type Fault = Option<(&'static str, String)>;

fn fault(outcome: Result<(), RunError>) -> Fault {
    outcome.err().map(|error| (error.fault().name(), error.to_string()))
}

#[pymethods]
impl Machine {
    #[new]
    fn new(source: &str, bits: u32, stack_size: usize, depth: usize, instructions: Option<u64>) -> PyResult<Machine> {
        let options = if bits == 32 { Options::bits32() } else { Options::bits64() };
        let options = given(options.stack_size(stack_size).recursion_depth(depth), instructions, Options::instructions);
        forth::Machine::with_options(source, options)
            .map(Machine)
            .map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn set_input(&mut self, name: &str, bytes: &Bound<PyAny>) -> PyResult<Fault> {
        Ok(fault(self.0.set_input(name, Lent::of(bytes)?)))
    }

    fn advance(&mut self, py: Python, how: &str) -> PyResult<Fault> {
        let advance = match how {
            "restart" => forth::Machine::restart,
            "resume" => forth::Machine::resume,
            "step" => forth::Machine::step,
            _ => return unknown(how),
        };
        Ok(fault(py.detach(|| advance(&mut self.0))))
    }

    fn call(&mut self, py: Python, word: &str) -> Fault {
        fault(py.detach(|| self.0.call(word)))
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn is_done(&self) -> bool {
        self.0.is_done()
    }

    fn stack(&self) -> Vec<i64> {
        self.0.stack().into()
    }

    fn push(&mut self, number: i64) -> Fault {
        fault(self.0.push(number))
    }

    fn pop(&mut self) -> Option<i64> {
        self.0.pop()
    }

    /// Of the inputs, the outputs, the variables and the words.
    fn names(&self) -> [Vec<&str>; 4] {
        let machine = &self.0;
        [
            machine.input_names().collect(),
            machine.output_names().collect(),
            machine.variable_names().collect(),
            machine.word_names().collect(),
        ]
    }

    fn variable(&self, name: &str) -> Option<i64> {
        self.0.variable(name)
    }

    fn input_position(&self, name: &str) -> Option<usize> {
        self.0.input_position(name)
    }

    /// A copy of its bytes, and its dtype.
    fn output<'py>(&self, py: Python<'py>, name: &str) -> Option<(Bound<'py, PyByteArray>, String)> {
        self.0.output(name).map(|output| (PyByteArray::new(py, output.as_bytes()), output.dtype().to_string()))
    }

    fn string(&self, number: usize) -> Option<&str> {
        self.0.string(number)
    }

    /// What it has printed after this many bytes.
    fn printed(&self, skipped: usize) -> &str {
        self.0.printed().get(skipped..).unwrap_or_default()
    }
}
