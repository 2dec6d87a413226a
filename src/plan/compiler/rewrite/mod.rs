//! Rewrites of a stage that keep its outputs and lessen its work.
//!
//! Identities that need no estimate, such as `gather(x, iota) = x`, are applied as nodes are recorded.

mod filters;
mod hoist;
mod rebuild;
mod selected;
mod sink;
mod sizes;

use gawky_kernels::Stage;

pub(in crate::plan) use rebuild::pruned;

pub(in crate::plan) fn optimised(stage: &Stage) -> Stage {
    let passes = [hoist::hoist_maps, sink::sink_gathers, filters::predicate_reductions];
    passes.iter().fold(pruned(stage), |stage, pass| pruned(&pass(&stage)))
}
