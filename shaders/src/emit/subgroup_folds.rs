//! Reductions and scans that the lanes of a subgroup do together, inside the kernel of the lists' parent.

use gawky_kernels::{DomainId, Fold, Op, Result, ValueId};

use super::Emitter;
use super::cursor::At;
use super::folds::{Order, Totals, columns};
use super::module::Scope;
use super::subgroups::Tiles;
use crate::lower::{Lengths, listed};

/// A float sum starts afresh after this many terms, and adds up those batches apart, which keeps its error small.
const BATCH: u32 = 64;

impl Emitter<'_> {
    /// Folds each lane's list. In the first round every lane folds its own, if that is short. In each later round the
    /// whole subgroup folds one of the others. One loop serves both, so the items' code is compiled once.
    pub(super) fn fold_together(&mut self, list: At, group: &[ValueId], totals: &Totals) -> Result<()> {
        let (child, outer) = (listed(self.stage, group[0]), self[list].scope);
        let (count, alone) = (self.count(list, child)?, self.plan.limits.longest_folded_alone());
        self.declare_once(include_str!("ballot.wgsl").into());
        let waiting = self.module.variable(outer, format!("subgroupBallot({count} > {alone}u).xy"));
        let [owner, sharers] = ["lane", "1u"].map(|first| self.module.variable(outer, first));

        let round = self.module.open(outer, "loop");
        let parent = self.mirror(list, round, &owner);
        let count = self.count(parent, child)?;
        let count = self.module.bind(round, format!("select({count}, 0u, ({sharers} == 1u) & ({count} > {alone}u))"));
        let parts = self.fold_part(parent, child, group, &count, &sharers)?;

        let distance = self.module.name("distance");
        let header = format!("for (var {distance} = 1u; {distance} < {sharers}; {distance} *= 2u)");
        let butterfly = self.module.open(round, &header);
        let others = self.shuffled_totals(butterfly, group, &parts, &format!("lane ^ {distance}"))?;
        let both = self.combine(butterfly, group, &parts, &others, Order::Any)?;
        self.assign(butterfly, &parts, &both);
        self.module.close(butterfly);

        let own = self.module.open(round, &format!("if lane == {owner}"));
        self.assign(own, totals, &parts);
        self.module.close(own);
        self.module.line(round, format!("if ({waiting}.x | {waiting}.y) == 0u {{ break; }}"));
        self.module.line(round, format!("{owner} = last_lane({waiting});"));
        self.module.line(round, format!("{waiting} = without_last_lane({waiting});"));
        self.module.line(round, format!("{sharers} = lanes;"));
        self.module.close(round);
        Ok(())
    }

    /// The totals of this lane's part of a list that 1 or all lanes share.
    fn fold_part(
        &mut self,
        list: At,
        child: DomainId,
        group: &[ValueId],
        count: &str,
        sharers: &str,
    ) -> Result<Totals> {
        let scope = self[list].scope;
        let place = self.module.bind(scope, format!("lane & ({sharers} - 1u)"));
        let shift = self.module.bind(scope, format!("firstLeadingBit({sharers})"));
        let (parts, sums) = (self.accumulators(scope, group)?, self.float_sums(group));
        let batches = self.accumulators(scope, &sums)?;
        let (item, turn) = if self.is_stepped(child) {
            // A run of consecutive tuples, so that only its first is unranked.
            let run = self.module.bind(scope, format!("({count} + {sharers} - 1u) >> {shift}"));
            let first = self.module.bind(scope, format!("min({place} * {run}, {count})"));
            let stop = self.module.bind(scope, format!("min({first} + {run}, {count})"));
            let item = self.walk(list, child, scope, &first, &stop)?;
            (item, self.local(item)?)
        } else {
            // Neighbouring lanes take neighbouring items.
            let turns = self.module.bind(scope, format!("({count} + {sharers} - 1u - {place}) >> {shift}"));
            self.walk_strided(list, child, group, scope, [&place, sharers, &turns])?
        };
        let inner = self[item].scope;
        self.accumulate(item, group, &parts)?;

        let is_sum = |(id, _): &(&ValueId, _)| sums.contains(id);
        let recent: Totals = group.iter().zip(&parts).filter(is_sum).map(|(_, part)| part.clone()).collect();
        if !sums.is_empty() {
            self.end_batch(inner, &turn, &sums, &batches, &recent)?;
        }
        self.module.close_within(scope, inner);
        self.add(scope, &sums, &recent, &batches)?;
        Ok(parts)
    }

    /// Stores the running totals of each lane's list: a scan within each tile of the strip, after the total of the
    /// list's earlier tiles.
    pub(super) fn scan_together(&mut self, list: At, id: ValueId) -> Result<()> {
        let (outer, group) = (self[list].scope, &[id]);
        // A short list ends within its first batch.
        let is_short = self.plan.strategy.lengths(self.stage[id].domain) == Lengths::Short;
        let sums = if is_short { Vec::new() } else { self.float_sums(group) };
        let (recent, batches) = (self.accumulators(outer, group)?, self.accumulators(outer, &sums)?);
        let item = self.strip(list, self.stage[id].domain, Tiles::AlignedToLists)?;
        let (scope, local) = (self[item].scope, self.local(item)?);
        let running = self.accumulators(scope, group)?;
        self.accumulate(item, group, &running)?;

        let distance = self.module.name("distance");
        let step = self.module.open(scope, &format!("for (var {distance} = 1u; {distance} < lanes; {distance} *= 2u)"));
        let earlier = self.shuffled_totals(step, group, &running, &format!("(lane - {distance}) % lanes"))?;
        let both = self.combine(step, group, &earlier, &running, Order::Given)?;
        let (own, both) = (&running[0][0], &both[0][0]);
        self.module.line(step, format!("{own} = select({own}, {both}, {local} % lanes >= {distance});"));
        self.module.close(step);

        let carried = [(&group[..], &recent), (&sums[..], &batches)];
        let first_tile = self.module.open(scope, &format!("if {local} < lanes"));
        for (group, totals) in carried {
            let identities = self.identities(group)?;
            self.assign(first_tile, totals, &identities);
        }
        self.module.close(first_tile);
        self.add(scope, group, &recent, &running)?;
        let result = match sums.is_empty() {
            true => recent.clone(),
            false => self.combine(scope, group, &batches, &recent, Order::Given)?,
        };
        let stored = self.if_active(item);
        self.store_running(stored, id, &result[0][0])?;
        self.module.close_within(scope, self[stored].scope);

        if !sums.is_empty() {
            self.end_batch(scope, &format!("{local} / lanes"), &sums, &batches, &recent)?;
        }
        for (group, totals) in carried {
            let last = self.shuffled_totals(scope, group, totals, "lanes - 1u")?;
            self.assign(scope, totals, &last);
        }
        self.module.close(scope);
        Ok(())
    }

    fn float_sums(&self, group: &[ValueId]) -> Vec<ValueId> {
        let is_float_sum = |id: &ValueId| match self.stage[*id].op {
            Op::Reduce { fold, .. } | Op::Scan { fold, .. } => fold == Fold::Sum && self.stage[*id].dtype.is_float(),
            _ => false,
        };
        group.iter().copied().filter(is_float_sum).collect()
    }

    /// After every so many turns, moves the `recent` totals into those of the earlier `batches`.
    fn end_batch(
        &mut self,
        scope: Scope,
        turn: &str,
        sums: &[ValueId],
        batches: &Totals,
        recent: &Totals,
    ) -> Result<()> {
        let ends = self.module.open(scope, &format!("if {turn} % {BATCH}u == {}u", BATCH - 1));
        self.add(ends, sums, batches, recent)?;
        let identities = self.identities(sums)?;
        self.assign(ends, recent, &identities);
        self.module.close(ends);
        Ok(())
    }

    fn shuffled_totals(&mut self, scope: Scope, group: &[ValueId], totals: &Totals, lane: &str) -> Result<Totals> {
        let mut shuffled = vec![Vec::new(); group.len()];
        for ((&id, total), shuffled) in group.iter().zip(totals).zip(&mut shuffled) {
            for (column, identity) in total.iter().zip(columns(self.stage, id)) {
                shuffled.push(self.shuffled(scope, identity.dtype(), column, lane)?);
            }
        }
        Ok(shuffled)
    }
}
