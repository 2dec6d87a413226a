//! The `Array` handle: recording operations on it, and evaluating it.

mod broadcast;
mod columns;
mod display;
mod element;
mod evaluate;
mod operand;
mod record;
mod scalar;

use std::sync::{Arc, Mutex, PoisonError};

pub use element::Element;
pub(crate) use element::stored;
pub use evaluate::eval;
pub use operand::Operand;
pub(crate) use operand::Plain;
pub(crate) use record::Shaped;

use crate::device::Device;
use crate::error::{Error, Result};
use crate::plan::Checks;

/// A nested, variable-length array; also a scalar or a single record.
///
/// Operations only record what to do, and return another `Array`. The work runs, fused, when a result is asked for.
/// An operation that fails gives an array that carries the error to whatever is computed from it, so only evaluation
/// and I/O return `Result`.
///
/// It is immutable, cheap to clone, and shared freely between threads.
#[must_use]
#[derive(Clone)]
pub struct Array(Arc<Mutex<Result<State>>>);

/// Evaluation replaces the state with an equal one that is stored, and so drops the plan.
#[derive(Clone)]
struct State {
    value: Shaped,
    device: Device,
    checks: Checks,
}

impl Array {
    fn new(state: Result<State>) -> Array {
        Array(Arc::new(Mutex::new(state)))
    }

    fn state(&self) -> Result<State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn replace_state(&self, state: State) {
        let _plan = std::mem::replace(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), Ok(state));
    }

    /// An array on the CPU that has no checks to pass.
    pub(crate) fn of(value: impl Into<Shaped>) -> Array {
        Array::on(Device::cpu(), value)
    }

    pub(crate) fn on(device: Device, value: impl Into<Shaped>) -> Array {
        Array::new(Ok(State { value: value.into(), device, checks: Checks::default() }))
    }

    pub(crate) fn failed(error: Error) -> Array {
        Array::new(Err(error))
    }

    /// Its layout, for questions about its type. Its values are only valid once its checks have passed.
    pub(crate) fn shaped(&self) -> Result<Shaped> {
        Ok(self.state()?.value)
    }

    /// Gives the error that is already known, if any. It runs nothing, so it misses errors that depend on data.
    pub fn check(&self) -> Result<()> {
        self.state().map(drop)
    }

    /// The device that it is stored or will be computed on.
    pub fn device(&self) -> Result<Device> {
        Ok(self.state()?.device)
    }

    /// Whether it is one item, such as a total or a single record, and not an array of them.
    pub fn is_scalar(&self) -> Result<bool> {
        Ok(self.state()?.value.scalar)
    }

    /// The number of axes above any record or string, and 0 for a scalar. `None` if a union's members differ in it.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json(r#"[[{"hits": [1]}], []]"#)?.ndim()?, Some(2));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn ndim(&self) -> Result<Option<usize>> {
        let Shaped { layout, scalar } = self.shaped()?;
        Ok(if scalar { Some(0) } else { layout.list_depth() })
    }
}

impl From<&Array> for Array {
    fn from(array: &Array) -> Array {
        array.clone()
    }
}
