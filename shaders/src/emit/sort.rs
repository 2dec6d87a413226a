//! Sorts lists: each element counts its rank in a short run, and `merge.wgsl` joins the runs of longer lists.

use gawky_kernels::{Binary, DType, Extreme, Failure, Op, Result, Stage, ValueId};

use super::cursor::At;
use super::{Argument, Array, Emitter};
use crate::limits::SORTED_RUN;

/// The dtype of the keys that a sort compares.
pub(crate) fn key_dtype(stage: &Stage, id: ValueId) -> DType {
    if stage[id].op.operands().any(|key| stage[key].dtype.size() == 8) { DType::U64 } else { DType::U32 }
}

impl Emitter<'_> {
    pub(super) fn sort_runs(&mut self, at: At, id: ValueId) -> Result<()> {
        let Op::ArgSort { first, key } = self.stage[id].op else {
            return Err(Failure::Invalid(format!("{id} is not a sort")));
        };
        let (domain, scope, dtype) = (self[at].domain, self[at].scope, key_dtype(self.stage, id));
        let (list, local, position) = (self.parent(at)?, self.local(at)?, self.position(at)?);
        let (count, own) = (self.count(list, domain)?, self.sort_key(at, first, key)?);
        let start = self.module.bind(scope, format!("{local} / {SORTED_RUN}u * {SORTED_RUN}u"));
        let stop = self.module.bind(scope, format!("min({start} + {SORTED_RUN}u, {count})"));
        let place = self.module.variable(scope, format!("{position} - {local} + {start}"));

        let rival = self.walk(list, domain, scope, &start, &stop)?;
        self[rival].repeated = true;
        let (other, other_local) = (self.sort_key(rival, first, key)?, self.local(rival)?);
        let less = self.module.library.binary(Binary::Lt, dtype, &other, &own)?;
        let equal = self.module.library.binary(Binary::Eq, dtype, &other, &own)?;
        self.module.line(self[rival].scope, format!("{place} += u32({less} | ({equal} & ({other_local} < {local})));"));
        self.module.close(self[rival].scope);

        self.declare_once(merge_rounds());
        let rounds = self.module.bind(scope, format!("merge_rounds({count})"));
        let [places, keys] = self.sides(id, &format!("({rounds} & 1u)"));
        self.module.store_at(scope, &places, DType::U32, &place, &local)?;
        let merged = self.module.open(scope, &format!("if {rounds} > 0u"));
        self.module.store_at(merged, &keys, dtype, &place, &own)?;
        self.module.close(merged);
        Ok(())
    }

    /// The functions that `merge.wgsl` calls.
    pub(super) fn merge_kernel(&mut self, id: ValueId) -> Result<()> {
        let dtype = key_dtype(self.stage, id);
        self.declare_lists(self.stage[id].domain)?;
        self.module.constant_function("round_number", Argument::Round);
        self.module.declare(format!("const RUN = {}u;\nconst SORTED_RUN = {SORTED_RUN}u;", self.plan.limits.run()));
        self.module.declare(merge_rounds());
        let (sources, targets) = (self.sides(id, "side"), self.sides(id, "(side ^ 1u)"));

        let [a, b] = ["a", "b"].map(|at| self.module.load_at(&sources[1], dtype, at));
        let less = self.module.library.binary(Binary::Lt, dtype, &a?, &b?)?;
        self.module.expression_function("precedes(side: u32, a: u32, b: u32) -> bool", &less);

        let body = self.module.function("carry_over(side: u32, source: u32, position: u32)");
        for ((source, target), dtype) in sources.iter().zip(&targets).zip([DType::U32, dtype]) {
            let element = self.module.load_at(source, dtype, "source")?;
            self.module.store_at(body, target, dtype, "position", &element)?;
        }
        self.module.close(body);
        self.module.declare(include_str!("merge.wgsl"));
        self.declare_chunks();
        self.module.declare(include_str!("map.wgsl"));
        Ok(())
    }

    fn sort_key(&mut self, at: At, first: Extreme, key: ValueId) -> Result<String> {
        let element = self.value(at, key)?;
        let key = self.module.library.sort_key(first, self.stage[key].dtype, &element)?;
        Ok(self.module.bind(self[at].scope, key))
    }

    /// The addresses of the places and the keys on one side.
    fn sides(&mut self, id: ValueId, side: &str) -> [String; 2] {
        [[Array::Value(id), Array::SparePlaces(id)], [Array::Keys(id, 0), Array::Keys(id, 1)]].map(|sides| {
            let [zero, one] = sides.map(|array| self.module.argument(Argument::Address(array)));
            format!("select({zero}, {one}, {side} == 1u)")
        })
    }
}

fn merge_rounds() -> String {
    format!("fn merge_rounds(count: u32) -> u32 {{ return 32u - countLeadingZeros((count - 1u) / {SORTED_RUN}u); }}")
}
