//! Schedules each shape of plan once. The next chunk of a file, or the next step of a fit, then only binds its own
//! buffers and numbers.
//!
//! A plan's parts are numbered in the order of a walk, which depends on its shape alone. A [`Schedule`] names parts
//! only by those numbers, so it serves every plan whose walk reads the same.

use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use gawky_kernels::BackendKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::schedule::{Options, Schedule};
use crate::device::{Device, Recent};
use crate::error::Call;
use crate::plan::graph::key::{Key, Transcript};
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::{Part, walk};
use crate::plan::{Node, Source};

/// The parts of the plans whose schedules are remembered: about 20 MB of stages.
const CAPACITY: usize = 1 << 18;

/// The number of a part, and of the buffer that holds its elements while a plan runs.
pub(in crate::plan) type Slot = usize;

/// The parts of one plan, by their slots.
#[derive(Default)]
pub(in crate::plan) struct Numbering {
    parts: Vec<Part>,
    slots: FxHashMap<Part, Slot>,
}

/// A schedule, with the parts that it is to run on.
pub(in crate::plan) struct Plan {
    pub schedule: Arc<Schedule>,
    pub numbering: Numbering,
}

impl Numbering {
    /// Scheduling adds parts, such as the offsets of a filter. A plan that finds its schedule ready lacks those.
    pub fn get(&self, slot: Slot) -> Option<&Part> {
        self.parts.get(slot)
    }

    pub fn node(&self, slot: Slot) -> Option<&Node> {
        self.get(slot)?.node()
    }

    pub fn slot_of(&self, node: &Node) -> Slot {
        self.slots[&Part::Node(node.clone())]
    }

    pub fn number(&mut self, part: Part) -> Slot {
        *self.slots.entry(part).or_insert_with_key(|part| {
            self.parts.push(part.clone());
            self.parts.len() - 1
        })
    }

    pub fn len(&self) -> usize {
        self.parts.len()
    }
}

impl Plan {
    pub fn new(device: &Device, wanted: &[Node]) -> Plan {
        static SCHEDULES: LazyLock<Mutex<Recent<Key, Arc<Schedule>>>> = LazyLock::new(|| Recent::new(CAPACITY).into());
        let schedules = || SCHEDULES.lock().unwrap_or_else(PoisonError::into_inner);
        let _span = tracing::debug_span!("plan").entered();

        // The interpreter is the oracle of the rewrites too, so it runs without them.
        let options = Options { optimise: device.kind() != BackendKind::Interpreter, batch: device.is_gpu() };
        let (mut numbering, key) = numbered(wanted, options);
        if let Some(schedule) = schedules().get(key) {
            return Plan { schedule, numbering };
        }
        let walked = numbering.len();
        let schedule = Arc::new(Schedule::new(wanted, &mut numbering, options));
        device.count_plan();
        let params = schedule.stages().flat_map(|stage| &stage.params);
        if params.into_iter().all(|&param| param < walked) {
            schedules().insert(key, schedule.clone(), walked);
        }
        Plan { schedule, numbering }
    }

    pub fn source(&self, slot: Slot) -> Option<&Source> {
        if let Op::Source(source) = self.numbering.node(slot)?.op() { Some(source) } else { None }
    }

    /// The user's calls that made some nodes, each once.
    pub fn calls(&self, slots: &[Slot]) -> Vec<Call> {
        let mut seen = FxHashSet::default();
        slots.iter().filter_map(|&slot| self.numbering.node(slot)?.call()).filter(|&call| seen.insert(call)).collect()
    }

    /// Those of [`Schedule::sources`].
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.schedule.sources.iter().filter_map(|&slot| self.source(slot))
    }
}

/// The key has all that a schedule depends on: no buffer, no length, and none of the user's numbers.
fn numbered(wanted: &[Node], options: Options) -> (Numbering, Key) {
    let (mut numbering, mut transcript) = (Numbering::default(), Transcript::default());
    let Numbering { parts, slots } = &mut numbering;
    options.hash(&mut transcript);
    let needs = |part: &Part| {
        let scatter = part.node().filter(|node| matches!(node.op(), Op::Scatter(_)));
        let mut needs = part.parts();
        needs.extend(scatter.map(|node| Part::Node(node.domain().length())));
        needs
    };
    let mut results = Vec::new();
    for node in wanted {
        results.push(walk(Part::Node(node.clone()), slots, needs, |part, needs: &[Slot]| {
            (std::mem::discriminant(part), needs).hash(&mut transcript);
            match part {
                Part::Node(node) => node.op().hash_shape(node.storage(), &mut transcript),
                Part::Domain(domain) => domain.kind().hash_shape(&mut transcript),
            }
            parts.push(part.clone());
            parts.len() - 1
        }));
    }
    results.hash(&mut transcript);
    (numbering, transcript.digest())
}
