//! Sorts lists, in one of three ways by their lengths: see [`Sorting`](crate::lower::Sorting).

use gawky_kernels::{Binary, DType, Failure, Op, Result, Stage, ValueId};

use super::cursor::At;
use super::module::Scope;
use super::{Argument, Array, Emitter, Grid, Step};
use crate::limits::RADIX;
use crate::lower::{Plan, parent};

/// The launches of one pass of a radix sort, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RadixPhase {
    Count,
    Sum,
    Move,
}

/// The dtype of the keys that a sort compares.
pub(crate) fn key_dtype(stage: &Stage, id: ValueId) -> DType {
    if stage[id].op.operands().any(|key| stage[key].dtype.size() == 8) { DType::U64 } else { DType::U32 }
}

/// The launches that sort the lists which are too long for a tile. All passes share three kernels.
pub(super) fn radix_steps(plan: &Plan, id: ValueId) -> Result<Vec<Step>> {
    let host = plan.stage[id].domain;
    let kernel = |phase| {
        let mut emitter = Emitter::new(plan);
        emitter.radix_kernel(id, phase)?;
        Ok((phase, emitter.module.finish(Grid::Radix { host, phase, pass: 0 }, format!("of {id}"))))
    };
    let kernels =
        [RadixPhase::Count, RadixPhase::Sum, RadixPhase::Move].into_iter().map(kernel).collect::<Result<Vec<_>>>()?;
    let of_pass = |pass| {
        kernels.iter().map(move |&(phase, ref step)| Step {
            summary: format!("{}, byte {pass}", step.summary),
            grid: Grid::Radix { host, phase, pass },
            ..step.clone()
        })
    };
    Ok((0..key_dtype(plan.stage, id).size() as u64).flat_map(of_pass).collect())
}

impl Emitter<'_> {
    /// Stores an element's place at its rank, which it finds by counting the elements of its list that precede it.
    pub(super) fn sort_by_counting(&mut self, at: At, id: ValueId) -> Result<()> {
        let (domain, scope, dtype) = (self[at].domain, self[at].scope, key_dtype(self.stage, id));
        let (list, local, position) = (self.parent(at)?, self.local(at)?, self.position(at)?);
        let (count, own) = (self.count(list, domain)?, self.sort_key(at, id)?);
        let place = self.module.variable(scope, format!("{position} - {local}"));

        let rival = self.walk(list, domain, scope, "0u", &count)?;
        self[rival].repeated = true;
        let (other, other_local) = (self.sort_key(rival, id)?, self.local(rival)?);
        let less = self.module.library.binary(Binary::Lt, dtype, &other, &own)?;
        let equal = self.module.library.binary(Binary::Eq, dtype, &other, &own)?;
        self.module.line(self[rival].scope, format!("{place} += u32({less} | ({equal} & ({other_local} < {local})));"));
        self.module.close(self[rival].scope);
        self.store_place(scope, id, &place, &local)
    }

    /// The functions that `sort_tiles.wgsl` calls.
    pub(super) fn tiles_kernel(&mut self, id: ValueId) -> Result<()> {
        self.declare_tiles(id)?;
        self.declare_key_at(id)?;
        let less = self.module.library.binary(Binary::Lt, key_dtype(self.stage, id), "a", "b")?;
        self.module.expression_function("precedes(a: Key, b: Key) -> bool", &less);
        let body = self.module.function("save_place(position: u32, place: u32)");
        self.store_place(body, id, "position", "place")?;
        self.module.close(body);
        self.module.declare(include_str!("sort_tiles.wgsl"));
        Ok(())
    }

    /// The functions that `radix.wgsl` and its phases call. Passes alternate between two sides of keys and of places.
    fn radix_kernel(&mut self, id: ValueId, phase: RadixPhase) -> Result<()> {
        let (dtype, cell) = (key_dtype(self.stage, id), format!("row * {RADIX}u + digit"));
        let count = self.module.load(Array::DigitCounts(id), DType::U32, &cell)?;
        self.module.expression_function("load_count(row: u32, digit: u32) -> u32", &count);
        let body = self.module.function("save_count(row: u32, digit: u32, count: u32)");
        self.module.store(body, Array::DigitCounts(id), DType::U32, &cell, "count")?;
        self.module.close(body);
        self.module.declare(format!("const DIGITS = {RADIX}u;"));
        if phase == RadixPhase::Sum {
            self.module.constant_function("chunk_count", Argument::RadixChunks(self.stage[id].domain));
            self.declare_chunks();
            self.module.declare(include_str!("radix_sum.wgsl"));
            return Ok(());
        }

        self.declare_tiles(id)?;
        self.module.constant_function("pass_number", Argument::Round);
        let word = if dtype.size() == 8 { "select(key.x, key.y, pass_number() >= 4u)" } else { "key" };
        self.module.expression_function(
            "digit_of(key: Key) -> u32",
            &format!("({word} >> (pass_number() % 4u * 8u)) % DIGITS"),
        );
        let keys = self.keys(id, "0u");
        let key = self.module.load_at(&keys, dtype, "position")?;
        self.module.expression_function("load_key(position: u32) -> Key", &key);
        self.module.declare(include_str!("radix.wgsl"));
        if phase == RadixPhase::Count {
            self.declare_key_at(id)?;
            let body = self.module.function("save_first_key(position: u32, key: Key)");
            self.module.store(body, Array::Keys(id, 0), dtype, "position", "key")?;
            self.module.close(body);
            self.module.declare(include_str!("radix_count.wgsl"));
            return Ok(());
        }

        let body = self.module.function("move_item(first: u32, position: u32, destination: u32)");
        let place = self.module.variable(body, "position - first");
        // The last pass is odd, and so leaves the places in the result.
        let odd = self.module.open(body, "if pass_number() % 2u == 1u");
        let spare = self.module.load(Array::SparePlaces(id), DType::U32, "position")?;
        self.store_place(odd, id, "destination", &spare)?;
        self.module.close(odd);
        let even = self.module.open(body, "else");
        let stored = match self.sole_array(id) {
            Some(array) => format!("u32({array}[position])"),
            None => self.module.load(Array::Value(id), DType::U32, "position")?,
        };
        self.module.line(even, format!("if pass_number() > 0u {{ {place} = {stored}; }}"));
        self.module.store(even, Array::SparePlaces(id), DType::U32, "destination", &place)?;
        self.module.close(even);
        let next_keys = self.keys(id, "1u");
        let goes_on = self.module.open(body, &format!("if pass_number() + 1u < {}u", dtype.size()));
        self.module.store_at(goes_on, &next_keys, dtype, "destination", "load_key(position)")?;
        self.module.close(goes_on);
        self.module.close(body);
        self.module.declare(include_str!("radix_move.wgsl"));
        Ok(())
    }

    fn declare_tiles(&mut self, id: ValueId) -> Result<()> {
        // An output cannot be copied into scratch, so it takes its binding first.
        self.sole_array(id);
        self.declare_lists(self.stage[id].domain)?;
        let (key, run) = (self.module.library.register_type(key_dtype(self.stage, id)), self.plan.limits.sort_run());
        self.module.declare(format!("alias Key = {key};\nconst RUN = {run}u;\nconst TILE = THREADS * RUN;"));
        self.module.declare(include_str!("uniform.wgsl"));
        self.declare_chunks();
        Ok(())
    }

    fn declare_key_at(&mut self, id: ValueId) -> Result<()> {
        let (domain, body) = (self.stage[id].domain, self.module.function("key_at(list: u32, local: u32) -> Key"));
        let list = self.cursor_at(parent(self.stage, domain), body, "list");
        self[list].repeated = true;
        let item = self.child(list, domain, body, "local");
        self[item].repeated = false;
        let key = self.sort_key(item, id)?;
        self.module.line(body, format!("return {key};"));
        self.module.close(body);
        Ok(())
    }

    fn sort_key(&mut self, at: At, id: ValueId) -> Result<String> {
        let Op::ArgSort { first, key } = self.stage[id].op else {
            return Err(Failure::Invalid(format!("{id} is not a sort")));
        };
        let element = self.value(at, key)?;
        let key = self.module.library.sort_key(first, self.stage[key].dtype, &element)?;
        Ok(self.module.bind(self[at].scope, key))
    }

    fn store_place(&mut self, scope: Scope, id: ValueId, position: &str, place: &str) -> Result<()> {
        self.store_result(scope, id, position, &format!("i32({place})"))
    }

    /// The address of the keys that this pass reads, or the one so many `later`.
    fn keys(&mut self, id: ValueId, later: &str) -> String {
        let [even, odd] = [0, 1].map(|side| self.module.argument(Argument::Address(Array::Keys(id, side))));
        format!("select({even}, {odd}, (pass_number() + {later}) % 2u == 1u)")
    }
}
