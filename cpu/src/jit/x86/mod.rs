//! Writes a formula's loop in AVX2 or AVX-512, which differ in the instructions of its body.
//!
//! The loop is a System V function of a [`Workspace`] and a number of positions, which it takes a step at a time.

mod assembler;
mod avx2;
mod avx512;
mod opcodes;

use std::mem::offset_of;

use self::assembler::*;
use self::avx2::Avx2;
use self::avx512::Avx512;
use self::opcodes::{Opcode, VMOVNTPS, VMOVUPS_STORE};
use super::allocate::{Allocated, Allocation, Held, HeldRegisters, Invariant, Source, allocate};
use super::formula::{Address, Formula, Instruction, Pointer};
use super::workspace::{Emitted, Workspace};
use crate::memory::PREFETCH_DISTANCE;
use crate::processor::{InstructionSet, Processor, StorePolicy};

/// The function's arguments.
const WORKSPACE: Register = RDI;
const LENGTH: Register = RSI;
const POSITION: Register = RCX;
const CELL: Register = RDX;
const SCRATCH: [Register; 2] = [RAX, R11];
const FREE: [Register; 9] = [R8, R9, R10, RBX, RBP, R12, R13, R14, R15];
const CALLEE_SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];

/// What an instruction set does with vectors.
trait Vectors: Default {
    const BYTES: usize;
    const REGISTERS: usize;

    fn fill_slot(&mut self, emitter: &mut Emitter, invariant: Invariant, slot: usize);
    fn instruction(&mut self, emitter: &mut Emitter, instruction: Allocated);
}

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
pub fn emit(formula: &Formula, streamed: &[Pointer], Processor { simd, stores }: Processor) -> Option<Emitted> {
    let held = HeldRegisters::new(formula, &FREE);
    let emitter = Emitter { formula, streamed, stores, out: Assembler::default(), held, ahead: 0 };
    if simd.has(InstructionSet::Avx512) { emitter.function::<Avx512>() } else { emitter.function::<Avx2>() }
}

fn at(base: Register, index: Option<(Register, usize)>, displacement: usize) -> Operand {
    Operand::Memory { base, index, displacement }
}

impl Emitter<'_> {
    fn function<V: Vectors>(mut self) -> Option<Emitted> {
        let Allocation { invariants, body } = allocate(self.formula, V::REGISTERS, true)?;
        let (mut vectors, lanes) = (V::default(), V::BYTES / self.formula.width);
        let step = lanes.max(self.formula.step());
        CALLEE_SAVED.iter().for_each(|&register| self.out.push(register));
        invariants.iter().for_each(|&(invariant, slot)| vectors.fill_slot(&mut self, invariant, slot));
        let [pointers, rows] = self.held.pointers_and_rows();
        pointers.into_iter().for_each(|(pointer, register)| self.fetch(pointer, register));
        [POSITION, CELL].iter().for_each(|&counter| self.out.set(counter, 0));

        let start = self.out.code.len();
        rows.into_iter().for_each(|(row, register)| self.fetch(row, register));
        self.prefetch_columns();
        for ahead in (0..step).step_by(lanes) {
            self.ahead = ahead;
            body.iter().for_each(|&instruction| vectors.instruction(&mut self, instruction));
        }
        self.out.add(CELL, 1);
        self.out.add(POSITION, step as i8);
        self.out.repeat_while_less(POSITION, LENGTH, start);

        CALLEE_SAVED.iter().rev().for_each(|&register| self.out.pop(register));
        self.out.leave();
        Some(Emitted { code: self.out.code, step, alignment: V::BYTES })
    }

    /// The processor's own guesses start anew with each tile, which is slow when memory is busy.
    fn prefetch_columns(&mut self) {
        for instruction in &self.formula.instructions {
            let (of, size) = match *instruction {
                Instruction::Memory(Address::Elements { of, size })
                    if !self.streamed.is_empty() || self.formula.inputs.contains(&of) =>
                {
                    (of, size)
                }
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

    /// The instruction that writes numbers there.
    fn store(&self, to: Address) -> Opcode {
        match to {
            Address::Elements { of, .. } if self.writes(of, StorePolicy::NonTemporal) => VMOVNTPS,
            _ => VMOVUPS_STORE,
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
