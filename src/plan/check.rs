//! Errors that depend on data. They run with the plan, over their whole domain, whatever else is fused.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gawky_kernels::Fold;

use super::node::Op;
use super::{Domain, Node, Segments, read};
use crate::device::Device;
use crate::error::{Call, Error, Result};
use crate::types::Storage;

pub(crate) struct Check {
    pub call: Call,
    /// True where the check fails.
    pub failed: Node,
    /// Integers on the same domain, whose values at the first failure go into the message.
    pub details: Vec<Node>,
    /// The top of the user's array, where the path to a failure starts.
    pub rows: Domain,
    pub error: Box<dyn Fn(&Culprit) -> Error + Send + Sync>,
}

/// The lowest position at which a check fails.
pub(crate) struct Culprit {
    /// Where it is in the user's array, such as `[3, 0]`.
    pub path: String,
    pub details: Vec<i64>,
}

/// The checks that an array has yet to pass, in program order.
#[derive(Clone, Default)]
pub(crate) struct Checks(Vec<Arc<Pending>>);

struct Pending {
    order: u64,
    check: Check,
    /// Whether it fails anywhere. It lives as long as the check, so that a device keeps the answer.
    alarm: Node,
}

impl Checks {
    pub fn push(&mut self, check: Check) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let passes = check.failed.known().is_some_and(|failed| !failed.as_bool());
        if !passes && self.0.iter().all(|earlier| earlier.check.failed != check.failed) {
            let (order, alarm) = (
                NEXT.fetch_add(1, Relaxed),
                match check.failed.op() {
                    Op::Source(_) if *check.failed.domain() == Domain::unit() => check.failed.clone(),
                    _ => check.failed.total(Fold::Max),
                },
            );
            self.0.push(Arc::new(Pending { order, check, alarm }));
        }
    }

    pub fn merged<'a>(all: impl IntoIterator<Item = &'a Checks>) -> Checks {
        let mut checks: Vec<_> = all.into_iter().flat_map(|checks| checks.0.iter().cloned()).collect();
        checks.sort_by_key(|pending| pending.order);
        let mut seen = rustc_hash::FxHashSet::default();
        checks.retain(|pending| seen.insert(pending.alarm.key()));
        Checks(checks)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// For each check, whether it fails anywhere.
    pub(super) fn alarms(&self) -> Vec<Node> {
        self.0.iter().map(|pending| pending.alarm.clone()).collect()
    }

    /// Runs the checks one at a time, so that none is spoilt by what follows it.
    pub(super) fn first_failure(&self, device: &Device) -> Option<Error> {
        for (check, alarm) in self.alarms().into_iter().enumerate() {
            if read(device, &Checks::default(), &[alarm]).ok()?[0].get(0).as_bool() {
                return Some(self.describe(check, device));
            }
        }
        None
    }

    /// Finds where a check fails. Only a failure pays for this second plan.
    pub(super) fn describe(&self, check: usize, device: &Device) -> Error {
        let check = &self.0[check].check;
        check.culprit(device).map_or_else(|error| error, |culprit| (check.error)(&culprit)).blamed_on(check.call)
    }
}

impl Check {
    fn culprit(&self, device: &Device) -> Result<Culprit> {
        let domain = self.failed.domain();
        let (position, never) = (domain.position(), Node::constant(domain, i64::MAX));
        let first = self.failed.select(&position, &never).total(Fold::Min);
        let is_first = position.equal(&first.everywhere(domain));
        let path = self.path();
        let at_first = |node: &Node| is_first.select(&node.spread(domain).cast(Storage::I64), &never).total(Fold::Min);
        let found =
            read(device, &Checks::default(), &path.iter().chain(&self.details).map(at_first).collect::<Vec<_>>())?;
        let mut numbers: Vec<i64> = found.iter().map(|number| number.get(0).as_int() as i64).collect();
        let details = numbers.split_off(path.len());
        Ok(Culprit { path: format!("{numbers:?}"), details })
    }

    /// One coordinate for each axis. Filters belong to the axis that they thin out.
    fn path(&self) -> Vec<Node> {
        let mut path = Vec::new();
        let mut below = self.failed.domain();
        loop {
            let visible = below.lineage().find(|&domain| !domain.is_hidden() || *domain == self.rows).unwrap_or(below);
            let axis = visible.lineage().find(|&domain| !domain.is_filter() || *domain == self.rows).unwrap_or(visible);
            match axis.parent().filter(|_| *axis != self.rows) {
                Some(lists) => {
                    path.insert(0, Segments::new(lists, visible).local());
                    below = lists;
                }
                None => {
                    path.insert(0, visible.position());
                    return path;
                }
            }
        }
    }
}
