//! Gives a formula's values vector registers, and its pointers general ones, for any target.

use std::cmp::Reverse;
use std::mem::offset_of;

use super::formula::{Address, Formula, Instruction, Op, Pointer, Value};
use super::workspace::{MAX_SLOTS, SLOT_BYTES, Workspace};

/// The number of a vector register.
pub type VectorRegister = u8;

#[derive(Clone, Copy)]
pub enum Source {
    Register(VectorRegister),
    /// So many bytes into the workspace.
    Slot(usize),
    /// Never a uniform value, which has a slot.
    Memory(Address),
}

/// An instruction whose operands have been placed.
#[derive(Clone, Copy)]
pub enum Allocated {
    Load { to: VectorRegister, from: Source },
    Spill { slot: usize, from: VectorRegister },
    Compute { op: Op, to: VectorRegister, first: Option<VectorRegister>, second: Source, mask: Option<VectorRegister> },
    Store { to: Address, from: VectorRegister, is_bool: bool },
}

/// A value that is put in a slot before the loop, where it needs no register to point at it.
#[derive(Clone, Copy)]
pub enum Invariant {
    Constant(u64),
    Uniform(Pointer),
}

pub struct Allocation {
    /// Each with its slot.
    pub invariants: Vec<(Invariant, usize)>,
    /// Computes one register's worth of positions.
    pub body: Vec<Allocated>,
}

/// What a general register can hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Held {
    Pointer(Pointer),
    /// The current cell's element of some rows.
    Row(Pointer),
}

/// The general registers that hold one thing each for a whole loop.
pub struct HeldRegisters<R>(Vec<(Held, R)>);

impl<R: Copy> HeldRegisters<R> {
    pub fn new(formula: &Formula, free: &[R]) -> HeldRegisters<R> {
        HeldRegisters(most_used(formula).into_iter().zip(free.iter().copied()).collect())
    }

    pub fn register_of(&self, wanted: Held) -> Option<R> {
        self.0.iter().find(|(held, _)| *held == wanted).map(|&(_, register)| register)
    }

    /// Those that are loaded before the loop, and those that are loaded in each turn.
    pub fn pointers_and_rows(&self) -> [Vec<(Held, R)>; 2] {
        let (pointers, rows) = self.0.iter().partition(|(held, _)| matches!(held, Held::Pointer(_)));
        [pointers, rows]
    }
}

/// All that a formula wants in general registers, the most used first.
fn most_used(formula: &Formula) -> Vec<Held> {
    let wants = formula.instructions.iter().flat_map(|instruction| match instruction.address() {
        Some(Address::Elements { of, .. }) => vec![Held::Pointer(of)],
        Some(Address::Cell { table, rows, .. }) => vec![Held::Row(rows), Held::Pointer(table)],
        _ => vec![],
    });
    let wants: Vec<Held> = wants.collect();
    let mut held: Vec<Held> = Vec::new();
    wants.iter().for_each(|want| held.extend((!held.contains(want)).then_some(*want)));
    held.sort_by_key(|held| Reverse(wants.iter().filter(|&want| want == held).count()));
    held
}

/// `None` if the workspace is too small. With `reads_memory`, an operation's second operand need not be loaded first.
pub fn allocate(formula: &Formula, registers: usize, reads_memory: bool) -> Option<Allocation> {
    let instructions = &formula.instructions[..];
    let mut readers = vec![Vec::new(); instructions.len()];
    for (number, instruction) in instructions.iter().enumerate() {
        instruction.operands().for_each(|operand| readers[operand].push(number));
    }
    let (slots, held) = (vec![None; instructions.len()], vec![None; registers]);
    let mut allocator = Allocator { instructions, readers, slots, held, body: Vec::new() };
    let mut invariants = Vec::new();
    for (now, &instruction) in instructions.iter().enumerate() {
        let allocated = match instruction {
            Instruction::Constant(_) | Instruction::Memory(_) if allocator.readers[now].is_empty() => continue,
            Instruction::Constant(bits) => {
                invariants.push((Invariant::Constant(bits), allocator.slot(now)));
                continue;
            }
            Instruction::Memory(Address::Uniform(pointer)) => {
                invariants.push((Invariant::Uniform(pointer), allocator.slot(now)));
                continue;
            }
            Instruction::Memory(_) => continue,
            Instruction::Compute { op, first, second, mask } => {
                let [first, mask] = [first, mask].map(|value| value.map(|value| allocator.in_register(value, now)));
                let second = match allocator.register_of(second) {
                    None if reads_memory => allocator.in_memory(second),
                    _ => Source::Register(allocator.in_register(second, now)),
                };
                Allocated::Compute { op, to: allocator.claim(now, now + 1), first, second, mask }
            }
            Instruction::Store { to, value, is_bool } => {
                Allocated::Store { to, from: allocator.in_register(value, now), is_bool }
            }
        };
        allocator.body.push(allocated);
    }
    (allocator.slots.iter().flatten().count() <= MAX_SLOTS).then_some(Allocation { invariants, body: allocator.body })
}

struct Allocator<'a> {
    instructions: &'a [Instruction],
    /// For each value, the instructions that read it.
    readers: Vec<Vec<usize>>,
    /// For each value, its place among the workspace's vectors.
    slots: Vec<Option<usize>>,
    /// For each register.
    held: Vec<Option<Value>>,
    body: Vec<Allocated>,
}

impl Allocator<'_> {
    fn register_of(&self, value: Value) -> Option<VectorRegister> {
        self.held.iter().position(|&held| held == Some(value)).map(|register| register as VectorRegister)
    }

    fn in_register(&mut self, value: Value, now: usize) -> VectorRegister {
        self.register_of(value).unwrap_or_else(|| {
            let (to, from) = (self.claim(value, now), self.in_memory(value));
            self.body.push(Allocated::Load { to, from });
            to
        })
    }

    /// Takes the register whose value is needed last from instruction `from` on, which is Belady's rule.
    fn claim(&mut self, value: Value, from: usize) -> VectorRegister {
        let next_read = |held: Option<Value>| self.readers[held?].iter().copied().find(|&reader| reader >= from);
        let register =
            (0..self.held.len()).min_by_key(|&register| next_read(self.held[register]).map(Reverse)).unwrap_or(0);
        let is_needed = next_read(self.held[register]).is_some();
        if let Some(evicted) = self.held[register].replace(value).filter(|_| is_needed)
            && let Instruction::Compute { .. } = self.instructions[evicted]
        {
            let slot = self.slot(evicted);
            self.body.push(Allocated::Spill { slot, from: register as VectorRegister });
        }
        register as VectorRegister
    }

    /// Where a value is that has no register.
    fn in_memory(&mut self, value: Value) -> Source {
        match self.instructions[value] {
            Instruction::Memory(address) if !matches!(address, Address::Uniform(_)) => Source::Memory(address),
            _ => Source::Slot(self.slot(value)),
        }
    }

    fn slot(&mut self, value: Value) -> usize {
        let next = self.slots.iter().flatten().count();
        offset_of!(Workspace, slots) + SLOT_BYTES * *self.slots[value].get_or_insert(next)
    }
}
