//! Stored buffers that remember what they were computed from, so that a long chain is differentiated a part at a time.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::plan::graph::node::Op;
use crate::plan::{Node, Source, Wanted};
use crate::types::Storage;

/// Kept apart from the plan, which therefore stays short, and only while a trace may ask.
fn origins() -> MutexGuard<'static, FxHashMap<Source, Node>> {
    static ORIGINS: LazyLock<Mutex<FxHashMap<Source, Node>>> = LazyLock::new(Mutex::default);
    ORIGINS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets derivatives pass from a new source, which no node reads yet, to what it stores.
pub(crate) fn checkpoint(wanted: &Wanted, source: &Source) {
    if let (Wanted::Elements(node), None) = (wanted, wanted.source())
        && node.storage() != Storage::Bool
        && node.latest_trace() > 0
    {
        source.set_latest_trace(node.latest_trace());
        origins().insert(source.clone(), node.clone());
    }
}

/// The node whose elements this one reads back.
pub(super) fn origin(node: &Node) -> Option<Node> {
    if let Op::Source(source) = node.op() { origins().get(source).cloned() } else { None }
}

pub(super) fn forget_before(trace: u64) {
    origins().retain(|_, origin| origin.latest_trace() >= trace);
}
