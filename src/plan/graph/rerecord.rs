//! Records a plan again, with some of its nodes and domains replaced.
//!
//! The identities that apply as nodes are recorded then simplify what depends on those.

use gawky_kernels::{Fold, Unary};
use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::node::Op;
use super::walk::Part;
use super::{Domain, Node, Segments};

/// What stands for each node and domain that has changed.
///
/// A filter may be replaced by one whose parent is further up its chain of filters. It then no longer descends from
/// the others of the chain, and meets them in their common ancestor, each of whose positions has at most one of theirs.
#[derive(Default)]
pub(in crate::plan) struct Rerecording {
    nodes: FxHashMap<Node, Node>,
    domains: FxHashMap<Domain, Domain>,
}

impl Rerecording {
    pub fn node(&self, old: &Node) -> Node {
        self.nodes.get(old).unwrap_or(old).clone()
    }

    pub fn domain(&self, old: &Domain) -> Domain {
        self.domains.get(old).unwrap_or(old).clone()
    }

    /// The new node is credited to the user's call that made the old one.
    pub fn replace_node(&mut self, old: &Node, record: impl Fn(&Self) -> Node) {
        let new = old.call().map_or_else(|| record(self), |call| call.enter(|_| record(self)));
        debug_assert!(new.storage() == old.storage() && *new.domain() == self.domain(old.domain()));
        self.nodes.insert(old.clone(), new);
    }

    pub fn replace_domain(&mut self, old: &Domain, new: Domain) {
        self.domains.insert(old.clone(), new);
    }

    /// Makes a part anew from what stands for its own parts.
    pub fn rerecord(&mut self, part: &Part) {
        match part {
            Part::Node(old) => self.replace_node(old, |changed| changed.new_node(old)),
            Part::Domain(old) => self.replace_domain(old, self.new_domain(old)),
        }
    }

    /// What stands for the lists that a domain has in its parent.
    pub fn lists_of(&self, items: &Domain) -> Segments {
        let (outer, inner) = (self.domain(items.parent().expect("lists have a parent")), self.domain(items));
        Segments::new(outer.common_ancestor(&inner), &inner)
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
        let folded = || self.lists_of(old.operands()[0].domain());
        let is_false = |node: &Node| node.known() == Some(false.into());
        match (old.op(), &operands[..]) {
            (Op::Position, _) => domain.position(),
            (Op::Local, _) => self.lists_of(old.domain()).local(),
            (Op::Count(child), _) => self.lists_of(child).counts(),
            (Op::Unary(Unary::Not), [x]) => x.not(),
            (Op::Unary(op), [x]) => x.unary(*op),
            (Op::Binary(op), [x, y]) => x.binary(*op, y),
            (Op::Cast, [x]) => x.cast(old.storage()),
            (Op::Select, [mask, then, otherwise]) => mask.select(then, otherwise),
            (Op::Spread, [x]) => x.pick(x.domain().common_ancestor(domain), &Node::constant(domain, 0)),
            (Op::Pick { within }, [x, local]) => {
                x.pick(self.domain(within).common_ancestor(x.domain()).common_ancestor(domain), local)
            }
            (Op::Reduce(fold), [x]) => folded().reduce(*fold, x).spread(domain),
            (Op::ArgReduce(extreme), [x, mask @ ..]) => {
                let mask = mask.first().filter(|mask| mask.known() != Some(true.into()));
                folded().arg_reduce(*extreme, x, mask).spread(domain)
            }
            (Op::Scan(fold), [x]) => self.lists_of(old.domain()).scan(*fold, x),
            (Op::ArgSort(first), [x]) => self.lists_of(old.domain()).argsort(*first, x),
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
