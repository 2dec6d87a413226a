//! What an operation may do besides building layouts: make checks, and, rarely, look at data.

use std::cell::RefCell;

use crate::device::Device;
use crate::error::{Call, Error, Result};
use crate::plan::{self, Check, Checks, Culprit, Domain, HostBuffer, Node, Wanted};

/// One call of an operation, while it records.
pub(crate) struct Context {
    call: Call,
    device: Device,
    rows: Domain,
    checks: RefCell<Checks>,
}

impl Context {
    pub fn new(call: Call, device: Device, rows: Domain, inherited: Checks) -> Context {
        Context { call, device, rows, checks: RefCell::new(inherited) }
    }

    /// Makes evaluation fail unless `holds` is true everywhere on its domain. `error` is told the first place where
    /// it is not, and the values there of `details`: integers on that domain or above it.
    ///
    /// The rest of the plan still runs, so counts that depend on the check must be made harmless where it fails.
    pub fn require(
        &self,
        holds: &Node,
        details: &[&Node],
        error: impl Fn(&Culprit) -> Error + Send + Sync + 'static,
    ) -> Result<()> {
        let known = |node: &&Node| node.known().map(|value| value.as_int() as i64);
        if let (Some(0), Some(1..), None) = (known(&holds), holds.domain().known_length(), holds.domain().parent())
            && let Some(details) = details.iter().map(known).collect()
        {
            return Err(error(&Culprit { path: "[0]".into(), details }));
        }
        let details = details.iter().copied().cloned().collect();
        let check =
            Check { call: self.call, failed: holds.not(), details, rows: self.rows.clone(), error: Box::new(error) };
        self.checks.borrow_mut().push(check);
        Ok(())
    }

    /// Evaluates nodes now, and the checks so far. It is only for results whose *type* depends on data.
    pub fn read(&self, nodes: &[Node]) -> Result<Vec<HostBuffer>> {
        let buffers = plan::read(&self.device, &self.checks.borrow(), nodes)?;
        self.checks.take();
        Ok(buffers)
    }

    /// The value of an integer or boolean on [`Domain::unit`]: see [`Context::read`].
    pub fn read_integer(&self, scalar: &Node) -> Result<i64> {
        let value =
            scalar.known().map_or_else(|| self.read(std::slice::from_ref(scalar)).map(|read| read[0].get(0)), Ok)?;
        Ok(value.as_int() as i64)
    }

    /// Evaluates a node now, and the checks so far, and leaves it on the device. It is for a costly node that is both
    /// [read](Context::read) from and used afterwards.
    pub fn stored(&self, node: &Node) -> Result<Node> {
        let wanted = [Wanted::Elements(node.clone()), Wanted::Length(node.domain().clone())];
        let sources = plan::evaluate(&self.device, &self.checks.borrow(), &wanted, false)?;
        self.checks.take();
        let rows = Domain::rows(sources[1].known_length().expect("lengths are on the host"));
        Ok(Node::source(&rows, &sources[0]).take(&node.domain().position()))
    }

    /// Reads nodes for work that only the host can do. On a GPU this counts as a fallback.
    pub fn read_for_fallback(&self, nodes: &[Node]) -> Result<Vec<HostBuffer>> {
        self.device.count_fallback();
        self.read(nodes)
    }

    pub fn finish(self) -> (Device, Checks) {
        (self.device, self.checks.into_inner())
    }
}
