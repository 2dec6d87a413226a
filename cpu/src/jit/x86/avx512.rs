//! A loop's body in AVX-512, whose comparisons write mask registers.
//!
//! Every value is allocated a vector register. A mask stays in a mask register for as long as it can, and is written to
//! its vector only when an instruction reads it as a number, or when the mask registers run out.

use super::assembler::{Length, Operand, Register};
use super::opcodes::{self, *};
use super::{Emitter, SCRATCH, Vectors, WORKSPACE, at};
use crate::jit::allocate::{Allocated, Held, Invariant, Source, VectorRegister};
use crate::jit::formula::Op::{self, FloatEqual, FloatLess, FloatLessOrEqual, FloatNotEqual, IntEqual, IntGreater};

const SCRATCH_VECTOR: VectorRegister = 31;
const NO_MASK: Register = 0;

#[derive(Clone, Copy)]
struct HeldMask {
    /// The vector register whose value it is.
    of: VectorRegister,
    is_in_vector: bool,
}

#[derive(Default)]
pub(super) struct Avx512 {
    /// For each mask register from 1 on.
    masks: [Option<HeldMask>; 7],
    /// The place in those that was claimed last.
    latest: usize,
    /// The slot whose bits are all set.
    ones: Option<usize>,
}

impl Vectors for Avx512 {
    const BYTES: usize = 64;
    const REGISTERS: usize = SCRATCH_VECTOR as usize;

    fn fill_slot(&mut self, emitter: &mut Emitter, invariant: Invariant, slot: usize) {
        match invariant {
            Invariant::Constant(bits) => {
                self.ones = if bits == u64::MAX { Some(slot) } else { self.ones };
                emitter.out.set(SCRATCH[0], bits);
                put(emitter, VPBROADCASTQ_GENERAL, 0, 0, Operand::Register(SCRATCH[0]));
            }
            Invariant::Uniform(pointer) => {
                emitter.fetch(Held::Pointer(pointer), SCRATCH[0]);
                put(emitter, VMOVUPS_LOAD, 0, 0, at(SCRATCH[0], None, 0));
            }
        }
        put(emitter, VMOVUPS_STORE, 0, 0, at(WORKSPACE, None, slot));
    }

    fn instruction(&mut self, emitter: &mut Emitter, instruction: Allocated) {
        match instruction {
            Allocated::Load { to, from } => {
                let from = self.operand(emitter, from);
                self.forget(to);
                put(emitter, VMOVUPS_LOAD, to, 0, from);
            }
            Allocated::Spill { slot, from } => {
                self.as_vector(emitter, from);
                put(emitter, VMOVUPS_STORE, from, 0, at(WORKSPACE, None, slot));
            }
            Allocated::Compute { op, to, first, second, mask } => {
                if let Some((opcode, x, y)) = self.on_masks(op, first, second) {
                    let to = self.claim(emitter, HeldMask { of: to, is_in_vector: false });
                    return emitter.out.masks(opcode, to, x, y);
                }
                self.compute(emitter, op, to, first, second, mask);
            }
            Allocated::Store { to, from, is_bool: false } => {
                self.as_vector(emitter, from);
                let (store, to) = (emitter.store(to), emitter.address(to));
                put(emitter, store, from, 0, to);
            }
            Allocated::Store { to, from, is_bool: true } => {
                let (mask, to) = (self.as_mask(emitter, from), emitter.address(to));
                let store = if emitter.formula.width == 4 { VMOVUPS_STORE } else { VMOVQ_STORE };
                let steps =
                    [(VPMOVM2B, Operand::Register(mask)), (VPABSB, Operand::Register(SCRATCH_VECTOR)), (store, to)];
                for (opcode, operand) in steps {
                    emitter.out.evex(opcode, Length::Bits128, [SCRATCH_VECTOR, 0, NO_MASK], operand);
                }
            }
        }
    }
}

fn put(emitter: &mut Emitter, opcode: Opcode, to: Register, first: Register, second: Operand) {
    emitter.out.evex(opcode, Length::Bits512, [to, first, NO_MASK], second);
}

impl Avx512 {
    /// The instruction and its operands, if all those are in mask registers.
    fn on_masks(
        &self,
        op: Op,
        first: Option<VectorRegister>,
        second: Source,
    ) -> Option<(Opcode, Option<Register>, Register)> {
        let x = self.mask_of(first?)?;
        let y = match second {
            Source::Register(second) => self.mask_of(second)?,
            Source::Slot(slot) if op == Op::Xor && Some(slot) == self.ones => return Some((KNOTW, None, x)),
            _ => return None,
        };
        let opcode = match op {
            Op::And => KANDW,
            Op::AndNot => KANDNW,
            Op::Or => KORW,
            Op::Xor => KXORW,
            _ => return None,
        };
        Some((opcode, Some(x), y))
    }

    fn compute(
        &mut self,
        emitter: &mut Emitter,
        op: Op,
        to: VectorRegister,
        first: Option<VectorRegister>,
        second: Source,
        mask: Option<VectorRegister>,
    ) {
        let (width, mask) = (emitter.formula.width, mask.map_or(NO_MASK, |mask| self.as_mask(emitter, mask)));
        first.into_iter().for_each(|first| self.as_vector(emitter, first));
        let second = self.operand(emitter, second);
        let (opcode, immediate) = if op == Op::Blend { (VBLENDMP.of(width), None) } else { opcodes::select(op, width) };
        let to = if matches!(op, FloatEqual | FloatNotEqual | FloatLess | FloatLessOrEqual | IntEqual | IntGreater) {
            self.claim(emitter, HeldMask { of: to, is_in_vector: false })
        } else {
            self.forget(to);
            to
        };
        emitter.out.evex(opcode, Length::Bits512, [to, first.unwrap_or(0), mask], second);
        emitter.out.code.extend(immediate);
    }

    fn operand(&mut self, emitter: &mut Emitter, source: Source) -> Operand {
        if let Source::Register(register) = source {
            self.as_vector(emitter, register);
        }
        emitter.operand(source)
    }

    fn place_of(&self, register: VectorRegister) -> Option<usize> {
        self.masks.iter().position(|held| held.is_some_and(|held| held.of == register))
    }

    fn mask_of(&self, register: VectorRegister) -> Option<Register> {
        self.place_of(register).map(|place| place as Register + 1)
    }

    /// The register is about to get another value.
    fn forget(&mut self, register: VectorRegister) {
        self.masks.iter_mut().for_each(|held| _ = held.take_if(|held| held.of == register));
    }

    fn as_vector(&mut self, emitter: &mut Emitter, register: VectorRegister) {
        if let Some(place) = self.place_of(register)
            && let Some(HeldMask { is_in_vector: is_in_vector @ false, .. }) = &mut self.masks[place]
        {
            *is_in_vector = true;
            put(emitter, VPMOVM2.of(emitter.formula.width), register, 0, Operand::Register(place as Register + 1));
        }
    }

    fn as_mask(&mut self, emitter: &mut Emitter, register: VectorRegister) -> Register {
        self.mask_of(register).unwrap_or_else(|| {
            let mask = self.claim(emitter, HeldMask { of: register, is_in_vector: true });
            put(emitter, VPMOV2M.of(emitter.formula.width), mask, 0, Operand::Register(register));
            mask
        })
    }

    /// A mask register for the next instruction to write. Until then, all keep their bits.
    fn claim(&mut self, emitter: &mut Emitter, mask: HeldMask) -> Register {
        self.forget(mask.of);
        self.latest = self.masks.iter().position(Option::is_none).unwrap_or((self.latest + 1) % self.masks.len());
        if let Some(evicted) = self.masks[self.latest] {
            self.as_vector(emitter, evicted.of);
        }
        self.masks[self.latest] = Some(mask);
        self.latest as Register + 1
    }
}
