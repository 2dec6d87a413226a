//! Compiles a graph into a schedule: rounds of stages, which any back end can run.
//!
//! `cache` is the way in. On a miss, `schedule` decides what is stored and when, `lower` writes each stage, and
//! `rewrite` lessens its work.

pub(super) mod cache;
pub(super) mod cost;
pub(super) mod lower;
mod rewrite;
pub(super) mod schedule;
pub(super) mod unmask;
