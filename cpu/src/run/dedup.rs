//! Deduplicates offsets: those of two columns of one table are often equal. On one domain, their items
//! meet without a gather.

use gawky_kernels::{Arguments, Domain, DomainId, Op, Result, Stage};
use rustc_hash::FxHashMap;

use crate::processor::Workers;

/// Only offsets that end in so many equal bytes are compared whole.
const TAIL: usize = 256;

const BYTES_IN_JOB: usize = 1 << 20;

/// The stage with the first of each set of equal domains in place of the others, if there are any. Both are valid.
pub fn merged(workers: &Workers, stage: &Stage, arguments: &Arguments) -> Result<Option<Stage>> {
    let (mut firsts, mut seen) = (Vec::from_iter(stage.domain_ids()), FxHashMap::default());
    for domain in stage.domain_ids() {
        let Domain::Stored { parent, offsets } = stage[domain] else { continue };
        let buffer = arguments.inputs[offsets.index()].host()?;
        let bytes = &buffer.bytes()[..];
        let key = (firsts[parent.index()], buffer.dtype(), bytes.len(), &bytes[bytes.len().saturating_sub(TAIL)..]);
        let (first, its_bytes) = *seen.entry(key).or_insert((domain, bytes));
        if first != domain && are_equal(workers, its_bytes, bytes) {
            firsts[domain.index()] = first;
        }
    }
    Ok((!stage.domain_ids().eq(firsts.iter().copied())).then(|| replaced(stage.clone(), &firsts)))
}

fn are_equal(workers: &Workers, a: &[u8], b: &[u8]) -> bool {
    let parts = || a.chunks(BYTES_IN_JOB).zip(b.chunks(BYTES_IN_JOB)).collect();
    std::ptr::eq(a, b) || !workers.map(parts(), &|(a, b): (&[u8], &[u8])| a == b).contains(&false)
}

fn replaced(mut stage: Stage, firsts: &[DomainId]) -> Stage {
    let replace = |domain: &mut DomainId| *domain = firsts[domain.index()];
    for domain in &mut stage.domains {
        match domain {
            Domain::Rows => {}
            Domain::Stored { parent, .. }
            | Domain::Regular { parent, .. }
            | Domain::Expand { parent, .. }
            | Domain::Choose { parent, .. }
            | Domain::Filter { parent, .. } => replace(parent),
        }
    }
    for value in &mut stage.values {
        replace(&mut value.domain);
        if let Op::Count(domain) | Op::Pick { within: domain, .. } = &mut value.op {
            replace(domain);
        }
    }
    stage
}
