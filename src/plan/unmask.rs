//! Records a plan again without the masks that turn out, once they are read, to hide nothing.
//!
//! Each domain keeps its positions, so each node keeps its elements. But a filter that keeps everything becomes its
//! parent, and the identities that apply as nodes are recorded then remove the work that it caused.

use gawky_kernels::{Fold, Scalar, Unary};
use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::node::Op;
use super::walk::{Part, walk};
use super::{Domain, Node, Segments};

/// Nodes with the same elements as these.
pub(super) fn unmasked(nodes: &[Node]) -> Vec<Node> {
    let (mut visited, mut changed) = (FxHashMap::default(), Changed::default());
    for node in nodes {
        walk(Part::Node(node.clone()), &mut visited, Part::parts, |part, parts: &[bool]| {
            changed.visit(part, parts.contains(&true))
        });
    }
    nodes.iter().map(|node| if let Op::Source(_) = node.op() { node.clone() } else { changed.node(node) }).collect()
}

impl Part {
    /// What it is made of.
    fn parts(&self) -> Vec<Part> {
        let (nodes, domains): (Vec<&Node>, Vec<&Domain>) = match self {
            Part::Node(node) => match node.op() {
                Op::Count(other) | Op::Pick { within: other } => {
                    (node.operands().iter().collect(), vec![node.domain(), other])
                }
                _ => (node.operands().iter().collect(), vec![node.domain()]),
            },
            Part::Domain(domain) => {
                let nodes = match domain.kind() {
                    Kind::Sized(length) => vec![length],
                    Kind::Stored { offsets, length } => vec![offsets, length],
                    kind => Vec::from_iter(kind.operand()),
                };
                (nodes, Vec::from_iter(domain.parent()))
            }
        };
        nodes.into_iter().cloned().map(Part::Node).chain(domains.into_iter().cloned().map(Part::Domain)).collect()
    }
}

/// What replaces each node and domain that depends on a full mask.
#[derive(Default)]
struct Changed {
    nodes: FxHashMap<Node, Node>,
    domains: FxHashMap<Domain, Domain>,
}

impl Changed {
    fn node(&self, old: &Node) -> Node {
        self.nodes.get(old).unwrap_or(old).clone()
    }

    fn domain(&self, old: &Domain) -> Domain {
        self.domains.get(old).unwrap_or(old).clone()
    }

    /// Returns whether it has changed.
    fn visit(&mut self, part: &Part, has_changed_parts: bool) -> bool {
        match part {
            Part::Node(old) if has_changed_parts || is_full_mask(old) => {
                let new = old.call().map_or_else(|| self.new_node(old), |call| call.enter(|_| self.new_node(old)));
                debug_assert!(new.storage() == old.storage() && *new.domain() == self.domain(old.domain()));
                self.nodes.insert(old.clone(), new);
            }
            Part::Domain(old) if has_changed_parts => drop(self.domains.insert(old.clone(), self.new_domain(old))),
            _ => return false,
        }
        true
    }

    fn new_domain(&self, old: &Domain) -> Domain {
        let parent = || self.domain(old.parent().expect("only rows have no parent"));
        match old.kind() {
            Kind::Rows(_) => old.clone(),
            Kind::Sized(length) => Domain::sized(&self.node(length)),
            Kind::Stored { offsets, length } => {
                let Op::Source(offsets) = offsets.op() else { unreachable!("stored offsets are a source") };
                parent().stored(offsets, &self.node(length))
            }
            Kind::Regular(size) => parent().regular(*size),
            Kind::Expand(counts) => Domain::expand(&self.node(counts)),
            Kind::Choose { items, n } => Domain::choose(&self.node(items), *n),
            Kind::Filter(mask) if old.is_hidden() => Domain::projection(&self.node(mask)),
            Kind::Filter(mask) => Domain::filter(&self.node(mask)),
        }
    }

    fn new_node(&self, old: &Node) -> Node {
        let domain = &self.domain(old.domain());
        let operands: Vec<Node> = old.operands().iter().map(|operand| self.node(operand)).collect();
        let lists_of = |items: &Domain| {
            Segments::new(&self.domain(items.parent().expect("lists have a parent")), &self.domain(items))
        };
        let is_false = |node: &Node| node.known() == Some(false.into());
        match (old.op(), &operands[..]) {
            _ if is_full_mask(old) => Node::constant(domain, Scalar::int(old.storage(), 1)),
            (Op::Position, _) => domain.position(),
            (Op::Local, _) => lists_of(old.domain()).local(),
            (Op::Count(child), _) => lists_of(child).counts(),
            (Op::Unary(Unary::Not), [x]) => x.not(),
            (Op::Unary(op), [x]) => x.unary(*op),
            (Op::Binary(op), [x, y]) => x.binary(*op, y),
            (Op::Cast, [x]) => x.cast(old.storage()),
            (Op::Select, [mask, then, otherwise]) => mask.select(then, otherwise),
            (Op::Spread, [x]) => x.spread(domain),
            (Op::Pick { within }, [x, local]) => x.pick(&self.domain(within), local),
            (Op::Reduce(fold), [x]) => lists_of(old.operands()[0].domain()).reduce(*fold, x),
            (Op::ArgReduce(extreme), [x, mask @ ..]) => {
                let mask = mask.first().filter(|mask| mask.known() != Some(true.into()));
                lists_of(old.operands()[0].domain()).arg_reduce(*extreme, x, mask)
            }
            (Op::Scan(fold), [x]) => lists_of(old.domain()).scan(*fold, x),
            (Op::ArgSort(first), [x]) => lists_of(old.domain()).argsort(*first, x),
            (Op::Total(Fold::Max), [x]) if is_false(x) => Node::constant(domain, false),
            (Op::Take, [x, _]) if let Some(uniform) = x.uniform_on(domain) => uniform,
            (Op::Concatenate, [first, rest @ ..])
                if let Some(uniform) = first.uniform_on(domain)
                    && rest.iter().all(|other| other.known() == first.known()) =>
            {
                uniform
            }
            (op, _) => Node::new(domain, old.storage(), op.clone(), &operands.iter().collect::<Vec<_>>()),
        }
    }
}

fn is_full_mask(node: &Node) -> bool {
    matches!(node.op(), Op::Source(source) if source.is_full_mask())
}
