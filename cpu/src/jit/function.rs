//! A loop's machine code in executable memory, and how to call it.

use std::mem::MaybeUninit;

use memmap2::{Mmap, MmapMut};

use super::formula::{Address, Formula, Instruction, Pointer};
use super::workspace::{Emitted, MAX_POINTERS, SLOT_BYTES, Workspace};
use crate::processor::{InstructionSet, Processor, Simd};

/// Whether loops can be compiled for the processor. On ARM only Linux runs them: macOS may end a process that runs
/// unsigned code, where it could refuse.
pub fn is_available(simd: Simd) -> bool {
    simd.has(InstructionSet::Avx2) || cfg!(all(target_arch = "aarch64", target_os = "linux"))
}

fn emit(formula: &Formula, streamed: &[Pointer], processor: Processor) -> Option<Emitted> {
    cfg_select! {
        target_arch = "x86_64" => super::x86::emit(formula, streamed, processor),
        target_arch = "aarch64" => super::aarch64::emit(formula, streamed, processor.stores),
        _ => None,
    }
}

pub struct Loop {
    code: Mmap,
    /// As in [`Emitted`].
    step: usize,
    alignment: usize,
    /// Where a second version begins in the code, which writes results that are too long for the caches.
    streaming: usize,
    streamed: Vec<Pointer>,
    pointers: usize,
    /// The pointers that move with the position.
    moving: Vec<Moving>,
}

struct Moving {
    pointer: usize,
    size: usize,
    is_written: bool,
}

impl Loop {
    /// `None` if none [is available](is_available), the formula is too large, or the system refuses to run new code.
    pub fn compile(processor: Processor, formula: &Formula, pointers: usize) -> Option<Loop> {
        let can_emit = is_available(processor.simd) && pointers <= MAX_POINTERS;
        let Emitted { code: mut bytes, step, alignment } = can_emit.then(|| emit(formula, &[], processor))??;
        let (mut streaming, streamed) = (0, formula.streamed.clone());
        if !streamed.is_empty() {
            streaming = bytes.len();
            bytes.extend(emit(formula, &streamed, processor)?.code);
        }
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        #[cfg(target_arch = "aarch64")]
        super::aarch64::synchronize(&code);
        let moving = |instruction: &Instruction| match *instruction {
            Instruction::Memory(Address::Elements { of, size }) => {
                Some(Moving { pointer: of, size, is_written: false })
            }
            Instruction::Store { to: Address::Elements { of, size }, .. } => {
                Some(Moving { pointer: of, size, is_written: true })
            }
            _ => None,
        };
        let moving = formula.instructions.iter().filter_map(moving).collect();
        Some(Loop { code: code.make_exec().ok()?, step, alignment, streaming, streamed, pointers, moving })
    }

    /// Computes `len` positions. If it may stream, it does so where the results are aligned.
    ///
    /// # Safety
    ///
    /// `pointer` gives each of the formula's. Elements number `len`, a uniform value fills a slot, and every
    /// row is in its table. Nothing else uses what is written. With tables, `len` is whole cells. If it may
    /// stream, [`store_fence`](crate::processor::store_fence) is called before anything else touches what was streamed.
    #[inline(always)]
    pub unsafe fn run(&self, pointer: impl Fn(Pointer) -> *mut u8, len: usize, may_stream: bool) {
        let mut workspace = Workspace { slots: MaybeUninit::uninit(), pointers: [MaybeUninit::uninit(); MAX_POINTERS] };
        for (number, place) in workspace.pointers[..self.pointers].iter_mut().enumerate() {
            place.write(pointer(number));
        }
        let whole = len & !(self.step - 1);
        // SAFETY: the caller promises the same.
        unsafe {
            let is_aligned = |&of: &Pointer| workspace.pointers[of].assume_init().addr() & (self.alignment - 1) == 0;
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
        let mut copies = [MaybeUninit::<[u64; SLOT_BYTES / 8]>::uninit(); MAX_POINTERS];
        let (copies, originals) = (copies.as_mut_ptr(), workspace.pointers);
        // SAFETY: the caller has set each moving pointer, to elements that reach `first + len`. A copy holds a turn.
        unsafe {
            let copy = |moving: &Moving| copies.add(moving.pointer).cast::<u8>();
            let original = |moving: &Moving| originals[moving.pointer].assume_init().add(first * moving.size);
            for moving in &self.moving {
                workspace.pointers[moving.pointer].write(copy(moving));
                copy(moving).write_bytes(0, SLOT_BYTES);
                if !moving.is_written {
                    copy(moving).copy_from_nonoverlapping(original(moving), len * moving.size);
                }
            }
            self.call(0, workspace, self.step);
            for moving in self.moving.iter().filter(|moving| moving.is_written) {
                copy(moving).copy_to_nonoverlapping(original(moving), len * moving.size);
            }
        }
    }

    #[inline(always)]
    unsafe fn call(&self, entry: usize, workspace: &mut Workspace, len: usize) {
        #[cfg(target_arch = "x86_64")]
        type Function = unsafe extern "sysv64" fn(*mut Workspace, usize);
        #[cfg(not(target_arch = "x86_64"))]
        type Function = unsafe extern "C" fn(*mut Workspace, usize);
        // SAFETY: `emit` wrote such a function there, and `compile` had proof of its instructions.
        unsafe { std::mem::transmute::<*const u8, Function>(self.code.as_ptr().add(entry))(workspace, len) }
    }
}
