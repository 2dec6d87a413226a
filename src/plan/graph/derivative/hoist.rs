//! Moves maps of a tuple's member to before the member is picked, as the planner later would.
//!
//! Reverse mode turns each pick into a scatter, which the planner cannot move a map across. Afterwards the slope of
//! `cos(phi)` is applied once for each jet, and not once for each triplet that the jet is in.

use rustc_hash::FxHashMap;

use crate::plan::Node;
use crate::plan::graph::node::Op;

/// The same elements as `node`, computed from the operands that `replaced` has in place of its own.
pub(super) fn hoisted(node: &Node, replaced: &FxHashMap<Node, Node>) -> Node {
    let operands: Vec<&Node> = node.operands().iter().map(|operand| replaced.get(operand).unwrap_or(operand)).collect();
    before_pick(node, &operands).unwrap_or_else(|| match operands.iter().copied().eq(node.operands()) {
        true => node.clone(),
        false => Node::new(node.domain(), node.storage(), node.op().clone(), &operands),
    })
}

fn before_pick(node: &Node, operands: &[&Node]) -> Option<Node> {
    let pick = operands.iter().find(|operand| operand.known().is_none())?;
    let (Op::Unary(_) | Op::Binary(_) | Op::Cast, Op::Pick { within }, [items, local]) =
        (node.op(), pick.op(), pick.operands())
    else {
        return None;
    };
    let unpicked = |operand: &&Node| match (operand.op(), operand.operands()) {
        (Op::Pick { within: other }, [from, place])
            if (other, place, from.domain()) == (within, local, items.domain()) =>
        {
            Some(from.clone())
        }
        _ => operand.uniform_on(items.domain()),
    };
    let early = operands.iter().map(unpicked).collect::<Option<Vec<Node>>>()?;
    let early = Node::new(items.domain(), node.storage(), node.op().clone(), &early.iter().collect::<Vec<_>>());
    repeats(local).then(|| early.pick(within, local))
}

/// Whether picking by it usually gives more elements than there are to pick from.
fn repeats(local: &Node) -> bool {
    matches!(local.op(), Op::Unrank { .. } | Op::Local) && !local.domain().is_filter()
}
