//! Writes a formula's loop in NEON.
//!
//! The loop is an AAPCS64 function of a [`Workspace`] and a number of positions, which it takes a step at a time. It
//! uses only registers that its caller saves.

mod opcodes;

use std::mem::offset_of;

use self::opcodes::*;
use super::allocate::{Allocated, Allocation, Held, HeldRegisters, Invariant, Source, VectorRegister, allocate};
use super::formula::{Address, Formula, Op, Pointer};
use super::workspace::{Emitted, Workspace};
use crate::processor::StorePolicy;

type Register = u32;

/// The function's arguments.
const WORKSPACE: Register = 0;
const LENGTH: Register = 1;
const POSITION: Register = 2;
const CELL: Register = 3;
const FREE: [Register; 12] = [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const SCRATCH: [Register; 2] = [16, 17];

const REGISTER_BYTES: usize = 16;
const VECTOR_REGISTERS: usize = 23;
const SCRATCH_VECTOR: Register = 31;

/// The caller keeps values in the vector registers from 8 to 15.
fn vector(register: VectorRegister) -> Register {
    Register::from(if register < 8 { register } else { register + 8 })
}

struct Emitter {
    width: usize,
    step: usize,
    code: Vec<u32>,
    held: HeldRegisters<Register>,
    /// How many positions past the loop's counter the current vectors begin.
    ahead: usize,
}

/// `None` if the workspace is too small for it. ARM's cores notice long runs of stores and bypass their caches by
/// themselves, so streamed results need no other code.
pub fn emit(formula: &Formula, _streamed: &[Pointer], _: StorePolicy) -> Option<Emitted> {
    let (step, held) = (formula.step(), HeldRegisters::new(formula, &FREE));
    let mut emitter = Emitter { width: formula.width, step, code: Vec::new(), held, ahead: 0 };
    emitter.function(&allocate(formula, VECTOR_REGISTERS, false)?);
    Some(Emitted { code: emitter.code.into_iter().flat_map(u32::to_le_bytes).collect(), step, alignment: 1 })
}

/// Makes instruction fetches see code that was just written, which on ARM they need not.
pub fn synchronize(code: &[u8]) {
    /// No cache line is shorter.
    const LINE: usize = 16;
    // SAFETY: these clean and invalidate the cache lines of readable memory, which Linux lets any process do.
    unsafe {
        code.chunks(LINE).for_each(|line| std::arch::asm!("dc cvau, {}", in(reg) line.as_ptr(), options(nostack)));
        std::arch::asm!("dsb ish", options(nostack));
        code.chunks(LINE).for_each(|line| std::arch::asm!("ic ivau, {}", in(reg) line.as_ptr(), options(nostack)));
        std::arch::asm!("dsb ish", "isb", options(nostack));
    }
}

impl Emitter {
    fn function(&mut self, Allocation { invariants, body }: &Allocation) {
        invariants.iter().for_each(|&(invariant, slot)| self.fill_slot(invariant, slot));
        let [pointers, rows] = self.held.pointers_and_rows();
        pointers.into_iter().for_each(|(pointer, register)| self.fetch(pointer, register));
        [POSITION, CELL].iter().for_each(|&counter| self.put(MOVZ, counter, 0, 0));

        let start = self.code.len();
        rows.into_iter().for_each(|(row, register)| self.fetch(row, register));
        for ahead in (0..self.step).step_by(REGISTER_BYTES / self.width) {
            self.ahead = ahead;
            body.iter().for_each(|&instruction| self.instruction(instruction));
        }
        self.with_offset(ADD_IMMEDIATE, CELL, CELL, 1);
        self.with_offset(ADD_IMMEDIATE, POSITION, POSITION, self.step);
        self.put(CMP, 0, POSITION, LENGTH);
        let distance = start.wrapping_sub(self.code.len()) as u32 & ((1 << 19) - 1);
        self.code.extend([B_LO | distance << 5, RET]);
    }

    fn fill_slot(&mut self, invariant: Invariant, slot: usize) {
        match invariant {
            Invariant::Constant(bits) => {
                for (quarter, opcode) in (0..).zip([MOVZ, MOVK, MOVK, MOVK]) {
                    self.code
                        .push(opcode | quarter << 21 | u32::from((bits >> (16 * quarter)) as u16) << 5 | SCRATCH[0]);
                }
                self.put(DUP_X, SCRATCH_VECTOR, SCRATCH[0], 0);
            }
            Invariant::Uniform(pointer) => {
                self.fetch(Held::Pointer(pointer), SCRATCH[0]);
                self.with_offset(LDR_Q, SCRATCH_VECTOR, SCRATCH[0], 0);
            }
        }
        self.with_offset(STR_Q, SCRATCH_VECTOR, WORKSPACE, slot / REGISTER_BYTES);
    }

    fn instruction(&mut self, instruction: Allocated) {
        match instruction {
            Allocated::Load { to, from } => self.load(vector(to), from),
            Allocated::Spill { slot, from } => self.with_offset(STR_Q, vector(from), WORKSPACE, slot / REGISTER_BYTES),
            Allocated::Compute { op, to, first, second, mask } => {
                let Source::Register(second) = second else { unreachable!("operands were loaded") };
                self.compute(op, vector(to), first.map_or(0, vector), vector(second), mask.map_or(0, vector));
            }
            Allocated::Store { to, from, is_bool: false } => self.access(stur, vector(from), to),
            Allocated::Store { to, from, is_bool: true } => {
                let mut from = vector(from);
                for narrower in [4, 2, 1].into_iter().skip(usize::from(self.width == 4)) {
                    self.put(XTN | integer_lanes(narrower), SCRATCH_VECTOR, from, 0);
                    from = SCRATCH_VECTOR;
                }
                self.put(USHR_BY_7, from, from, 0);
                self.access(stur, from, to);
            }
        }
    }

    fn load(&mut self, to: Register, from: Source) {
        match from {
            Source::Register(from) => self.put(ORR, to, vector(from), vector(from)),
            Source::Slot(slot) => self.with_offset(LDR_Q, to, WORKSPACE, slot / REGISTER_BYTES),
            Source::Memory(address) => self.access(ldur, to, address),
        }
    }

    fn compute(&mut self, op: Op, to: Register, x: Register, y: Register, mask: Register) {
        let (floats, integers) = (float_lanes(self.width), integer_lanes(self.width));
        match op {
            Op::And => self.put(AND, to, x, y),
            Op::AndNot => self.put(BIC, to, y, x),
            Op::Or => self.put(ORR, to, x, y),
            Op::Xor => self.put(EOR, to, x, y),
            Op::Blend => {
                self.put(ORR, SCRATCH_VECTOR, mask, mask);
                self.blend_by_scratch(to, y, x);
            }
            Op::ShiftLeft => self.put(USHL | integers, to, x, y),
            Op::ShiftRight => {
                self.put(NEG | integers, SCRATCH_VECTOR, y, 0);
                self.put(USHL | integers, to, x, SCRATCH_VECTOR);
            }
            Op::FloatAdd => self.put(FADD | floats, to, x, y),
            Op::FloatSubtract => self.put(FSUB | floats, to, x, y),
            Op::FloatMultiply => self.put(FMUL | floats, to, x, y),
            Op::FloatDivide => self.put(FDIV | floats, to, x, y),
            // NEON's own extremes order the zeros, and the kernels give the second.
            Op::FloatMin | Op::FloatMax => {
                let (high, low) = if op == Op::FloatMin { (y, x) } else { (x, y) };
                self.put(FCMGT | floats, SCRATCH_VECTOR, high, low);
                self.blend_by_scratch(to, x, y);
            }
            Op::Sqrt => self.put(FSQRT | floats, to, y, 0),
            Op::RoundToEven => self.put(FRINTN | floats, to, y, 0),
            Op::Floor => self.put(FRINTM | floats, to, y, 0),
            Op::Ceil => self.put(FRINTP | floats, to, y, 0),
            Op::Trunc => self.put(FRINTZ | floats, to, y, 0),
            Op::FloatEqual => self.put(FCMEQ | floats, to, x, y),
            Op::FloatNotEqual => {
                self.put(FCMEQ | floats, to, x, y);
                self.put(NOT, to, to, 0);
            }
            Op::FloatLess => self.put(FCMGT | floats, to, y, x),
            Op::FloatLessOrEqual => self.put(FCMGE | floats, to, y, x),
            Op::IntAdd => self.put(ADD | integers, to, x, y),
            Op::IntSubtract => self.put(SUB | integers, to, x, y),
            Op::IntMultiply => self.put(MUL | integers, to, x, y),
            Op::IntEqual => self.put(CMEQ | integers, to, x, y),
            Op::IntGreater => self.put(CMGT | integers, to, x, y),
            Op::IntToFloat => self.put(SCVTF | floats, to, y, 0),
            Op::WidenBytes => {
                self.put(uxtl(1), to, y, 0);
                [2, 4].into_iter().take(self.width / 4).for_each(|width| self.put(uxtl(width), to, to, 0));
            }
            Op::WidenInt => self.put(SXTL, to, y, 0),
            Op::WidenUnsigned => self.put(uxtl(4), to, y, 0),
            Op::WidenIntToFloat => {
                self.put(SXTL, to, y, 0);
                self.put(SCVTF | floats, to, to, 0);
            }
            Op::WidenFloat => self.put(FCVTL, to, y, 0),
        }
    }

    fn blend_by_scratch(&mut self, to: Register, then: Register, otherwise: Register) {
        self.put(BSL, SCRATCH_VECTOR, then, otherwise);
        self.put(ORR, to, SCRATCH_VECTOR, SCRATCH_VECTOR);
    }

    /// Loads or stores an element for each lane, and no more.
    fn access(&mut self, opcode: fn(usize) -> u32, register: Register, address: Address) {
        let (base, index, size) = match address {
            Address::Uniform(_) => unreachable!("a uniform value has a slot, and is never stored"),
            Address::Elements { of, size } => (of, POSITION, size),
            Address::Cell { table, rows, size } => (table, self.holding(Held::Row(rows), SCRATCH[1]), size),
        };
        let base = self.holding(Held::Pointer(base), SCRATCH[0]);
        self.put(ADD_SHIFTED | size.ilog2() << 10, SCRATCH[0], base, index);
        let offset = (self.ahead * size) as u32;
        self.put(opcode(REGISTER_BYTES / self.width * size) | offset << 12, register, SCRATCH[0], 0);
    }

    fn holding(&mut self, wanted: Held, scratch: Register) -> Register {
        self.held.register_of(wanted).unwrap_or_else(|| {
            self.fetch(wanted, scratch);
            scratch
        })
    }

    fn fetch(&mut self, wanted: Held, to: Register) {
        let (Held::Pointer(pointer) | Held::Row(pointer)) = wanted;
        self.with_offset(LDR_X, to, WORKSPACE, offset_of!(Workspace, pointers) / 8 + pointer);
        if let Held::Row(_) = wanted {
            self.put(LDR_W_INDEXED, to, to, CELL);
        }
    }

    /// Nearly every instruction has its three registers in the same bits.
    fn put(&mut self, opcode: u32, to: Register, first: Register, second: Register) {
        self.code.push(opcode | second << 16 | first << 5 | to);
    }

    fn with_offset(&mut self, opcode: u32, to: Register, base: Register, offset: usize) {
        self.put(opcode | (offset as u32) << 10, to, base, 0);
    }
}
