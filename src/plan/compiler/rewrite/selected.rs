//! Finds the rearranged lists of which only a few items are ever read, as when sorted jets are padded and the first
//! two are taken. Those items can come straight from where the lists came from.

use gawky_kernels::{Domain, Op, Output, Stage, ValueId};

use super::sizes::Sizes;

/// The places that pick from a value, or `None` if something reads all of it.
type Demand = Option<Vec<ValueId>>;

/// More picks than this are taken to read everything.
const MAX_PICKS: usize = 8;

/// For each value, whether it is a pick, or a map of picks and places, that is read only by picks with fewer positions
/// in all than it has.
pub(super) fn only_selected(stage: &Stage) -> Vec<bool> {
    let mut is_rearranged: Vec<bool> = Vec::with_capacity(stage.values.len());
    for value in &stage.values {
        let maps_one = value.op.is_map() && value.op.operands().any(|operand| is_rearranged[operand.index()]);
        is_rearranged.push(maps_one || matches!(value.op, Op::Pick { .. } | Op::Local));
    }

    let (sizes, mut demands) = (Sizes::of_stage(stage), vec![Some(Vec::new()); stage.values.len()]);
    let defining = stage.domains.iter().filter_map(Domain::operand);
    defining.chain(stage.outputs.iter().flat_map(Output::operands)).for_each(|value| demands[value.index()] = None);

    let mut selected = vec![false; stage.values.len()];
    for id in stage.value_ids().rev() {
        let size = |value: &ValueId| sizes.of(stage[*value].domain);
        let is_few =
            |picks: &Vec<ValueId>| is_rearranged[id.index()] && picks.iter().map(size).sum::<f64>() < size(&id);
        let own = demands[id.index()].take().filter(is_few);
        selected[id.index()] = own.is_some();
        match (stage[id].op, &own) {
            (Op::Pick { from, local, .. }, None) => {
                add(&mut demands[from.index()], Some(&[local]));
                demands[local.index()] = None;
            }
            (op, _) => op.operands().for_each(|operand| add(&mut demands[operand.index()], own.as_deref())),
        }
    }
    selected
}

fn add(demand: &mut Demand, more: Option<&[ValueId]>) {
    *demand = demand.take().zip(more).and_then(|(mut picks, more)| {
        picks.extend(more);
        picks.sort_unstable();
        picks.dedup();
        (picks.len() <= MAX_PICKS).then_some(picks)
    });
}
