//! Gives a formula's values registers, and writes its loop.
//!
//! The loop is a System V function of a [`Workspace`] and a number of positions, which it takes [`STEP`] at a time.

use std::cmp::Reverse;
use std::mem::offset_of;

use super::assembler::{Assembler, Opcode, Operand, Register};
use super::formula::{Address, Formula, Last, Pointer, Step, Value};
use super::{MOST_SLOTS, STEP, VECTOR_BYTES, Workspace};
use crate::long_writes::LongWrites;
use crate::memory::BYTES_AHEAD;

const SCRATCH: [Register; 2] = [0, 11];
const POSITION: Register = 1;
const CELL: Register = 2;
const LENGTH: Register = 6;
const WORKSPACE: Register = 7;
const FREE: [Register; 9] = [8, 9, 10, 3, 5, 12, 13, 14, 15];
const CALLEE_SAVED: [Register; 6] = [3, 5, 12, 13, 14, 15];

const LOAD: Opcode = Opcode { map: 1, prefixed: false, byte: 0x10 };
const STORE: Opcode = Opcode { map: 1, prefixed: false, byte: 0x11 };
const STORE_PAST_CACHES: Opcode = Opcode { map: 1, prefixed: false, byte: 0x2b };
const BROADCAST: Opcode = Opcode { map: 2, prefixed: true, byte: 0x59 };

/// For each byte, its bits as booleans.
static BOOLEANS: [[u8; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = ((entry / 8) >> (entry % 8) & 1) as u8;
        entry += 1;
    }
    table
};

/// What a general register can hold.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Pointer(Pointer),
    /// The current cell's element of some rows.
    Row(Pointer),
}

struct Emitter<'a> {
    formula: &'a Formula,
    streamed: &'a [Pointer],
    long_writes: LongWrites,
    out: Assembler,
    /// For each of the [`FREE`] registers.
    held: Vec<Held>,
    /// For each value, the steps that read it.
    readers: Vec<Vec<usize>>,
    /// For each value, its place among the workspace's vectors.
    slots: Vec<Option<usize>>,
    vectors: [Option<Value>; 16],
    /// The current step, and how many positions past the loop's counter its vectors begin.
    now: usize,
    ahead: usize,
}

/// `None` if the workspace is too small for it. The loop makes `long_writes` through the `streamed` pointers.
pub(super) fn emit(formula: &Formula, streamed: &[Pointer], long_writes: LongWrites) -> Option<Vec<u8>> {
    let mut readers = vec![Vec::new(); formula.steps.len()];
    for (number, step) in formula.steps.iter().enumerate() {
        step.operands().for_each(|operand| readers[operand].push(number));
    }
    let (out, held, slots) = (Assembler::default(), most_used(formula), vec![None; formula.steps.len()]);
    let mut emitter =
        Emitter { formula, streamed, long_writes, out, held, readers, slots, vectors: [None; 16], now: 0, ahead: 0 };
    emitter.function();
    emitter.slots.iter().flatten().all(|&slot| slot < MOST_SLOTS).then_some(emitter.out.code)
}

fn most_used(formula: &Formula) -> Vec<Held> {
    let wants = formula.steps.iter().flat_map(|step| match *step {
        Step::Memory(Address::Elements { of, .. }) | Step::Store { to: Address::Elements { of, .. }, .. } => {
            vec![Held::Pointer(of)]
        }
        Step::Memory(Address::Cell { table, rows, .. }) | Step::Store { to: Address::Cell { table, rows, .. }, .. } => {
            vec![Held::Row(rows), Held::Pointer(table)]
        }
        _ => vec![],
    });
    let wants: Vec<Held> = wants.collect();
    let mut held: Vec<Held> = Vec::new();
    wants.iter().for_each(|want| held.extend((!held.contains(want)).then_some(*want)));
    held.sort_by_key(|held| Reverse(wants.iter().filter(|&want| want == held).count()));
    held.truncate(FREE.len());
    held
}

fn at(base: Register, index: Option<(Register, usize)>, displacement: usize) -> Operand {
    Operand::Memory { base, index, displacement }
}

impl Emitter<'_> {
    fn function(&mut self) {
        CALLEE_SAVED.iter().for_each(|&register| self.out.push(register));
        self.fill_invariant_slots();
        self.load_held(|held| matches!(held, Held::Pointer(_)));
        [POSITION, CELL].iter().for_each(|&counter| self.out.set(counter, 0));

        let start = self.out.code.len();
        self.load_held(|held| matches!(held, Held::Row(_)));
        if !self.streamed.is_empty() {
            self.prefetch_columns();
        }
        for ahead in (0..STEP).step_by(VECTOR_BYTES / self.formula.width) {
            (self.ahead, self.vectors) = (ahead, [None; 16]);
            for now in 0..self.formula.steps.len() {
                self.now = now;
                self.step();
            }
        }
        self.out.add(CELL, 1);
        self.out.add(POSITION, STEP as i8);
        self.out.repeat_while_less(POSITION, LENGTH, start);

        CALLEE_SAVED.iter().rev().for_each(|&register| self.out.pop(register));
        self.out.leave();
    }

    /// The processor's own guesses start anew with each tile, which is slow when memory is busy.
    fn prefetch_columns(&mut self) {
        for step in &self.formula.steps {
            let (of, size) = match *step {
                Step::Memory(Address::Elements { of, size }) => (of, size),
                Step::Store { to: Address::Elements { of, size }, .. } if self.writes(of, LongWrites::Requested) => {
                    (of, size)
                }
                _ => continue,
            };
            let base = self.holding(Held::Pointer(of), SCRATCH[0]);
            self.out.prefetch(at(base, Some((POSITION, size)), BYTES_AHEAD));
        }
    }

    fn writes(&self, pointer: Pointer, way: LongWrites) -> bool {
        self.streamed.contains(&pointer) && self.long_writes == way
    }

    /// In the workspace, they need no register to point at them.
    fn fill_invariant_slots(&mut self) {
        for (value, step) in self.formula.steps.iter().enumerate() {
            match *step {
                _ if self.readers[value].is_empty() => continue,
                Step::Constant(bits) => {
                    self.out.set(SCRATCH[0], bits);
                    self.out.move_to_vector(0, SCRATCH[0]);
                    self.out.vector(BROADCAST, 0, 0, Operand::Register(0));
                }
                Step::Memory(Address::Uniform(pointer)) => {
                    self.fetch(Held::Pointer(pointer), SCRATCH[0]);
                    self.out.vector(LOAD, 0, 0, at(SCRATCH[0], None, 0));
                }
                _ => continue,
            }
            let slot = self.slot(value);
            self.out.vector(STORE, 0, 0, slot);
        }
    }

    fn step(&mut self) {
        match self.formula.steps[self.now] {
            Step::Memory(_) | Step::Constant(_) => {}
            Step::Compute { opcode, first, second, last } => {
                let first = first.map_or(0, |first| self.in_register(first));
                let last = match last {
                    Last::Nothing => None,
                    Last::Byte(byte) => Some(byte),
                    Last::Mask(mask) => Some(self.in_register(mask) << 4),
                };
                let held_second = self.register_of(second);
                let to = self.claim(self.now, self.now + 1);
                let second = held_second.map_or_else(|| self.in_memory(second), Operand::Register);
                self.out.vector(opcode, to, first, second);
                self.out.code.extend(last);
            }
            Step::Store { to, value, is_bool: false } => {
                let is_past = matches!(to, Address::Elements { of, .. } if self.writes(of, LongWrites::PastCaches));
                let (from, to) = (self.in_register(value), self.address(to));
                self.out.vector(if is_past { STORE_PAST_CACHES } else { STORE }, from, 0, to);
            }
            Step::Store { to, value, is_bool: true } => {
                let (mask, [table, bits]) = (self.in_register(value), SCRATCH);
                self.out.vector(self.formula.float_opcode(0x50), bits, 0, Operand::Register(mask));
                self.out.set(table, BOOLEANS.as_ptr().expose_provenance() as u64);
                self.out.load(8, bits, at(table, Some((bits, 8)), 0));
                let to = self.address(to);
                self.out.store(VECTOR_BYTES / self.formula.width, to, bits);
            }
        }
    }

    fn register_of(&self, value: Value) -> Option<Register> {
        self.vectors.iter().position(|&held| held == Some(value)).map(|register| register as Register)
    }

    fn in_register(&mut self, value: Value) -> Register {
        self.register_of(value).unwrap_or_else(|| {
            let (to, from) = (self.claim(value, self.now), self.in_memory(value));
            self.out.vector(LOAD, to, 0, from);
            to
        })
    }

    /// Takes the register whose value is needed last from step `from` on, which is Belady's rule.
    fn claim(&mut self, value: Value, from: usize) -> Register {
        let next_read = |held: Option<Value>| self.readers[held?].iter().copied().find(|&reader| reader >= from);
        let reads = self.vectors.map(next_read);
        let register = (0..16).min_by_key(|&register| reads[register].map(Reverse)).unwrap_or(0);
        if let Some(evicted) = self.vectors[register].replace(value).filter(|_| reads[register].is_some())
            && let Step::Compute { .. } = self.formula.steps[evicted]
        {
            let slot = self.slot(evicted);
            self.out.vector(STORE, register as Register, 0, slot);
        }
        register as Register
    }

    /// Where a value is that has no register. The operand may use the scratch registers.
    fn in_memory(&mut self, value: Value) -> Operand {
        match self.formula.steps[value] {
            Step::Memory(address) if !matches!(address, Address::Uniform(_)) => self.address(address),
            _ => self.slot(value),
        }
    }

    fn slot(&mut self, value: Value) -> Operand {
        let next = self.slots.iter().flatten().count();
        at(WORKSPACE, None, offset_of!(Workspace, slots) + VECTOR_BYTES * *self.slots[value].get_or_insert(next))
    }

    fn address(&mut self, address: Address) -> Operand {
        let (base, index, size) = match address {
            Address::Uniform(_) => unreachable!("a uniform value has a slot, and is never stored"),
            Address::Elements { of, size } => (of, POSITION, size),
            Address::Cell { table, rows, size } => (table, self.holding(Held::Row(rows), SCRATCH[1]), size),
        };
        at(self.holding(Held::Pointer(base), SCRATCH[0]), Some((index, size)), self.ahead * size)
    }

    fn holding(&mut self, wanted: Held, scratch: Register) -> Register {
        self.held.iter().position(|&held| held == wanted).map(|place| FREE[place]).unwrap_or_else(|| {
            self.fetch(wanted, scratch);
            scratch
        })
    }

    fn load_held(&mut self, is_due: fn(&Held) -> bool) {
        let due = self.held.clone().into_iter().zip(FREE).filter(|(held, _)| is_due(held));
        due.for_each(|(held, register)| self.fetch(held, register));
    }

    fn fetch(&mut self, wanted: Held, to: Register) {
        let (Held::Pointer(pointer) | Held::Row(pointer)) = wanted;
        self.out.load(8, to, at(WORKSPACE, None, offset_of!(Workspace, pointers) + 8 * pointer));
        if let Held::Row(_) = wanted {
            self.out.load(4, to, at(to, Some((CELL, 4)), 0));
        }
    }
}
