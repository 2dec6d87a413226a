//! gawky's CPU back end: morsels of rows on rayon, and maps fused over tiles that stay in the first-level cache.
//!
//! `lower` turns a stage into a program, `run` cuts the rows and executes it, `kernels` holds the loops, and
//! `native` writes more of them at run time.
//!
//! This crate is internal to gawky and promises no stable interface.

mod kernels;
mod long_writes;
mod lower;
mod memory;
mod native;
mod processor;
mod room;
mod run;
mod simd;
mod twins;
mod workers;

use std::sync::{Arc, PoisonError, RwLock};

use gawky_kernels::{Arguments, Backend, BackendKind, Buffer, Counters, DType, DeviceInfo, Kernel, Result, Stage};
use rustc_hash::FxHashMap;

pub use crate::long_writes::LongWrites;
use crate::lower::Program;
pub use crate::memory::prefer_huge_pages;
use crate::processor::Processor;
pub use crate::room::Room;
pub use crate::simd::InstructionSet;
use crate::simd::Simd;
pub use crate::workers::Workers;

/// A morsel's columns fit the second-level cache, and its fixed costs are a few percent of the cheapest stage.
const MORSEL: usize = 1 << 14;

/// The cache is emptied at this size, so that a program that makes up stages for ever stays bounded.
const MOST_PROGRAMS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct CpuOptions {
    /// By default, rayon's global pool.
    pub threads: Option<usize>,
    /// The elements in a morsel. Tests shrink it, so that tiny inputs cross every boundary.
    pub morsel: Option<usize>,
    /// The widest instructions to use. By default, the widest that the processor has.
    pub instruction_set: Option<InstructionSet>,
    /// How stages write long results. By default, in the quickest way. Tests take both, on any processor.
    pub long_writes: Option<LongWrites>,
}

/// The back end that computes in host memory. Its results do not depend on the number of threads.
pub struct Cpu {
    info: DeviceInfo,
    counters: Counters,
    simd: Simd,
    long_writes: LongWrites,
    workers: Workers,
    morsel: usize,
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
            simd,
            long_writes: options.long_writes.unwrap_or_else(LongWrites::quickest),
            workers: Workers::new(options.threads)?,
            morsel: options.morsel.unwrap_or(MORSEL).clamp(1, 1 << 24),
            programs: RwLock::default(),
        })
    }

    fn lower(&self, stage: &Stage) -> Result<Program> {
        Program::lower(stage, Processor { simd: self.simd, long_writes: self.long_writes })
    }

    fn program(&self, stage: &Stage) -> Result<Arc<Program>> {
        if let Some(program) = self.programs.read().unwrap_or_else(PoisonError::into_inner).get(stage) {
            return Ok(program.clone());
        }
        let program = Arc::new(self.lower(stage)?);
        self.counters.compilations.add(1);
        let mut programs = self.programs.write().unwrap_or_else(PoisonError::into_inner);
        if programs.len() >= MOST_PROGRAMS {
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
        let merged = twins::merged(&self.workers, stage, arguments)?;
        let stage = merged.as_ref().unwrap_or(stage);
        run::run(self, stage, &*self.program(stage)?, arguments)
    }

    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>> {
        Ok(self.lower(stage)?.describe())
    }

    fn concatenate(&self, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
        let parts = parts.iter().map(|part| Ok(&part.host()?.bytes()[..])).collect::<Result<Vec<_>>>()?;
        Ok(kernels::concatenate(&self.workers, &parts)?.into_buffer(dtype).into())
    }
}
