//! Corrections, luminosity masks and random numbers.

use std::path::PathBuf;

use gawky::{Array, Operand};
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::array::Handle;
use crate::call::{record, run, unknown};
use crate::operations::named;

crate::exports! {
    class Correction;
    class LumiMask;
    fn corrections, read_text, draw;
}

/// The text of a file, which may be gzipped. Python keeps it, to pickle what was parsed from it.
#[pyfunction]
fn read_text(py: Python, path: PathBuf) -> PyResult<String> {
    run(py, || gawky::read_text(path))
}

/// The plain corrections of a text, and the compound ones.
#[pyfunction]
fn corrections(py: Python, text: &str) -> PyResult<[Vec<Correction>; 2]> {
    let set = run(py, || gawky::CorrectionSet::from_json(text))?;
    Ok([set.corrections(), set.compounds()].map(|all| all.iter().cloned().map(Correction).collect()))
}

#[pyclass(frozen, module = "gawky._native")]
struct Correction(gawky::Correction);

#[pymethods]
impl Correction {
    /// Its name and description, and the name, type and description of each input.
    fn about(&self) -> (&str, &str, Vec<(&str, String, &str)>) {
        let inputs = self.0.inputs().iter().map(|input| (&*input.name, input.kind.to_string(), &*input.description));
        (self.0.name(), self.0.description(), inputs.collect())
    }

    fn evaluate(&self, py: Python, inputs: Arg<Vec<Operand>>) -> PyResult<Handle> {
        record(py, || Ok(self.0.evaluate(inputs.0)))
    }
}

#[pyclass(frozen, module = "gawky._native")]
struct LumiMask(gawky::LumiMask);

#[pymethods]
impl LumiMask {
    #[new]
    fn new(py: Python, text: &str) -> PyResult<LumiMask> {
        run(py, || gawky::LumiMask::from_json(text).map(LumiMask))
    }

    fn contains(&self, py: Python, runs: Arg<Operand>, blocks: Arg<Operand>) -> PyResult<Handle> {
        record(py, || Ok(self.0.contains(runs.0, blocks.0)))
    }
}

#[pyfunction]
fn draw(py: Python, name: &str, seed: u64, keys: Arg<Vec<Operand>>, like: Handle) -> PyResult<Handle> {
    use gawky::Random;
    let draw: fn(&Random, Array) -> Array = named!(name, Random: normal poisson uniform);
    record(py, || Ok(draw(&keys.0.into_iter().fold(Random::new(seed), |random, key| random.key(key)), like.0)))
}
