//! Reductions and scans: a loop in the parent's thread for short lists, and `fold.wgsl` for long ones.
//! `subgroup_folds.rs` has those in between.

use gawky_kernels::{DType, DomainId, Op, Result, Scalar, Stage, ValueId};

use super::cursor::At;
use super::module::Scope;
use super::{Argument, Array, Emitter};
use crate::lower::{Job, Lengths, is_filter, listed, parent};

/// An arg reduction's `lead` while no item has taken part.
const NO_ITEM: u32 = u32::MAX;

/// The identity of a fold, whose total is a tuple.
///
/// An arg reduction keeps the best item that is not NaN, its place, and the `lead`: twice the place of the first item
/// to take part, plus 1 unless that is NaN. Parts of a list can then be joined in any order.
pub(crate) fn columns(stage: &Stage, id: ValueId) -> Vec<Scalar> {
    match stage[id].op {
        Op::Reduce { fold, .. } | Op::Scan { fold, .. } => vec![fold.identity(stage[id].dtype)],
        Op::ArgReduce { value, .. } => vec![Scalar::zero(stage[value].dtype), (-1).into(), NO_ITEM.into()],
        _ => Vec::new(),
    }
}

/// An expression for each column of each fold in a group.
pub(super) type Totals = Vec<Vec<String>>;

/// What is known of the items behind two totals that are combined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// All those of the first come before those of the second.
    Given,
    Any,
}

impl Emitter<'_> {
    /// The results of reductions of one child domain.
    pub(super) fn reductions(&mut self, at: At, group: &[ValueId]) -> Result<Vec<String>> {
        let (child, scope) = (listed(self.stage, group[0]), self[at].scope);
        let totals = self.accumulators(scope, group)?;
        match self.plan.strategy.lengths(child) {
            Lengths::Short => self.fold_alone(at, group, &totals)?,
            Lengths::Medium => self.fold_together(at, group, &totals)?,
            Lengths::Long => self.collect(at, group, &totals)?,
        }
        let result = |total: &Vec<String>| match &total[..] {
            [_, best, lead] => format!("select({best}, i32({lead} / 2u), {lead} % 2u == 0u)"),
            _ => total[0].clone(),
        };
        Ok(totals.iter().map(|total| self.module.bind(scope, result(total))).collect())
    }

    fn fold_alone(&mut self, list: At, group: &[ValueId], totals: &Totals) -> Result<()> {
        let (stage, child, scope) = (self.stage, listed(self.stage, group[0]), self[list].scope);
        let operands: Vec<ValueId> = group.iter().flat_map(|&id| stage[id].op.operands()).collect();
        // The lanes stay in step through a filter if they have lists to fold together under it.
        let item = if is_filter(stage, child) && operands.iter().any(|&id| self.plan.is_cooperative(id)) {
            self.enter(list, child)?
        } else {
            self.descend(list, child, scope)?.0
        };
        self.values(item, &operands)?;
        let item = self.if_active(item);
        self.accumulate(item, group, totals)?;
        self.module.close_within(scope, self[item].scope);
        Ok(())
    }

    /// Stores the running totals of a list that is not long.
    pub(super) fn running(&mut self, list: At, id: ValueId) -> Result<()> {
        if self[list].active.is_some() {
            return self.scan_together(list, id);
        }
        let scope = self[list].scope;
        let totals = self.accumulators(scope, &[id])?;
        let (item, inner) = self.descend(list, self.stage[id].domain, scope)?;
        self.accumulate(item, &[id], &totals)?;
        self.store_running(item, id, &totals[0][0])?;
        self.module.close_within(scope, inner);
        Ok(())
    }

    /// The functions that `fold.wgsl` calls, for reductions of one domain or for one scan.
    pub(super) fn fold_kernel(&mut self, domain: DomainId, group: &[ValueId]) -> Result<()> {
        // An output cannot be copied into scratch, so it takes its binding first.
        self.sole_array(group[0]);
        self.declare_totals(group)?;
        self.declare_lists(domain)?;
        let run = self.plan.limits.fold_run(self.stage, domain);
        self.module.declare(format!("const RUN = {run}u;"));

        let body = self.module.function("fold_list(list: u32, first: u32, stop: u32) -> Totals");
        let totals = self.accumulators(body, group)?;
        let item = self.walk_part(domain, body)?;
        self.accumulate(item, group, &totals)?;
        self.module.close(self[item].scope);
        self.give_back(body, &totals);

        let body = self.module.function("save_carry(group: u32, totals: Totals)");
        self.save(body, group, Array::Carries, "group")?;
        if let Op::Scan { .. } = self.stage[group[0]].op {
            self.declare_rescan(domain, group[0])?;
        } else {
            let body = self.module.function("save_list(list: u32, totals: Totals)");
            self.save(body, group, Array::Totals, "list")?;
            self.module.declare(include_str!("reduce.wgsl"));
        }
        self.declare_chunks();
        self.module.declare(include_str!("uniform.wgsl"));
        self.module.declare(include_str!("fold.wgsl"));
        Ok(())
    }

    /// `element_count`, `first_of` and `list_at`, by which a skeleton finds its way through a domain's lists.
    pub(super) fn declare_lists(&mut self, domain: DomainId) -> Result<()> {
        let (length, first) = (self.length(domain)?, self.first_of(domain, "list")?);
        let list = self.list_at(domain, "position", "floor")?;
        self.module.expression_function("element_count() -> u32", &length);
        self.module.expression_function("first_of(list: u32) -> u32", &first);
        self.module.expression_function("list_at(position: u32, floor: u32) -> u32", &list);
        Ok(())
    }

    fn declare_totals(&mut self, group: &[ValueId]) -> Result<()> {
        let dtypes: Vec<DType> = group.iter().flat_map(|&id| columns(self.stage, id)).map(Scalar::dtype).collect();
        let member = |(place, &dtype)| match dtype {
            // naga gives a boolean one byte in the layout that it hands to a driver, whose own booleans take four.
            DType::Bool => format!("@align(4) m{place}: bool"),
            _ => format!("m{place}: {}", self.module.library.register_type(dtype)),
        };
        let members: Vec<String> = dtypes.iter().enumerate().map(member).collect();
        self.module.declare(format!("struct Totals {{ {} }}", members.join(", ")));
        // Each thread shares its totals, which may be padded, and the number of its list.
        let bytes = dtypes.iter().map(|dtype| dtype.size().max(4) as u64).sum::<u64>();
        self.usage.workgroup_bytes += self.plan.limits.threads * (bytes.next_multiple_of(8) + 4) + 4;

        let (body, identities) = (self.module.function("nothing() -> Totals"), self.identities(group)?);
        self.give_back(body, &identities);

        let body = self.module.function("combine(earlier: Totals, later: Totals) -> Totals");
        let (earlier, later) = (self.members(group, "earlier"), self.members(group, "later"));
        let totals = self.combine(body, group, &earlier, &later, Order::Given)?;
        self.give_back(body, &totals);
        Ok(())
    }

    fn declare_rescan(&mut self, domain: DomainId, id: ValueId) -> Result<()> {
        let body = self.module.function("scan_list(list: u32, first: u32, stop: u32, before: Totals)");
        let totals = self.accumulators(body, &[id])?;
        let item = self.walk_part(domain, body)?;
        self.accumulate(item, &[id], &totals)?;
        // Items that were added to a large total one at a time would each be rounded away.
        let running = self.combine(self[item].scope, &[id], &self.members(&[id], "before"), &totals, Order::Given)?;
        self.store_running(item, id, &running[0][0])?;
        self.module.close(self[item].scope);
        self.module.close(body);

        let body = self.module.function("carried(first: u32, stop: u32) -> Totals");
        let totals = self.accumulators(body, &[id])?;
        self.add_carries(body, &[id], &totals, "first", "stop")?;
        self.give_back(body, &totals);
        self.module.constant_function("round_number", Argument::Round);
        self.module.declare(include_str!("scan.wgsl"));
        Ok(())
    }

    /// Opens a loop over `first..stop` of `list`.
    fn walk_part(&mut self, domain: DomainId, body: Scope) -> Result<At> {
        let list = self.cursor_at(parent(self.stage, domain), body, "list");
        self[list].repeated = true;
        self.walk(list, domain, body, "first", "stop")
    }

    /// Joins what the fold kernel left of a long list: a carry from each chunk that it runs through, and the rest.
    fn collect(&mut self, at: At, group: &[ValueId], totals: &Totals) -> Result<()> {
        let (child, scope, list) = (listed(self.stage, group[0]), self[at].scope, self.position(at)?);
        group.iter().for_each(|&id| self.need(Job::Fold(id)));
        let (start, stop) = (self.first_of(child, &list)?, self.first_of(child, &format!("{list} + 1u"))?);
        let (start, stop) = (self.module.bind(scope, start), self.module.bind(scope, stop));
        let inner = self.module.open(scope, &format!("if {start} < {stop}"));
        let (length, groups) = (self.length(child)?, self.module.argument(Argument::FoldGroups(child)));
        let tile = self.plan.limits.threads * self.plan.limits.fold_run(self.stage, child);
        self.declare_chunks();
        let chunk = self.module.bind(inner, format!("chunk_length({length}, {groups}, {tile}u)"));
        let last = self.module.bind(inner, format!("({stop} - 1u) / {chunk}"));
        self.add_carries(inner, group, totals, &format!("{start} / {chunk}"), &last)?;
        let rest = self.loads(inner, group, Array::Totals, &list)?;
        self.add(inner, group, totals, &rest)?;
        self.module.close(inner);
        Ok(())
    }

    /// There is a carry for each workgroup at most. They are added in batches, which keeps a float's error small.
    fn add_carries(&mut self, scope: Scope, group: &[ValueId], totals: &Totals, first: &str, stop: &str) -> Result<()> {
        let (batch, chunk) = (self.module.name("batch"), self.module.name("chunk"));
        let outer = self.module.open(scope, &format!("for (var {batch} = {first}; {batch} < {stop}; {batch} += 32u)"));
        let subtotals = self.accumulators(outer, group)?;
        let header = format!("for (var {chunk} = {batch}; {chunk} < min({batch} + 32u, {stop}); {chunk}++)");
        let inner = self.module.open(outer, &header);
        let carries = self.loads(inner, group, Array::Carries, &chunk)?;
        self.add(inner, group, &subtotals, &carries)?;
        self.module.close(inner);
        self.add(outer, group, totals, &subtotals)?;
        self.module.close(outer);
        Ok(())
    }

    pub(super) fn store_running(&mut self, item: At, id: ValueId, total: &str) -> Result<()> {
        let (scope, position) = (self[item].scope, self.position(item)?);
        self.store_result(scope, id, &position, total)
    }

    pub(super) fn accumulate(&mut self, item: At, group: &[ValueId], totals: &Totals) -> Result<()> {
        let (stage, scope) = (self.stage, self[item].scope);
        self.values(item, &group.iter().flat_map(|&id| stage[id].op.operands()).collect::<Vec<_>>())?;
        let mut items = Totals::new();
        for &id in group {
            let mut operands = self.values(item, &stage[id].op.operands().collect::<Vec<_>>())?;
            if let Op::ArgReduce { value, .. } = stage[id].op {
                let is_nan = self.module.library.is_nan(stage[value].dtype, &operands[0])?;
                let (is_nan, place) = (self.module.bind(scope, is_nan), self.local(item)?);
                let mask = operands.get(1).map_or("true", String::as_str);
                let best = self.module.bind(scope, format!("select(-1, i32({place}), {mask} & !{is_nan})"));
                let lead =
                    self.module.bind(scope, format!("select({NO_ITEM}u, 2u * {place} + u32(!{is_nan}), {mask})"));
                operands.splice(1.., [best, lead]);
            }
            items.push(operands);
        }
        self.add(scope, group, totals, &items)
    }

    pub(super) fn add(&mut self, scope: Scope, group: &[ValueId], totals: &Totals, later: &Totals) -> Result<()> {
        let sums = self.combine(scope, group, totals, later, Order::Given)?;
        self.assign(scope, totals, &sums);
        Ok(())
    }

    pub(super) fn assign(&mut self, scope: Scope, totals: &Totals, values: &Totals) {
        for (total, value) in totals.concat().iter().zip(values.concat()) {
            self.module.line(scope, format!("{total} = {value};"));
        }
    }

    pub(super) fn combine(
        &mut self,
        scope: Scope,
        group: &[ValueId],
        first: &Totals,
        second: &Totals,
        order: Order,
    ) -> Result<Totals> {
        let mut totals = Totals::new();
        for ((&id, a), b) in group.iter().zip(first).zip(second) {
            totals.push(match self.stage[id].op {
                Op::ArgReduce { extreme, value, .. } => {
                    let (library, dtype) = (&mut self.module.library, self.stage[value].dtype);
                    let mut prefers = library.prefers(extreme, dtype, &b[0], &a[0])?;
                    if order == Order::Any {
                        let loses = library.prefers(extreme, dtype, &a[0], &b[0])?;
                        prefers = format!("{prefers} | (({} < {}) & !{loses})", b[1], a[1]);
                    }
                    let wins = self.module.bind(scope, format!("({} >= 0) & (({} < 0) | {prefers})", b[1], a[1]));
                    let [item, place] = [0, 1].map(|column| format!("select({}, {}, {wins})", a[column], b[column]));
                    vec![item, place, format!("min({}, {})", a[2], b[2])]
                }
                Op::Reduce { fold, .. } | Op::Scan { fold, .. } => {
                    vec![self.module.library.fold(fold, self.stage[id].dtype, &a[0], &b[0])?]
                }
                _ => Vec::new(),
            });
        }
        Ok(totals)
    }

    pub(super) fn identities(&mut self, group: &[ValueId]) -> Result<Totals> {
        let library = &mut self.module.library;
        group.iter().map(|&id| columns(self.stage, id).into_iter().map(|x| library.literal(x)).collect()).collect()
    }

    /// Variables that start at the identities.
    pub(super) fn accumulators(&mut self, scope: Scope, group: &[ValueId]) -> Result<Totals> {
        let identities = self.identities(group)?;
        Ok(identities.iter().map(|total| total.iter().map(|x| self.module.variable(scope, x)).collect()).collect())
    }

    fn members(&self, group: &[ValueId], of: &str) -> Totals {
        let mut members = (0..).map(|place| format!("{of}.m{place}"));
        group.iter().map(|&id| members.by_ref().take(columns(self.stage, id).len()).collect()).collect()
    }

    fn loads(
        &mut self,
        scope: Scope,
        group: &[ValueId],
        array: fn(ValueId, usize) -> Array,
        at: &str,
    ) -> Result<Totals> {
        let mut totals = vec![Vec::new(); group.len()];
        for (&id, total) in group.iter().zip(&mut totals) {
            for (column, identity) in columns(self.stage, id).into_iter().enumerate() {
                let element = self.module.load(array(id, column), identity.dtype(), at)?;
                total.push(self.module.bind(scope, element));
            }
        }
        Ok(totals)
    }

    /// Ends a function by storing its `totals`.
    fn save(&mut self, body: Scope, group: &[ValueId], array: fn(ValueId, usize) -> Array, at: &str) -> Result<()> {
        for (&id, total) in group.iter().zip(self.members(group, "totals")) {
            for (column, identity) in columns(self.stage, id).into_iter().enumerate() {
                self.module.store(body, array(id, column), identity.dtype(), at, &total[column])?;
            }
        }
        self.module.close(body);
        Ok(())
    }

    fn give_back(&mut self, body: Scope, totals: &Totals) {
        self.module.line(body, format!("return Totals({});", totals.concat().join(", ")));
        self.module.close(body);
    }
}
