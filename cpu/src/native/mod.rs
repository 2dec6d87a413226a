//! Compiles a run of cheap maps into one AVX2 loop, which keeps in registers what kernels would hand on as tiles.
//!
//! Every operation still rounds by itself, so the results are those of the kernels.

mod assembler;
mod emit;
mod formula;

use std::mem::MaybeUninit;

use memmap2::{Mmap, MmapMut};

pub use self::formula::{Address, Formula, Value};
use self::formula::{Pointer, Step};
use crate::InstructionSet;
use crate::processor::Processor;

/// The positions in one turn of a loop.
pub const STEP: usize = 8;

pub const MOST_POINTERS: usize = 48;
const MOST_SLOTS: usize = 96;
const VECTOR_BYTES: usize = 32;

/// The memory that a loop is called with.
#[repr(C, align(32))]
struct Workspace {
    slots: MaybeUninit<[[u8; VECTOR_BYTES]; MOST_SLOTS]>,
    pointers: [MaybeUninit<*mut u8>; MOST_POINTERS],
}

pub struct Loop {
    code: Mmap,
    /// Where a second version begins in the code, which writes results that are too long for the caches.
    streaming: usize,
    streamed: Vec<Pointer>,
    /// The pointers that move with the position.
    moving: Vec<Moving>,
}

struct Moving {
    pointer: usize,
    size: usize,
    is_written: bool,
}

impl Loop {
    /// `None` if the processor lacks AVX2, the formula is too large, or the system refuses to run new code.
    pub fn compile(Processor { simd, long_writes }: Processor, formula: &Formula) -> Option<Loop> {
        let mut bytes = simd.has(InstructionSet::Avx2).then(|| emit::emit(formula, &[], long_writes))??;
        let (mut streaming, streamed) = (0, formula.streamed.clone());
        if !streamed.is_empty() {
            streaming = bytes.len();
            bytes.extend(emit::emit(formula, &streamed, long_writes)?);
        }
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        let moving = |step: &Step| match *step {
            Step::Memory(Address::Elements { of, size }) => Some(Moving { pointer: of, size, is_written: false }),
            Step::Store { to: Address::Elements { of, size }, .. } => {
                Some(Moving { pointer: of, size, is_written: true })
            }
            _ => None,
        };
        let moving = formula.steps.iter().filter_map(moving).collect();
        Some(Loop { code: code.make_exec().ok()?, streaming, streamed, moving })
    }

    /// Computes `len` positions. If it may stream, it does so where the results are aligned.
    ///
    /// # Safety
    ///
    /// There is a pointer for each of the formula's. Elements number `len`, a uniform value fills 32 bytes, and every
    /// row is in its table. Nothing else uses what is written. With tables, `len` is a multiple of [`STEP`]. If it may
    /// stream, [`end_streaming`] is called before anything else touches what was streamed.
    #[inline(always)]
    pub unsafe fn run(&self, pointers: impl Iterator<Item = *mut u8>, len: usize, may_stream: bool) {
        let mut workspace =
            Workspace { slots: MaybeUninit::uninit(), pointers: [MaybeUninit::uninit(); MOST_POINTERS] };
        workspace.pointers.iter_mut().zip(pointers).for_each(|(place, pointer)| _ = place.write(pointer));
        let whole = len / STEP * STEP;
        // SAFETY: the caller promises the same.
        unsafe {
            let is_aligned = |&of: &Pointer| workspace.pointers[of].assume_init().addr().is_multiple_of(VECTOR_BYTES);
            let entry = if may_stream && self.streamed.iter().all(is_aligned) { self.streaming } else { 0 };
            if whole > 0 {
                self.call(entry, &mut workspace, whole);
            }
            if whole < len {
                self.run_tail(&mut workspace, whole, len - whole);
            }
        }
    }

    /// Runs a last, partial turn on copies, so that no column need be padded.
    #[inline(never)]
    unsafe fn run_tail(&self, workspace: &mut Workspace, first: usize, len: usize) {
        let mut copies = [MaybeUninit::<[u64; STEP]>::uninit(); MOST_POINTERS];
        let (copies, originals) = (copies.as_mut_ptr(), workspace.pointers);
        // SAFETY: the caller has set each moving pointer, to elements that reach `first + len`. A copy holds a turn.
        unsafe {
            let copy = |moving: &Moving| copies.add(moving.pointer).cast::<u8>();
            let original = |moving: &Moving| originals[moving.pointer].assume_init().add(first * moving.size);
            for moving in &self.moving {
                workspace.pointers[moving.pointer].write(copy(moving));
                copy(moving).write_bytes(0, STEP * size_of::<u64>());
                if !moving.is_written {
                    copy(moving).copy_from_nonoverlapping(original(moving), len * moving.size);
                }
            }
            self.call(0, workspace, STEP);
            for moving in self.moving.iter().filter(|moving| moving.is_written) {
                copy(moving).copy_to_nonoverlapping(original(moving), len * moving.size);
            }
        }
    }

    #[inline(always)]
    unsafe fn call(&self, entry: usize, workspace: &mut Workspace, len: usize) {
        cfg_select! {
            target_arch = "x86_64" => {
                type Function = unsafe extern "sysv64" fn(*mut Workspace, usize);
                // SAFETY: `emit` wrote such a function there, and `compile` had proof of its instructions.
                unsafe { std::mem::transmute::<*const u8, Function>(self.code.as_ptr().add(entry))(workspace, len) }
            }
            _ => {
                let _ = (&self.code, entry, workspace, len);
                unreachable!("only x86-64 has AVX2")
            }
        }
    }
}

/// Orders the writes that went around the caches before all later ones.
pub fn end_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
