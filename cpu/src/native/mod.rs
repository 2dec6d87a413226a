//! Compiles a run of cheap maps into one AVX2 loop, which keeps in registers what kernels would hand on as tiles.
//!
//! Every operation still rounds by itself, so the results are those of the kernels.

mod assembler;
mod emit;
mod formula;

use std::mem::MaybeUninit;

use memmap2::{Mmap, MmapMut};

use self::formula::Step;
pub use self::formula::{Address, Formula, Value};
use crate::InstructionSet;
use crate::simd::Simd;

/// The positions in one turn of a loop.
pub const STEP: usize = 8;

pub const MOST_POINTERS: usize = 48;
const MOST_SLOTS: usize = 96;

/// The memory that a loop is called with.
#[repr(C, align(32))]
struct Workspace {
    slots: MaybeUninit<[[u8; 32]; MOST_SLOTS]>,
    pointers: [MaybeUninit<*mut u8>; MOST_POINTERS],
}

pub struct Loop {
    code: Mmap,
    /// The pointers that move with the position.
    streams: Vec<Stream>,
}

struct Stream {
    pointer: usize,
    size: usize,
    is_written: bool,
}

impl Loop {
    /// `None` if the processor lacks AVX2, the formula is too large, or the system refuses to run new code.
    pub fn compile(simd: Simd, formula: &Formula) -> Option<Loop> {
        let bytes = simd.has(InstructionSet::Avx2).then(|| emit::emit(formula))??;
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        let stream = |step: &Step| match *step {
            Step::Memory(Address::Elements { of, size }) => Some(Stream { pointer: of, size, is_written: false }),
            Step::Store { to: Address::Elements { of, size }, .. } => {
                Some(Stream { pointer: of, size, is_written: true })
            }
            _ => None,
        };
        Some(Loop { code: code.make_exec().ok()?, streams: formula.steps.iter().filter_map(stream).collect() })
    }

    /// Computes `len` positions.
    ///
    /// # Safety
    ///
    /// There is a pointer for each of the formula's. Elements number `len`, a uniform value fills 32 bytes, and every
    /// row is in its table. Nothing else uses what is written. With tables, `len` is a multiple of [`STEP`].
    #[inline(always)]
    pub unsafe fn run(&self, pointers: impl Iterator<Item = *mut u8>, len: usize) {
        let mut workspace =
            Workspace { slots: MaybeUninit::uninit(), pointers: [MaybeUninit::uninit(); MOST_POINTERS] };
        workspace.pointers.iter_mut().zip(pointers).for_each(|(place, pointer)| _ = place.write(pointer));
        let whole = len / STEP * STEP;
        // SAFETY: the caller promises the same.
        unsafe {
            if whole > 0 {
                self.call(&mut workspace, whole);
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
        // SAFETY: the caller has set each stream's pointer, to elements that reach `first + len`. A copy holds a turn.
        unsafe {
            let copy = |stream: &Stream| copies.add(stream.pointer).cast::<u8>();
            let original = |stream: &Stream| originals[stream.pointer].assume_init().add(first * stream.size);
            for stream in &self.streams {
                workspace.pointers[stream.pointer].write(copy(stream));
                copy(stream).write_bytes(0, STEP * size_of::<u64>());
                if !stream.is_written {
                    copy(stream).copy_from_nonoverlapping(original(stream), len * stream.size);
                }
            }
            self.call(workspace, STEP);
            for stream in self.streams.iter().filter(|stream| stream.is_written) {
                copy(stream).copy_to_nonoverlapping(original(stream), len * stream.size);
            }
        }
    }

    #[inline(always)]
    unsafe fn call(&self, workspace: &mut Workspace, len: usize) {
        cfg_select! {
            target_arch = "x86_64" => {
                type Function = unsafe extern "sysv64" fn(*mut Workspace, usize);
                // SAFETY: `emit` wrote such a function there, and `compile` had proof of its instructions.
                unsafe { std::mem::transmute::<*const u8, Function>(self.code.as_ptr())(workspace, len) }
            }
            _ => {
                let _ = (&self.code, workspace, len);
                unreachable!("only x86-64 has AVX2")
            }
        }
    }
}
