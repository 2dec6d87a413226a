//! Errors that depend on data. They run with the plan, over their whole domain, whatever else is fused.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gawky_kernels::Fold;

use super::node::Op;
use super::{Domain, Node};
use crate::error::{Call, Error};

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
    flag: Node,
}

impl Checks {
    pub fn push(&mut self, check: Check) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let passes = check.failed.known().is_some_and(|failed| !failed.as_bool());
        if !passes && self.0.iter().all(|earlier| earlier.check.failed != check.failed) {
            let (order, flag) = (
                NEXT.fetch_add(1, Relaxed),
                match check.failed.op() {
                    Op::Source(_) if *check.failed.domain() == Domain::unit() => check.failed.clone(),
                    _ => check.failed.total(Fold::Max),
                },
            );
            self.0.push(Arc::new(Pending { order, check, flag }));
        }
    }

    pub fn merged<'a>(all: impl IntoIterator<Item = &'a Checks>) -> Checks {
        let mut checks: Vec<_> = all.into_iter().flat_map(|checks| checks.0.iter().cloned()).collect();
        checks.sort_by_key(|pending| pending.order);
        let mut seen = rustc_hash::FxHashSet::default();
        checks.retain(|pending| seen.insert(pending.flag.key()));
        Checks(checks)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// For each check, whether it fails anywhere.
    pub(in crate::plan) fn flags(&self) -> Vec<Node> {
        self.0.iter().map(|pending| pending.flag.clone()).collect()
    }

    pub(in crate::plan) fn get(&self, number: usize) -> &Check {
        &self.0[number].check
    }
}
