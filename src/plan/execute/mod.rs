//! Evaluates nodes: plans them, runs the plan with its checks, and keeps what a later evaluation may need.

mod diagnose;
mod explain;
mod keep;
mod run;

use gawky_kernels::{BackendKind, HostBuffer, Scalar};
use rustc_hash::FxHashMap;

pub use self::explain::Explain;
use self::keep::Keeping;
use crate::device::{Device, Stored};
use crate::error::{ErrorKind, Result};
use crate::plan::compiler::cache::Plan;
use crate::plan::compiler::unmask::unmasked;
use crate::plan::graph::node::Op;
use crate::plan::{Checks, Domain, Node, Source, Wanted};

/// Computes everything wanted in one plan, and leaves it on the device. A failing check is the error.
///
/// With `to_host`, the results are also read back, in the same wait as the checks.
pub(crate) fn evaluate(device: &Device, checks: &Checks, wanted: &[Wanted], to_host: bool) -> Result<Vec<Source>> {
    let request = Request::new(wanted);
    let read_now = if to_host { &request.nodes } else { &request.counted };
    let results = Results::checked(device, checks, &request.nodes, read_now, &[])?;
    Stored::read_together(&request.nodes.iter().map(|node| results.stored(node)).collect::<Vec<_>>());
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
    Results::checked(device, checks, nodes, nodes, &[])?.to_host(nodes)
}

/// The number of a domain's positions. Who asks for that will ask for its items, so the masks that it takes are kept.
pub(crate) fn length(device: &Device, checks: &Checks, domain: &Domain) -> Result<usize> {
    let length = [domain.length()];
    let masks: Vec<Node> = domain.lineage().filter_map(|domain| domain.kind().operand().cloned()).collect();
    Ok(Results::checked(device, checks, &length, &length, &masks)?.scalar(&length[0])?.as_int() as usize)
}

/// Loads the sources that [`evaluate`] would, and places those that its stages read.
pub(crate) fn preload(device: &Device, checks: &Checks, wanted: &[Wanted]) -> Result<()> {
    let plan = full_plan(device, checks, wanted);
    run::load(device, &plan)?;
    let inputs = plan.schedule.stages().flat_map(|stage| &stage.inputs);
    let loaded: Vec<Stored> = inputs.filter_map(|&input| plan.source(input)?.loaded().cloned()).collect();
    Stored::place(&loaded, device, &device.shared_turn()).map(drop)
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

/// A plan for some nodes, whose first results are theirs and whose others are to be kept.
struct Planned {
    plan: Plan,
    keeping: Keeping,
}

impl Planned {
    /// Without `expected`, the device's store is left out of it: see [`Keeping::new`]. `load` may load a plan's sources.
    /// If some then turn out to be masks that hide nothing, a better plan is made without them.
    fn new<E>(
        device: &Device,
        nodes: &[Node],
        expected: Option<&[Node]>,
        load: impl Fn(&Plan) -> Result<(), E>,
    ) -> Result<Planned, E> {
        let planned = |nodes: &[Node], expected: Option<&[Node]>| {
            let (keeping, nodes) =
                expected.map_or_else(|| Keeping::nothing(nodes), |it| Keeping::new(device, nodes, it));
            let plan = Plan::new(device, &nodes);
            load(&plan).map(|()| Planned { plan, keeping })
        };
        let first = planned(nodes, expected)?;
        // The interpreter is the oracle of this too.
        if !first.plan.sources().any(Source::is_full_mask) || device.kind() == BackendKind::Interpreter {
            return Ok(first);
        }
        let simpler = unmasked(&[nodes, expected.unwrap_or_default()].concat());
        planned(&simpler[..nodes.len()], expected.map(|_| &simpler[nodes.len()..]))
    }
}

/// The plan that [`evaluate`] would run, as far as the sources that are loaded tell.
fn full_plan(device: &Device, checks: &Checks, wanted: &[Wanted]) -> Plan {
    let nodes = [Request::new(wanted).nodes, checks.flags()].concat();
    let Ok(planned) = Planned::new::<std::convert::Infallible>(device, &nodes, Some(&[]), |_| Ok(()));
    planned.plan
}

struct Results(FxHashMap<Node, Stored>);

impl Results {
    /// Also brings `to_host` to the host, to share the wait for the checks.
    fn checked(
        device: &Device,
        checks: &Checks,
        nodes: &[Node],
        to_host: &[Node],
        expected: &[Node],
    ) -> Result<Results> {
        let _span = tracing::debug_span!("evaluate", %device).entered();
        let flags = checks.flags();
        let all = [nodes, &flags].concat();
        // Also gives the first check that failed.
        let attempt = |expected: Option<&[Node]>| {
            let Planned { plan, keeping } = Planned::new(device, &all, expected, |plan| run::load(device, plan))?;
            let mut turn = if expected.is_some() { device.shared_turn() } else { device.exclusive_turn() };
            if expected.is_none() {
                device.forget_kept();
            }
            let mut buffers = run::run(device, &plan, &mut turn)?;
            let to_keep = buffers.split_off(all.len());
            let results = Results(all.iter().cloned().zip(buffers).collect());
            let raised = results.to_host(&[&flags, to_host].concat())?;
            let failed = raised[..flags.len()].iter().position(|flag| flag.get(0).as_bool());
            if failed.is_none() {
                keeping.commit(device, &to_keep);
            }
            Ok((results, failed))
        };
        // Neither other threads nor what is kept must be why an evaluation lacks memory.
        let outcome = attempt(Some(expected)).or_else(|error: crate::Error| {
            if error.kind() != ErrorKind::Memory {
                return Err(error);
            }
            // Its sources load before its turn, and need the room too.
            device.forget_kept();
            attempt(None)
        });
        match outcome {
            Ok((results, None)) => Ok(results),
            Ok((_, Some(check))) => Err(diagnose::describe(device, checks, check)),
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            // What a failed check lets through can make a later stage fail, and then the check is the cause.
            Err(error) => Err(diagnose::first_failure(device, checks).unwrap_or(error)),
        }
    }

    fn stored(&self, node: &Node) -> Stored {
        self.0[node].clone()
    }

    fn to_host(&self, nodes: &[Node]) -> Result<Vec<HostBuffer>> {
        Stored::to_host(&nodes.iter().map(|node| self.stored(node)).collect::<Vec<_>>())
    }

    fn scalar(&self, node: &Node) -> Result<Scalar> {
        Ok(self.to_host(std::slice::from_ref(node))?[0].get(0))
    }
}
