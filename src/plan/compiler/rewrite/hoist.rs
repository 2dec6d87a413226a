//! A map of values that one gather repeats runs before the gather: `cos(phi)` once a jet, not once a triplet.

use gawky_kernels::{Op, Stage, Value, ValueId};

use super::rebuild::Rebuild;

pub(super) fn hoist_maps(stage: &Stage) -> Stage {
    let mut rebuild = Rebuild::new(stage);
    rebuild.rewrite_values(|rebuild, _, value| hoisted(rebuild, value));
    rebuild.finish(|_, output| output)
}

fn hoisted(rebuild: &mut Rebuild, Value { domain, dtype, op }: Value) -> Option<ValueId> {
    if !op.is_map() {
        return None;
    }
    let stage = &rebuild.new;
    let gathers: Vec<Op> =
        op.operands().map(|x| stage[x].op).filter(|op| !matches!(op, Op::Const(_) | Op::Param(_))).collect();
    let origin = |gather: &Op| match *gather {
        Op::Spread(from) => Some((stage[from].domain, None)),
        Op::Pick { from, within, local } => Some((stage[from].domain, Some((within, local)))),
        _ => None,
    };
    let origins = gathers.iter().map(origin).collect::<Option<Vec<_>>>()?;
    // Domains come after their ancestors, so of several spreads this is the nearest.
    let (source, pick) = *origins.iter().max_by_key(|(source, _)| *source)?;
    let agree = origins.iter().all(|&other| other == (source, pick) || pick.is_none() && other.1.is_none());
    if !agree || rebuild.sizes.of(source) >= rebuild.sizes.of(domain) {
        return None;
    }

    let op = op.map_operands(|operand| match rebuild.new[operand] {
        Value { op: Op::Spread(from) | Op::Pick { from, .. }, .. } => rebuild.spread(from, source),
        Value { dtype, op, .. } => rebuild.add(source, dtype, op),
    });
    let early = hoisted(rebuild, Value { domain: source, dtype, op }).unwrap_or_else(|| rebuild.add(source, dtype, op));
    Some(match pick {
        Some((within, local)) => rebuild.add(domain, dtype, Op::Pick { from: early, within, local }),
        None => rebuild.spread(early, domain),
    })
}
