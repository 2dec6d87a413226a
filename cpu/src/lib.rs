//! gawky's CPU back end: morsels of rows on rayon, and maps fused over tiles that stay in the first-level cache.
//!
//! Each module uses only those above it here. `docs/cpu.md` defines the terms.
//!
//! | module | holds |
//! |---|---|
//! | `processor` | the instruction set, portable vectors, and threads |
//! | `memory` | pooled blocks, the memory budget, and prefetching |
//! | `lists` | the starts of lists, and spans of them |
//! | `primitives` | the loops over data |
//! | `graph` | a stage as nodes, and their schedule |
//! | `tuples` | combinations, with one list in each SIMD lane |
//! | `jit` | runs of cheap maps, compiled into loops |
//! | `lower` | a graph as a program of passes |
//! | `run` | cutting the rows, and executing a program on them |
//!
//! This crate is internal to gawky and promises no stable interface.

#[macro_use]
mod dtypes;

mod graph;
mod jit;
mod lists;
mod lower;
mod memory;
mod primitives;
mod processor;
mod run;
mod tuples;

use std::sync::{Arc, PoisonError, RwLock};

use gawky_kernels::{Arguments, Backend, BackendKind, Buffer, Counters, DType, DeviceInfo, Kernel, Result, Stage};
use rustc_hash::FxHashMap;

use crate::lower::Program;
pub use crate::memory::{Block, MemoryBudget, prefer_huge_pages};
use crate::primitives::concatenate::concatenate;
pub use crate::processor::{InstructionSet, StorePolicy, Workers};
use crate::processor::{Processor, Simd};
use crate::run::{Executor, MORSEL};

/// The cache is emptied at this size, so that a program that makes up stages for ever stays bounded.
const MAX_PROGRAMS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct CpuOptions {
    /// By default, rayon's global pool.
    pub threads: Option<usize>,
    /// The elements in a morsel. Tests shrink it, so that tiny inputs cross every boundary.
    pub morsel: Option<usize>,
    /// The widest instructions to use. By default, the widest that the processor has.
    pub instruction_set: Option<InstructionSet>,
    /// How stages write long results. By default, in the fastest way. Tests take both, on any processor.
    pub stores: Option<StorePolicy>,
}

/// The back end that computes in host memory. Its results do not depend on the number of threads.
pub struct Cpu {
    info: DeviceInfo,
    counters: Counters,
    executor: Executor,
    programs: RwLock<FxHashMap<Stage, Arc<Program>>>,
}

impl Cpu {
    /// Fails if the threads cannot be started.
    pub fn new(options: CpuOptions) -> Result<Cpu> {
        let simd = Simd::detect(options.instruction_set);
        let info = DeviceInfo {
            kind: BackendKind::Cpu,
            index: 0,
            name: format!("{} processor", std::env::consts::ARCH),
            driver: simd.name().into(),
            software: false,
            float64: true,
            memory_budget: None,
            largest_binding: None,
        };
        Ok(Cpu {
            info,
            counters: Counters::default(),
            executor: Executor {
                simd,
                stores: options.stores.unwrap_or_else(StorePolicy::fastest),
                workers: Workers::new(options.threads)?,
                morsel: options.morsel.unwrap_or(MORSEL).clamp(1, 1 << 24),
            },
            programs: RwLock::default(),
        })
    }

    fn lower(&self, stage: &Stage) -> Result<Program> {
        Program::lower(stage, Processor { simd: self.executor.simd, stores: self.executor.stores })
    }

    fn program(&self, stage: &Stage) -> Result<Arc<Program>> {
        if let Some(program) = self.programs.read().unwrap_or_else(PoisonError::into_inner).get(stage) {
            return Ok(program.clone());
        }
        let program = Arc::new(self.lower(stage)?);
        self.counters.compilations.add(1);
        let mut programs = self.programs.write().unwrap_or_else(PoisonError::into_inner);
        if programs.len() >= MAX_PROGRAMS {
            programs.clear();
        }
        programs.insert(stage.clone(), program.clone());
        Ok(program)
    }
}

impl Backend for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn counters(&self) -> &Counters {
        &self.counters
    }

    fn run(&self, stage: &Stage, arguments: &Arguments) -> Result<Vec<Buffer>> {
        self.counters.launches.add(1);
        stage.validate()?;
        arguments.validate(stage)?;
        let merged = run::dedup::merged(&self.executor.workers, stage, arguments)?;
        let stage = merged.as_ref().unwrap_or(stage);
        run::run(&self.executor, &self.counters, stage, &*self.program(stage)?, arguments)
    }

    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>> {
        Ok(self.lower(stage)?.describe())
    }

    fn concatenate(&self, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
        let parts = parts.iter().map(|part| Ok(&part.host()?.bytes()[..])).collect::<Result<Vec<_>>>()?;
        Ok(concatenate(&self.executor.workers, &parts)?.into_buffer(dtype).into())
    }
}
