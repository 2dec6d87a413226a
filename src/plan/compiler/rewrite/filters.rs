//! A reduction over a filter is a predicated reduction over the filter's parent, so nothing is compacted.

use gawky_kernels::{DType, Domain, DomainId, Fold, Op, Output, Scalar, Stage, Unary, Value, ValueId};
use rustc_hash::FxHashMap;

use super::rebuild::Rebuild;
use super::sink::is_costly;

/// Larger expressions are cheaper to compute for the survivors alone.
const MAX_LIFTED_NODES: usize = 32;

pub(super) fn predicate_reductions(stage: &Stage) -> Stage {
    let mut rebuild = Rebuild::new(stage);
    rebuild.rewrite_values(|rebuild, _, value| match value.op {
        Op::Reduce { fold, value: items } => {
            let items = predicated(rebuild, items, fold.identity(value.dtype))?;
            Some(without_nan(rebuild, fold, items))
        }
        _ => None,
    });
    rebuild.finish(|rebuild, mut output| {
        while let Some(lifted) = predicated_output(rebuild, output) {
            output = lifted;
        }
        output
    })
}

fn predicated_output(rebuild: &mut Rebuild, output: Output) -> Option<Output> {
    // A filter with lists under it is compacted anyway, and is shorter than its parent.
    let domain = rebuild.new[output.operands().next()?].domain;
    if rebuild.new.domains.iter().any(|child| child.parent() == Some(domain) && !matches!(child, Domain::Filter { .. }))
    {
        return None;
    }
    match output {
        Output::Total { fold, value } => {
            Some(Output::Total { fold, value: predicated(rebuild, value, fold.identity(rebuild.new[value].dtype))? })
        }
        Output::Scatter { fold, index, weight, length } => {
            let weight = match weight {
                Some(weight) => Some(predicated(rebuild, weight, Scalar::zero(rebuild.new[weight].dtype))?),
                None => None,
            };
            let nowhere = Scalar::int(rebuild.new[index].dtype, -1);
            Some(Output::Scatter { fold, index: predicated(rebuild, index, nowhere)?, weight, length })
        }
        Output::Values(_) | Output::Offsets(_) => None,
    }
}

/// A value on a filter as one on the filter's parent, with `absent` where the mask is false.
fn predicated(rebuild: &mut Rebuild, value: ValueId, absent: Scalar) -> Option<ValueId> {
    let Domain::Filter { parent, mask } = rebuild.new[rebuild.new[value].domain] else { return None };
    let then = lifted(rebuild, value, parent, &mut FxHashMap::default(), 0)?;
    let otherwise = rebuild.add(parent, absent.dtype(), Op::Const(absent));
    Some(rebuild.add(parent, absent.dtype(), Op::Select { condition: mask, then, otherwise }))
}

fn lifted(
    rebuild: &mut Rebuild,
    id: ValueId,
    parent: DomainId,
    done: &mut FxHashMap<ValueId, ValueId>,
    depth: usize,
) -> Option<ValueId> {
    if let Some(&lifted) = done.get(&id) {
        return Some(lifted);
    }
    let value @ Value { dtype, op, .. } = rebuild.new[id];
    if depth + done.len() > MAX_LIFTED_NODES || is_costly(&value) {
        return None;
    }
    let result = match op {
        Op::Const(_) | Op::Param(_) => rebuild.add(parent, dtype, op),
        Op::Spread(from) => rebuild.spread(from, parent),
        Op::Pick { from, within, local } if rebuild.new.contains(within, parent) => {
            let local = lifted(rebuild, local, parent, done, depth + 1)?;
            rebuild.add(parent, dtype, Op::Pick { from, within, local })
        }
        _ if op.is_map() => {
            op.operands().try_for_each(|operand| lifted(rebuild, operand, parent, done, depth + 1).map(drop))?;
            rebuild.add(parent, dtype, op.map_operands(|operand| done[&operand]))
        }
        _ => return None,
    };
    done.insert(id, result);
    Some(result)
}

/// `Min` and `Max` skip NaN even in a list of one.
fn without_nan(rebuild: &mut Rebuild, fold: Fold, items: ValueId) -> ValueId {
    let Value { domain, dtype, .. } = rebuild.new[items];
    if !dtype.is_float() || !matches!(fold, Fold::Min | Fold::Max) {
        return items;
    }
    let condition = rebuild.add(domain, DType::Bool, Op::Unary(Unary::IsNan, items));
    let then = rebuild.add(domain, dtype, Op::Const(fold.identity(dtype)));
    rebuild.add(domain, dtype, Op::Select { condition, then, otherwise: items })
}
