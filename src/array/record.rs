//! How an operation is recorded: errors, checks and devices pass from operands to results.

use std::sync::LazyLock;

use super::columns::{require_own_lists, unless_unreadable};
use super::{Array, State};
use crate::device::Device;
use crate::error::{Call, Error, ErrorKind, Result, fail};
use crate::layout::{Context, Kind, Layout};
use crate::plan::{Checks, Domain, Node};

/// An operand with a longer chain of nodes, or more checks, is evaluated first. That keeps a long loop's cost linear.
const MAX_PLAN_DEPTH: u32 = 500;

/// `GAWKY_EAGER=1` evaluates after each operation, so that an error surfaces on the line that causes it.
static EAGER: LazyLock<bool> = LazyLock::new(|| std::env::var_os("GAWKY_EAGER").is_some_and(|value| value == "1"));

/// A layout as an array, or as a scalar: the one item of a layout on [`Domain::unit`].
#[derive(Clone)]
pub(crate) struct Shaped {
    pub layout: Layout,
    pub scalar: bool,
}

impl Shaped {
    pub fn scalar(layout: Layout) -> Shaped {
        debug_assert!(*layout.domain() == Domain::unit(), "a scalar on another domain");
        Shaped { layout, scalar: true }
    }

    /// The layout of what must be an array.
    pub fn array(&self) -> Result<&Layout> {
        if self.scalar {
            fail!(Type, "needs an array, not one {}", self.layout.item_type());
        }
        Ok(&self.layout)
    }

    /// The type, as far as it is known without running anything.
    fn description(&self) -> String {
        let item = self.layout.item_type().to_string();
        let item = if item.len() > 200 { item.chars().take(200).chain("...".chars()).collect() } else { item };
        match self.layout.domain().known_length() {
            _ if self.scalar => item,
            Some(length) => format!("{length} * {item}"),
            None => format!("? * {item}"),
        }
    }
}

impl From<Layout> for Shaped {
    fn from(layout: Layout) -> Shaped {
        Shaped { layout, scalar: false }
    }
}

impl Array {
    /// Records an operation on one array. A scalar is refused.
    #[track_caller]
    pub(crate) fn record<T: Into<Shaped>>(
        &self,
        operation: &'static str,
        body: impl FnOnce(&Context, &Layout) -> Result<T>,
    ) -> Array {
        Array::record_all(operation, &[self], |cx, operands| body(cx, operands[0].array()?))
    }

    /// Records an operation that changes each item by itself, so that a scalar gives a scalar.
    #[track_caller]
    pub(crate) fn record_items(
        &self,
        operation: &'static str,
        body: impl FnOnce(&Context, &Layout) -> Result<Layout>,
    ) -> Array {
        Array::record_all(operation, &[self], |cx, operands| {
            Ok(Shaped { layout: body(cx, &operands[0].layout)?, scalar: operands[0].scalar })
        })
    }

    /// Records an operation on any number of arrays and scalars.
    #[track_caller]
    pub(crate) fn record_all<T: Into<Shaped>>(
        operation: &'static str,
        operands: &[&Array],
        body: impl FnOnce(&Context, &[Shaped]) -> Result<T>,
    ) -> Array {
        let results = Array::record_many(operation, operands, |cx, operands| Ok(vec![body(cx, operands)?.into()]));
        results.map_or_else(Array::failed, |mut results| results.remove(0))
    }

    /// Records an operation with several results.
    #[track_caller]
    pub(crate) fn record_many(
        operation: &'static str,
        operands: &[&Array],
        body: impl FnOnce(&Context, &[Shaped]) -> Result<Vec<Shaped>>,
    ) -> Result<Vec<Array>> {
        Call::here(operation).enter(|call| {
            let (cx, values) = begin(call, operands)?;
            call.blame(values.iter().try_for_each(|operand| require_own_lists(&cx, &operand.layout)))?;
            let results = body(&cx, &values).map_err(|error| described(error, &values));
            let results = call.blame(unless_unreadable(&values, results))?;
            call.blame(results.iter().try_for_each(|result| result.layout.check_bulk()))?;
            finish(cx, results)
        })
    }

    /// Builds an operation from other public ones. Their errors and checks name this call.
    #[track_caller]
    pub(crate) fn compose(operation: &'static str, operands: &[&Array], body: impl FnOnce() -> Result<Array>) -> Array {
        let call = Call::here(operation);
        let inherited = operands.iter().try_for_each(|operand| operand.check());
        let result = inherited.and_then(|()| call.enter(|call| body().map_err(|error| error.during(call))));
        result.unwrap_or_else(Array::failed)
    }
}

impl State {
    pub(super) fn is_too_deep(&self) -> bool {
        self.value.layout.plan_depth().max(self.checks.len() as u32) > MAX_PLAN_DEPTH
    }

    /// Whether it sums up data that the user has let go of, and meets a summary of other data. Fusing those gains
    /// nothing, and a running total over files or chunks would hold every one of them until it was read.
    fn hoards_among(&self, operands: &[State]) -> bool {
        let Some(own) = self.grid().filter(|own| own.summarises_abandoned_source()) else { return false };
        operands.iter().filter_map(State::grid).any(|other| other.known().is_none() && !other.has_anchor_of(own))
    }

    /// Its numbers, if it is one number or a regular grid of them, as totals and histograms are.
    fn grid(&self) -> Option<&Node> {
        let mut layout = &self.value.layout;
        loop {
            layout = match layout.kind() {
                Kind::Leaf(leaf) => return Some(leaf.values()),
                Kind::List(list) if list.size().is_some() => list.raw_content(),
                Kind::Option(option) => option.raw_content(),
                _ => return None,
            };
        }
    }
}

fn begin(call: Call, operands: &[&Array]) -> Result<(Context, Vec<Shaped>)> {
    let mut states = operands.iter().map(|operand| operand.state()).collect::<Result<Vec<_>>>()?;
    let is_due: Vec<bool> = states.iter().map(|state| state.is_too_deep() || state.hoards_among(&states)).collect();
    for ((state, operand), _) in states.iter_mut().zip(operands).zip(is_due).filter(|(_, is_due)| *is_due) {
        *state = operand.computed()?;
    }
    let device = Device::meeting(states.iter().map(|state| &state.device));
    let checks = Checks::merged(states.iter().map(|state| &state.checks));
    let rows = states
        .iter()
        .find(|state| !state.value.scalar)
        .map_or(Domain::unit(), |state| state.value.layout.domain().clone());
    let cx = Context::new(call, device, rows, checks);
    Ok((cx, states.into_iter().map(|state| state.value).collect()))
}

fn described(error: Error, operands: &[Shaped]) -> Error {
    let is_about_operands = error.operation().is_none() && error.kind() != ErrorKind::Field;
    operands
        .iter()
        .take(3)
        .filter(|_| is_about_operands)
        .fold(error, |error, operand| error.note("array", operand.description()))
}

fn finish(cx: Context, results: Vec<Shaped>) -> Result<Vec<Array>> {
    let (device, checks) = cx.finish();
    let array = |value| Array::new(Ok(State { value, device: device.clone(), checks: checks.clone() }));
    let arrays: Vec<Array> = results.into_iter().map(array).collect();
    if *EAGER {
        arrays.iter().try_for_each(|array| array.computed().map(drop))?;
    }
    Ok(arrays)
}
