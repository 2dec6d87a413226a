//! Runs a plan's rounds on a device. This is the only place where buffers are placed.

use std::sync::PoisonError;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use gawky_kernels::{Arguments, Buffer, Failure, HostBuffer, Scalar};

use crate::cancellation;
use crate::device::{Device, Stored, Turn};
use crate::error::{Result, error, from_backend};
use crate::plan::compiler::cache::{Plan, Slot};
use crate::plan::compiler::lower::Lowered;
use crate::plan::compiler::schedule::{Round, is_known_scalar};
use crate::plan::graph::domain::Kind;
use crate::plan::graph::walk::Part;
use crate::plan::{Domain, Node, Source};

/// A load that ends sooner than this leaves no time to compile anything, and a guessed kernel may not be needed.
const QUICK_LOAD: Duration = Duration::from_millis(10);

/// Loads a plan's sources. Meanwhile a GPU compiles the kernels that its stages are likely to need.
pub(super) fn load(device: &Device, plan: &Plan) -> Result<()> {
    let _span = tracing::debug_span!("load", buffers = plan.schedule.sources.len()).entered();
    let load = || Source::load_all(plan.sources()).map(drop);
    if !device.is_gpu() || plan.sources().all(|source| source.loaded().is_some()) {
        return load();
    }
    let is_loaded = AtomicBool::new(false);
    let is_due = || is_loaded.load(Relaxed);
    let compile = || {
        thread::park_timeout(QUICK_LOAD);
        for lowered in plan.schedule.stages().take_while(|_| !is_due()) {
            device.backend().compile_ahead(&lowered.stage, &is_due);
        }
    };
    thread::scope(|scope| {
        let compiler =
            thread::Builder::new().stack_size(gawky_kernels::COMPILER_STACK_BYTES).spawn_scoped(scope, compile);
        let loaded = load();
        is_loaded.store(true, Relaxed);
        compiler.iter().for_each(|compiler| compiler.thread().unpark());
        loaded
    })
}

/// The buffers of a plan's results, once its sources are loaded.
pub(super) fn run(device: &Device, plan: &Plan, turn: &mut Turn) -> Result<Vec<Stored>> {
    let mut run = Executor { device, plan, buffers: vec![None; plan.schedule.slots] };
    for (&slot, source) in plan.schedule.sources.iter().zip(plan.sources()) {
        run.buffers[slot] = source.loaded().cloned();
    }
    plan.schedule.rounds.iter().try_for_each(|round| run.round(turn, round))?;
    Ok(run.all(&plan.schedule.results))
}

struct Executor<'a> {
    device: &'a Device,
    plan: &'a Plan,
    buffers: Vec<Option<Stored>>,
}

impl Executor<'_> {
    fn round(&mut self, turn: &mut Turn, Round { stages, concatenations, releases }: &Round) -> Result<()> {
        let scalars = stages.iter().flat_map(|stage| stage.params.iter().copied().chain(self.sizing(stage)));
        Stored::to_host(&scalars.filter_map(|scalar| self.buffers[scalar].clone()).collect::<Vec<_>>())?;
        let mut ready = self.together(turn, stages)?.into_iter();
        for stage in stages {
            cancellation::check()?;
            let outputs = ready.next().flatten().map_or_else(|| self.alone(turn, stage), Ok)?;
            self.set(&stage.outputs, outputs);
        }
        for join in concatenations {
            let work = |device: &Device, parts: &[Buffer]| Ok(vec![device.backend().concatenate(join.storage, parts)?]);
            let joined = self.on_device(self.device, turn, &join.parts, work)?;
            self.set(&[join.output], joined);
        }
        releases.iter().for_each(|&slot| self.buffers[slot] = None);
        Ok(())
    }

    /// Hands a GPU a round's stages at once, so that it is waited for once. One that fails so is left to run alone,
    /// which can make room for it or fall back. A profile times each stage by itself.
    fn together(&self, turn: &Turn, stages: &[Lowered]) -> Result<Vec<Option<Vec<Stored>>>> {
        let Executor { device, .. } = *self;
        if stages.len() < 2 || !device.is_gpu() || device.backend().counters().timeline.is_watched() {
            return Ok(Vec::new());
        }
        let mut inputs: Vec<Slot> = stages.iter().flat_map(|stage| &stage.inputs).copied().collect();
        inputs.sort_unstable();
        inputs.dedup();
        let placed = Stored::place(&self.all(&inputs), device, turn)?;
        let arguments = |stage: &Lowered| {
            let own = stage.inputs.iter().map(|input| placed[inputs.partition_point(|other| other < input)].clone());
            Ok(Arguments { inputs: own.collect(), ..self.arguments(stage)? })
        };
        let arguments = stages.iter().map(arguments).collect::<Result<Vec<_>>>()?;
        let _span = tracing::debug_span!("stages", %device, count = stages.len()).entered();
        let runs: Vec<_> = stages.iter().map(|lowered| &lowered.stage).zip(&arguments).collect();
        Ok(device.backend().run_all(&runs).into_iter().map(|outputs| Some(made_by(device, outputs.ok()?))).collect())
    }

    fn alone(&self, turn: &mut Turn, stage: &Lowered) -> Result<Vec<Stored>> {
        let (device, arguments) = (self.device, self.arguments(stage)?);
        let (rows, values) = (arguments.rows, stage.stage.values.len());
        let _span = tracing::debug_span!("stage", %device, rows, values).entered();
        self.on_device(device, turn, &stage.inputs, |device, inputs| {
            let arguments = Arguments { inputs: inputs.to_vec(), ..arguments.clone() };
            let describe = |outputs: &Result<Vec<Buffer>, Failure>| {
                let calls: Vec<String> = self.plan.calls(&stage.credited).iter().map(ToString::to_string).collect();
                let buffers = inputs.iter().chain(outputs.iter().flatten());
                (calls.join(", "), buffers.map(|buffer| buffer.byte_len() as u64).sum())
            };
            let timeline = &device.backend().counters().timeline;
            let outputs = timeline.record("stage", describe, || device.backend().run(&stage.stage, &arguments));
            if device.is_gpu() {
                *stage.last_fallback.lock().unwrap_or_else(PoisonError::into_inner) =
                    if let Err(Failure::Unsupported(why)) = &outputs { Some(why.clone()) } else { None };
            }
            outputs
        })
    }

    /// Work that the device does not support runs on the CPU, and is counted.
    fn on_device(
        &self,
        device: &Device,
        turn: &mut Turn,
        inputs: &[Slot],
        work: impl Fn(&Device, &[Buffer]) -> Result<Vec<Buffer>, Failure>,
    ) -> Result<Vec<Stored>> {
        let placed = Stored::place(&self.all(inputs), device, turn)?;
        match device.making_room(|| work(device, &placed)) {
            Ok(outputs) => Ok(made_by(device, outputs)),
            Err(Failure::Unsupported(why)) if device.is_gpu() => {
                tracing::warn!(%device, why, "falling back to the CPU");
                device.count_fallback();
                turn.give_up();
                self.on_device(&Device::cpu(), turn, inputs, work)
            }
            Err(failure) => Err(from_backend(failure)),
        }
    }

    /// All but the inputs.
    fn arguments(&self, stage: &Lowered) -> Result<Arguments> {
        let param = |&slot: &Slot| match self.plan.numbering.get(slot) {
            Some(Part::Domain(domain)) if let Kind::Regular(size) = domain.kind() => Ok(Scalar::from(*size as i32)),
            _ => self.scalar(slot),
        };
        Ok(Arguments {
            rows: self.rows(self.domain(stage.rows))?,
            inputs: Vec::new(),
            params: stage.params.iter().map(param).collect::<Result<_>>()?,
            bins: stage.bins.iter().filter_map(|&slot| self.plan.numbering.node(slot)?.bins()).collect(),
        })
    }

    fn set(&mut self, slots: &[Slot], buffers: Vec<Stored>) {
        slots.iter().zip(buffers).for_each(|(&slot, buffer)| self.buffers[slot] = Some(buffer));
    }

    fn all(&self, slots: &[Slot]) -> Vec<Stored> {
        let stored = |&slot: &Slot| match self.plan.numbering.node(slot).filter(|node| is_known_scalar(node)) {
            Some(node) => HostBuffer::from_scalars(node.storage(), node.known()).into(),
            None => self.buffers[slot].clone().expect("an earlier round has stored it"),
        };
        slots.iter().map(stored).collect()
    }

    fn scalar(&self, slot: Slot) -> Result<Scalar> {
        let known = self.plan.numbering.node(slot).and_then(Node::known);
        known.map_or_else(|| Ok(Stored::to_host(&self.all(&[slot]))?[0].get(0)), Ok)
    }

    fn domain(&self, slot: Slot) -> &Domain {
        let Some(Part::Domain(domain)) = self.plan.numbering.get(slot) else { unreachable!("rows are a domain") };
        domain
    }

    /// The length of a domain that a stage starts from, which is never a computed child.
    fn rows(&self, domain: &Domain) -> Result<u64> {
        match (domain.kind(), domain.parent()) {
            (Kind::Rows(length), _) => Ok(*length as u64),
            (Kind::Regular(size), Some(parent)) => (self.rows(parent)?.checked_mul(*size as u64))
                .filter(|&rows| rows <= i64::MAX as u64)
                .ok_or_else(|| error!(Limit, "an array cannot have over 2^63 elements")),
            (Kind::Sized(length) | Kind::Stored { length, .. }, _) => {
                Ok(self.scalar(self.plan.numbering.slot_of(length))?.as_int().max(0) as u64)
            }
            _ => unreachable!("a stage starts above its computed domains"),
        }
    }

    /// The scalar that gives the length of a stage's tree, if that is computed.
    fn sizing(&self, stage: &Lowered) -> Option<Slot> {
        let Kind::Sized(length) = self.domain(stage.rows).ancestor_at(0).kind() else { return None };
        Some(self.plan.numbering.slot_of(length))
    }
}

fn made_by(device: &Device, outputs: Vec<Buffer>) -> Vec<Stored> {
    outputs.into_iter().map(|output| Stored::new(device, output)).collect()
}
