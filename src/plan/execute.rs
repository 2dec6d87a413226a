//! Runs a schedule on a device. This is the only place where buffers are placed.

use gawky_kernels::{Arguments, BackendKind, Buffer, Failure, HostBuffer, Scalar};
use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::lower::Lowered;
use super::node::Op;
use super::schedule::{Round, Schedule, is_known_scalar};
use super::unmask::unmasked;
use super::{Checks, Domain, Node, Source};
use crate::device::{Device, Stored, Turn};
use crate::error::{Result, error, from_backend};

#[derive(Clone)]
pub(crate) enum Wanted {
    Elements(Node),
    /// A [`Source::length`].
    Length(Domain),
    /// Given back as it is, even if it is not loaded.
    Kept(Source),
}

impl Wanted {
    /// The source that answers it, if nothing need be computed.
    pub fn source(&self) -> Option<&Source> {
        match self {
            Wanted::Kept(source) => Some(source),
            Wanted::Elements(node) => {
                if let Op::Source(source) = node.op() {
                    Some(source)
                } else {
                    None
                }
            }
            Wanted::Length(_) => None,
        }
    }
}

/// Computes everything wanted in one plan, and leaves it on the device. A failing check is the error.
///
/// With `to_host`, the results are also read back, in the same wait as the checks.
pub(crate) fn evaluate(device: &Device, checks: &Checks, wanted: &[Wanted], to_host: bool) -> Result<Vec<Source>> {
    let request = Request::new(wanted);
    let results =
        Results::checked(device, checks, &request.nodes, if to_host { &request.nodes } else { &request.counted })?;
    // Equal nodes give one source, so that lists that shared a domain still do.
    let mut made: FxHashMap<Node, Source> = FxHashMap::default();
    let source = |wanted: &Wanted| match (wanted, wanted.source()) {
        (Wanted::Kept(source), _) | (_, Some(source)) => Ok(source.clone()),
        (Wanted::Elements(node), _) => {
            Ok(made.entry(node.clone()).or_insert_with(|| Source::stored(node.storage(), results.stored(node))).clone())
        }
        (Wanted::Length(domain), _) => Ok(Source::length(match request.witnesses.get(domain) {
            Some(node) => results.stored(node).len(),
            None => results.scalar(&domain.length())?.as_int() as usize,
        })),
    };
    wanted.iter().map(source).collect()
}

/// Computes nodes and brings them to the host, in the same read-back as the checks.
pub(crate) fn read(device: &Device, checks: &Checks, nodes: &[Node]) -> Result<Vec<HostBuffer>> {
    let results = Results::checked(device, checks, nodes, nodes)?;
    results.to_host(nodes)
}

/// Loads the sources that [`evaluate`] would, and places those that its stages read.
pub(crate) fn preload(device: &Device, checks: &Checks, wanted: &[Wanted]) -> Result<()> {
    let Schedule { sources, rounds } = full_schedule(device, checks, wanted);
    let loaded = Results::load(&sources)?;
    let inputs = rounds.iter().flat_map(|round| &round.stages).flat_map(|stage| &stage.inputs);
    Stored::place(&inputs.filter_map(|input| loaded.0.get(input).cloned()).collect::<Vec<_>>(), device).map(drop)
}

/// The nodes that answer what is wanted.
struct Request<'a> {
    nodes: Vec<Node>,
    /// A wanted node on each domain that has one. Its buffer tells the domain's length for nothing.
    witnesses: FxHashMap<&'a Domain, &'a Node>,
    /// The other lengths.
    counted: Vec<Node>,
}

impl Request<'_> {
    fn new(wanted: &[Wanted]) -> Request<'_> {
        let elements =
            wanted.iter().filter_map(|wanted| if let Wanted::Elements(node) = wanted { Some(node) } else { None });
        let exact = elements.clone().filter(|node| !matches!(node.op(), Op::Offsets | Op::Source(_)));
        let witnesses: FxHashMap<_, _> = exact.map(|node| (node.domain(), node)).collect();
        let count = |wanted: &Wanted| match wanted {
            Wanted::Length(domain) if !witnesses.contains_key(domain) => Some(domain.length()),
            _ => None,
        };
        let counted: Vec<Node> = wanted.iter().filter_map(count).collect();
        Request { nodes: elements.cloned().chain(counted.clone()).collect(), witnesses, counted }
    }
}

/// The interpreter is the oracle of the rewrites too, so it runs without them.
fn schedule(device: &Device, nodes: &[Node]) -> Schedule {
    Schedule::new(nodes, device.kind() != BackendKind::Interpreter)
}

/// A better plan for the same elements, if the sources that are loaded so far allow one.
fn informed(device: &Device, nodes: &[Node], sources: &[(Node, Source)]) -> Option<Vec<Node>> {
    let has_full_mask = sources.iter().any(|(_, source)| source.is_full_mask());
    (has_full_mask && device.kind() != BackendKind::Interpreter).then(|| unmasked(nodes))
}

pub(super) fn full_schedule(device: &Device, checks: &Checks, wanted: &[Wanted]) -> Schedule {
    let nodes = [Request::new(wanted).nodes, checks.alarms()].concat();
    let first = schedule(device, &nodes);
    informed(device, &nodes, &first.sources).map_or(first, |nodes| schedule(device, &nodes))
}

struct Results(FxHashMap<Node, Stored>);

impl Results {
    /// Also brings `to_host` to the host, to share the wait for the checks.
    fn checked(device: &Device, checks: &Checks, nodes: &[Node], to_host: &[Node]) -> Result<Results> {
        let alarms = checks.alarms();
        let results = match Results::compute(device, &[nodes, &alarms].concat()) {
            Ok(results) => results,
            // What a failed check lets through can make a later stage fail, and then the check is the cause.
            Err(error) => return Err(checks.first_failure(device).unwrap_or(error)),
        };
        let rung = results.to_host(&[&alarms, to_host].concat())?;
        match rung[..alarms.len()].iter().position(|alarm| alarm.get(0).as_bool()) {
            Some(check) => Err(checks.describe(check, device)),
            None => Ok(results),
        }
    }

    fn load(sources: &[(Node, Source)]) -> Result<Results> {
        let _span = tracing::debug_span!("load", buffers = sources.len()).entered();
        let loaded = Source::load_all(sources.iter().map(|(_, source)| source))?;
        Ok(Results(sources.iter().map(|(node, _)| node.clone()).zip(loaded).collect()))
    }

    fn compute(device: &Device, nodes: &[Node]) -> Result<Results> {
        let _span = tracing::debug_span!("evaluate", %device).entered();
        let plan = |nodes| tracing::debug_span!("plan").in_scope(|| schedule(device, nodes));
        let first = plan(nodes);
        let loaded = Results::load(&first.sources)?;
        let Some(simpler) = informed(device, nodes, &first.sources) else {
            return loaded.answers(device, &first.rounds, nodes, nodes);
        };
        let second = plan(&simpler);
        Results::load(&second.sources)?.answers(device, &second.rounds, nodes, &simpler)
    }

    /// For each of `nodes`, what the rounds store for its equal in `planned`. All else is freed within the turn.
    fn answers(&self, device: &Device, rounds: &[Round], nodes: &[Node], planned: &[Node]) -> Result<Results> {
        device.alone_if_short(|turn| {
            let results = Results(self.0.clone()).after(device, turn, rounds)?;
            Ok(Results(nodes.iter().cloned().zip(planned.iter().map(|node| results.stored(node))).collect()))
        })
    }

    /// With what some rounds store.
    fn after(self, device: &Device, turn: &mut Turn, rounds: &[Round]) -> Result<Results> {
        let mut results = self;
        for round in rounds {
            let scalars = round.stages.iter().flat_map(|stage| stage.params.iter().chain(sizing(&stage.rows)));
            results.to_host(&scalars.filter(|scalar| scalar.known().is_none()).cloned().collect::<Vec<_>>())?;
            for stage in &round.stages {
                let outputs = results.run(device, turn, stage)?;
                results.0.extend(stage.outputs.iter().cloned().zip(outputs));
            }
            for node in &round.concatenations {
                let joined = results.on_device(device, turn, node.operands(), |device, parts| {
                    Ok(vec![device.backend().concatenate(node.storage(), parts)?])
                })?;
                results.0.extend(std::iter::once(node.clone()).zip(joined));
            }
        }
        Ok(results)
    }

    fn run(&self, device: &Device, turn: &mut Turn, stage: &Lowered) -> Result<Vec<Stored>> {
        let rows = self.rows(&stage.rows)?;
        let _span = tracing::debug_span!("stage", %device, rows, values = stage.stage.values.len()).entered();
        let params: Vec<Scalar> = stage.params.iter().map(|param| self.scalar(param)).collect::<Result<_>>()?;
        self.on_device(device, turn, &stage.inputs, |device, inputs| {
            let arguments =
                Arguments { rows, inputs: inputs.to_vec(), params: params.clone(), bins: stage.bins.clone() };
            let calls = || stage.calls.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            let describe = |outputs: &Result<Vec<Buffer>, Failure>| {
                (calls(), inputs.iter().chain(outputs.iter().flatten()).map(|buffer| buffer.byte_len() as u64).sum())
            };
            device
                .backend()
                .counters()
                .timeline
                .record("stage", describe, || device.backend().run(&stage.stage, &arguments))
        })
    }

    /// Work that the device does not support runs on the CPU, and is counted.
    fn on_device(
        &self,
        device: &Device,
        turn: &mut Turn,
        inputs: &[Node],
        work: impl Fn(&Device, &[Buffer]) -> Result<Vec<Buffer>, Failure>,
    ) -> Result<Vec<Stored>> {
        let placed = Stored::place(&inputs.iter().map(|input| self.stored(input)).collect::<Vec<_>>(), device)?;
        match device.making_room(|| work(device, &placed)) {
            Ok(outputs) => Ok(outputs.into_iter().map(|output| Stored::new(device, output)).collect()),
            Err(Failure::Unsupported(_)) if device.is_gpu() => {
                device.count_fallback();
                turn.give_up();
                self.on_device(&Device::cpu(), turn, inputs, work)
            }
            Err(failure) => Err(from_backend(failure)),
        }
    }

    fn stored(&self, node: &Node) -> Stored {
        match node.known().filter(|_| is_known_scalar(node)) {
            Some(value) => HostBuffer::from_scalars(value.dtype(), [value]).into(),
            None => self.0[node].clone(),
        }
    }

    fn to_host(&self, nodes: &[Node]) -> Result<Vec<HostBuffer>> {
        Stored::to_host(&nodes.iter().map(|node| self.stored(node)).collect::<Vec<_>>())
    }

    fn scalar(&self, node: &Node) -> Result<Scalar> {
        node.known().map_or_else(|| Ok(self.to_host(std::slice::from_ref(node))?[0].get(0)), Ok)
    }

    /// The length of a domain that a stage starts from, which is never a computed child.
    fn rows(&self, domain: &Domain) -> Result<u64> {
        match (domain.kind(), domain.parent()) {
            (Kind::Regular(size), Some(parent)) => (self.rows(parent)?.checked_mul(*size as u64))
                .filter(|&rows| rows <= i64::MAX as u64)
                .ok_or_else(|| error!(Limit, "an array cannot have over 2^63 elements")),
            (Kind::Sized(length) | Kind::Stored { length, .. }, _) => Ok(self.scalar(length)?.as_int().max(0) as u64),
            _ => Ok(self.scalar(&domain.length())?.as_int() as u64),
        }
    }
}

fn sizing(domain: &Domain) -> Option<&Node> {
    if let Kind::Sized(length) = domain.ancestor_at(0).kind() { Some(length) } else { None }
}
