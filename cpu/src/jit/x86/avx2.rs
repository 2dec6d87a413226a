//! A loop's body in AVX2, where a mask is a vector like any other.

use super::assembler::Operand;
use super::opcodes::{self, VMOVMSKP, VMOVUPS_LOAD, VMOVUPS_STORE, VPBROADCASTQ};
use super::{Emitter, SCRATCH, Vectors, WORKSPACE, at};
use crate::jit::allocate::{Allocated, Held, Invariant};

/// For each byte, its bits as booleans.
static BOOLEANS: [[u8; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = ((entry / 8) >> (entry % 8) & 1) as u8;
        entry += 1;
    }
    table
};

#[derive(Default)]
pub(super) struct Avx2;

impl Vectors for Avx2 {
    const BYTES: usize = 32;
    const REGISTERS: usize = 16;

    fn fill_slot(&mut self, emitter: &mut Emitter, invariant: Invariant, slot: usize) {
        match invariant {
            Invariant::Constant(bits) => {
                emitter.out.set(SCRATCH[0], bits);
                emitter.out.move_to_vector(0, SCRATCH[0]);
                emitter.out.vector(VPBROADCASTQ, 0, 0, Operand::Register(0));
            }
            Invariant::Uniform(pointer) => {
                emitter.fetch(Held::Pointer(pointer), SCRATCH[0]);
                emitter.out.vector(VMOVUPS_LOAD, 0, 0, at(SCRATCH[0], None, 0));
            }
        }
        emitter.out.vector(VMOVUPS_STORE, 0, 0, at(WORKSPACE, None, slot));
    }

    fn instruction(&mut self, emitter: &mut Emitter, instruction: Allocated) {
        let width = emitter.formula.width;
        match instruction {
            Allocated::Load { to, from } => {
                let from = emitter.operand(from);
                emitter.out.vector(VMOVUPS_LOAD, to, 0, from);
            }
            Allocated::Spill { slot, from } => emitter.out.vector(VMOVUPS_STORE, from, 0, at(WORKSPACE, None, slot)),
            Allocated::Compute { op, to, first, second, mask } => {
                let ((opcode, immediate), second) = (opcodes::select(op, width), emitter.operand(second));
                emitter.out.vector(opcode, to, first.unwrap_or(0), second);
                emitter.out.code.extend(immediate.or(mask.map(|mask| mask << 4)));
            }
            Allocated::Store { to, from, is_bool: false } => {
                let (store, to) = (emitter.store(to), emitter.address(to));
                emitter.out.vector(store, from, 0, to);
            }
            Allocated::Store { to, from, is_bool: true } => {
                let [table, bits] = SCRATCH;
                emitter.out.vector(VMOVMSKP.of(width), bits, 0, Operand::Register(from));
                emitter.out.set(table, BOOLEANS.as_ptr().expose_provenance() as u64);
                emitter.out.load(8, bits, at(table, Some((bits, 8)), 0));
                let to = emitter.address(to);
                emitter.out.store(Avx2::BYTES / width, to, bits);
            }
        }
    }
}
