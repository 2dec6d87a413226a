//! Loads a loop's inputs some turns before they are used. A light loop does little but wait for memory, and compilers
//! start a load only once the arithmetic on the one before has been issued.

use gawky_kernels::{Domain, DomainId, Result, ValueId};

use super::cursor::At;
use super::module::Scope;
use super::{Emitter, Source};

/// Each takes a register for each turn that it is ahead.
pub(super) const MAX_INPUTS_LOADED_AHEAD: usize = 4;

/// The turns whose inputs a fold loads at once.
const TURNS_AT_ONCE: usize = 4;

/// Where the items of a loop's coming turns lie.
#[derive(Clone)]
pub(super) struct Ahead {
    /// The positions whose inputs are loaded before the loop, in this scope.
    first: (Vec<String>, Scope),
    /// The loop's body, and the position whose inputs each turn loads for a later one.
    body: Scope,
    next: Option<String>,
    inputs: usize,
}

impl Emitter<'_> {
    /// Whether reductions do little but load the items of stored lists.
    fn waits_for_memory(&self, child: DomainId, group: &[ValueId]) -> bool {
        let mut operands = group.iter().flat_map(|&id| self.stage[id].op.operands());
        matches!(self.stage[child], Domain::Stored { .. })
            && operands.all(|id| !self.plan.values[id.index()].costly_here)
    }

    /// Makes the cursor in a loop's body take its inputs from those that were loaded at `first`, turn by turn.
    pub(super) fn load_ahead_of(&mut self, item: At, first: (Vec<String>, Scope), next: Option<String>) {
        self[item].ahead = Some(Ahead { first, body: self[item].scope, next, inputs: 0 });
    }

    /// An input's element at a cursor, if that has been loaded ahead.
    pub(super) fn loaded_ahead(&mut self, at: At, source: Source) -> Result<Option<String>> {
        let Some(ahead) = self[at].ahead.as_mut().filter(|ahead| ahead.inputs < MAX_INPUTS_LOADED_AHEAD) else {
            return Ok(None);
        };
        ahead.inputs += 1;
        let Ahead { first: (positions, before), body, next, .. } = ahead.clone();
        let mut queue = Vec::new();
        for position in positions {
            let element = self.source(source, &position)?;
            queue.push(self.module.variable(before, element));
        }
        let current = self.module.bind(body, &queue[0]);
        let last = next.map(|position| self.source(source, &position)).transpose()?;
        for (variable, later) in queue.iter().zip(queue[1..].iter().chain(&last)) {
            self.module.line(body, format!("{variable} = {later};"));
        }
        Ok(Some(current))
    }

    /// Opens a loop over `turns` items of a list, `stride` apart, for some reductions. Gives the item and the number of
    /// the turn.
    pub(super) fn walk_strided(
        &mut self,
        list: At,
        child: DomainId,
        group: &[ValueId],
        scope: Scope,
        [first, stride, turns]: [&str; 3],
    ) -> Result<(At, String)> {
        self.walks(child);
        if !self.waits_for_memory(child, group) {
            // A compiler can unroll a counted loop.
            let turn = self.module.name("turn");
            let body = self.module.open(scope, &format!("for (var {turn} = 0u; {turn} < {turns}; {turn}++)"));
            let local = self.module.bind(body, format!("{first} + {turn} * {stride}"));
            let item = self.child(list, child, body, &local);
            self[item].repeated = false;
            return Ok((item, turn));
        }
        let (start, [batch, step]) = (self.start(list, child)?, ["batch", "step"].map(|name| self.module.name(name)));
        let batches = format!("for (var {batch} = 0u; {batch} < {turns}; {batch} += {TURNS_AT_ONCE}u)");
        let outer = self.module.open(scope, &batches);
        // A load is clamped, since a branch around it would keep it from starting early.
        let position = |step| format!("{start} + {first} + min({batch} + {step}u, {turns} - 1u) * {stride}");
        let positions = (0..TURNS_AT_ONCE).map(|step| self.module.bind(outer, position(step))).collect();
        let body = self.module.open(outer, &format!("for (var {step} = 0u; {step} < {TURNS_AT_ONCE}u; {step}++)"));
        let turn = self.module.bind(body, format!("{batch} + {step}"));
        let local = self.module.bind(body, format!("{first} + {turn} * {stride}"));
        let item = self.child(list, child, body, &local);
        self.load_ahead_of(item, (positions, outer), None);
        (self[item].scope, self[item].repeated) = (self.module.open(body, &format!("if {turn} < {turns}")), false);
        Ok((item, turn))
    }
}
