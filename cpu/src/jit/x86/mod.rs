//! Writes a formula's loop in AVX2.
//!
//! The loop is a System V function of a [`Workspace`] and a number of positions, which it takes [`STEP`] at a time.

mod assembler;
mod opcodes;

use std::mem::offset_of;

use self::assembler::*;
use self::opcodes::{VMOVMSKP, VMOVNTPS, VMOVUPS_LOAD, VMOVUPS_STORE, VPBROADCASTQ};
use super::allocate::{Allocated, Allocation, Held, HeldRegisters, Invariant, Source, allocate};
use super::formula::{Address, Formula, Instruction, Pointer};
use super::workspace::{STEP, VECTOR_BYTES, Workspace};
use crate::memory::PREFETCH_DISTANCE;
use crate::processor::StorePolicy;

/// The function's arguments.
const WORKSPACE: Register = RDI;
const LENGTH: Register = RSI;
const POSITION: Register = RCX;
const CELL: Register = RDX;
const SCRATCH: [Register; 2] = [RAX, R11];
const FREE: [Register; 9] = [R8, R9, R10, RBX, RBP, R12, R13, R14, R15];
const CALLEE_SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];
const VECTOR_REGISTERS: usize = 16;

/// For each byte, its bits as booleans.
static BOOLEANS: [[u8; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = ((entry / 8) >> (entry % 8) & 1) as u8;
        entry += 1;
    }
    table
};

struct Emitter<'a> {
    formula: &'a Formula,
    streamed: &'a [Pointer],
    stores: StorePolicy,
    out: Assembler,
    held: HeldRegisters<Register>,
    /// How many positions past the loop's counter the current vectors begin.
    ahead: usize,
}

/// `None` if the workspace is too small for it. The loop writes through the `streamed` pointers as `stores` says.
pub fn emit(formula: &Formula, streamed: &[Pointer], stores: StorePolicy) -> Option<Vec<u8>> {
    let held = HeldRegisters::new(formula, &FREE);
    let mut emitter = Emitter { formula, streamed, stores, out: Assembler::default(), held, ahead: 0 };
    emitter.function(&allocate(formula, VECTOR_REGISTERS, true)?);
    Some(emitter.out.code)
}

fn at(base: Register, index: Option<(Register, usize)>, displacement: usize) -> Operand {
    Operand::Memory { base, index, displacement }
}

impl Emitter<'_> {
    fn function(&mut self, Allocation { invariants, body }: &Allocation) {
        CALLEE_SAVED.iter().for_each(|&register| self.out.push(register));
        invariants.iter().for_each(|&(invariant, slot)| self.fill_slot(invariant, slot));
        let [pointers, rows] = self.held.pointers_and_rows();
        pointers.into_iter().for_each(|(pointer, register)| self.fetch(pointer, register));
        [POSITION, CELL].iter().for_each(|&counter| self.out.set(counter, 0));

        let start = self.out.code.len();
        rows.into_iter().for_each(|(row, register)| self.fetch(row, register));
        if !self.streamed.is_empty() {
            self.prefetch_columns();
        }
        for ahead in (0..STEP).step_by(VECTOR_BYTES / self.formula.width) {
            self.ahead = ahead;
            body.iter().for_each(|&instruction| self.instruction(instruction));
        }
        self.out.add(CELL, 1);
        self.out.add(POSITION, STEP as i8);
        self.out.repeat_while_less(POSITION, LENGTH, start);

        CALLEE_SAVED.iter().rev().for_each(|&register| self.out.pop(register));
        self.out.leave();
    }

    /// The processor's own guesses start anew with each tile, which is slow when memory is busy.
    fn prefetch_columns(&mut self) {
        for instruction in &self.formula.instructions {
            let (of, size) = match *instruction {
                Instruction::Memory(Address::Elements { of, size }) => (of, size),
                Instruction::Store { to: Address::Elements { of, size }, .. }
                    if self.writes(of, StorePolicy::Prefetched) =>
                {
                    (of, size)
                }
                _ => continue,
            };
            let base = self.holding(Held::Pointer(of), SCRATCH[0]);
            self.out.prefetch(at(base, Some((POSITION, size)), PREFETCH_DISTANCE));
        }
    }

    fn writes(&self, pointer: Pointer, policy: StorePolicy) -> bool {
        self.streamed.contains(&pointer) && self.stores == policy
    }

    fn fill_slot(&mut self, invariant: Invariant, slot: usize) {
        match invariant {
            Invariant::Constant(bits) => {
                self.out.set(SCRATCH[0], bits);
                self.out.move_to_vector(0, SCRATCH[0]);
                self.out.vector(VPBROADCASTQ, 0, 0, Operand::Register(0));
            }
            Invariant::Uniform(pointer) => {
                self.fetch(Held::Pointer(pointer), SCRATCH[0]);
                self.out.vector(VMOVUPS_LOAD, 0, 0, at(SCRATCH[0], None, 0));
            }
        }
        self.out.vector(VMOVUPS_STORE, 0, 0, at(WORKSPACE, None, slot));
    }

    fn instruction(&mut self, instruction: Allocated) {
        let width = self.formula.width;
        match instruction {
            Allocated::Load { to, from } => {
                let from = self.operand(from);
                self.out.vector(VMOVUPS_LOAD, to, 0, from);
            }
            Allocated::Spill { slot, from } => self.out.vector(VMOVUPS_STORE, from, 0, at(WORKSPACE, None, slot)),
            Allocated::Compute { op, to, first, second, mask } => {
                let ((opcode, immediate), second) = (opcodes::select(op, width), self.operand(second));
                self.out.vector(opcode, to, first.unwrap_or(0), second);
                self.out.code.extend(immediate.or(mask.map(|mask| mask << 4)));
            }
            Allocated::Store { to, from, is_bool: false } => {
                let bypasses = matches!(to, Address::Elements { of, .. } if self.writes(of, StorePolicy::NonTemporal));
                let to = self.address(to);
                self.out.vector(if bypasses { VMOVNTPS } else { VMOVUPS_STORE }, from, 0, to);
            }
            Allocated::Store { to, from, is_bool: true } => {
                let [table, bits] = SCRATCH;
                self.out.vector(VMOVMSKP.of(width), bits, 0, Operand::Register(from));
                self.out.set(table, BOOLEANS.as_ptr().expose_provenance() as u64);
                self.out.load(8, bits, at(table, Some((bits, 8)), 0));
                let to = self.address(to);
                self.out.store(VECTOR_BYTES / width, to, bits);
            }
        }
    }

    /// It may use the scratch registers.
    fn operand(&mut self, source: Source) -> Operand {
        match source {
            Source::Register(register) => Operand::Register(register),
            Source::Slot(slot) => at(WORKSPACE, None, slot),
            Source::Memory(address) => self.address(address),
        }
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
        self.held.register_of(wanted).unwrap_or_else(|| {
            self.fetch(wanted, scratch);
            scratch
        })
    }

    fn fetch(&mut self, wanted: Held, to: Register) {
        let (Held::Pointer(pointer) | Held::Row(pointer)) = wanted;
        self.out.load(8, to, at(WORKSPACE, None, offset_of!(Workspace, pointers) + 8 * pointer));
        if let Held::Row(_) = wanted {
            self.out.load(4, to, at(to, Some((CELL, 4)), 0));
        }
    }
}
