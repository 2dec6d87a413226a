//! Chooses instructions at run time, so that one binary is fast on every processor.

use gawky_kernels::{Failure, Result};

/// From narrowest to widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    /// What every processor of the target has: SSE2, or NEON.
    Baseline,
    /// With FMA and BMI2.
    Avx2,
    /// With its BW, DQ and VL parts.
    Avx512,
}

impl InstructionSet {
    pub const ALL: &[InstructionSet] = &[InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512];

    /// The cap that `GAWKY_SIMD` sets, if any. It lets one machine measure what narrower ones would run.
    pub fn cap_from_environment() -> Result<Option<InstructionSet>> {
        let name = std::env::var_os("GAWKY_SIMD").unwrap_or_default();
        InstructionSet::parse_cap(&name.to_string_lossy())
    }

    fn parse_cap(name: &str) -> Result<Option<InstructionSet>> {
        match name.to_ascii_lowercase().as_str() {
            "" => Ok(None),
            "baseline" => Ok(Some(InstructionSet::Baseline)),
            "avx2" => Ok(Some(InstructionSet::Avx2)),
            "avx512" => Ok(Some(InstructionSet::Avx512)),
            _ => Err(Failure::Device(format!("GAWKY_SIMD is {name:?}, and may be baseline, avx2 or avx512"))),
        }
    }
}

/// Proof that the processor has an instruction set.
#[derive(Clone, Copy)]
pub struct Simd(InstructionSet);

/// Compiles an expression once for each instruction set, and runs the one that `simd` proves.
///
/// Only inlined code gets the wider instructions. In the expression, `simd` is a constant.
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        $simd.run(
            #[inline(always)]
            move |#[allow(unused_variables)] $simd: $crate::processor::Simd| $body,
        )
    };
}
pub(crate) use vectorized;

/// Calls a function of the `avx512` module in scope if `simd` proves its features, and else gives `None`. Those
/// functions have no other condition.
macro_rules! on_avx512 {
    ($simd:expr, $function:ident $(::<$($generic:tt),*>)? ($($argument:expr),*)) => {
        cfg_select! {
            target_arch = "x86_64" => {
                // SAFETY: `simd` proves the features.
                if $simd.has($crate::processor::InstructionSet::Avx512) { Some(unsafe { avx512::$function$(::<$($generic),*>)?($($argument),*) }) } else { None }
            }
            _ => None,
        }
    };
}
pub(crate) use on_avx512;

/// Declares how to detect and how to enter an instruction set from one list of features.
#[cfg(target_arch = "x86_64")]
macro_rules! features {
    ($set:ident, $detect:ident, $enter:ident: $($feature:tt),*) => {
        fn $detect() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        }

        $(#[target_feature(enable = $feature)])*
        fn $enter<R>(body: impl FnOnce(Simd) -> R) -> R {
            body(Simd(InstructionSet::$set))
        }
    };
}

#[cfg(target_arch = "x86_64")]
features!(Avx2, detect_avx2, enter_avx2: "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
#[cfg(target_arch = "x86_64")]
features!(Avx512, detect_avx512, enter_avx512:
    "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt", "avx512f", "avx512bw", "avx512dq", "avx512vl");

impl Simd {
    pub fn detect(widest: Option<InstructionSet>) -> Simd {
        let is_present = |set: &InstructionSet| match set {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => detect_avx512(),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => detect_avx2(),
            _ => false,
        };
        let allowed = InstructionSet::ALL.iter().copied().filter(|&set| widest.is_none_or(|widest| set <= widest));
        Simd(allowed.filter(is_present).max().unwrap_or(InstructionSet::Baseline))
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            InstructionSet::Avx512 => "AVX-512",
            InstructionSet::Avx2 => "AVX2",
            InstructionSet::Baseline if cfg!(target_arch = "x86_64") => "SSE2",
            InstructionSet::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            InstructionSet::Baseline => "portable",
        }
    }

    #[inline(always)]
    pub fn has(self, set: InstructionSet) -> bool {
        self.0 >= set
    }

    /// Whether `mul_add` is one instruction.
    #[inline(always)]
    pub fn has_fma(self) -> bool {
        cfg!(target_arch = "aarch64") || self.has(InstructionSet::Avx2)
    }

    /// Whether [`vector`](super::vector) can move lanes by a vector of indexes, in a few instructions.
    #[inline(always)]
    pub fn has_shuffles(self) -> bool {
        cfg!(target_arch = "aarch64") || self.has(InstructionSet::Avx2)
    }

    /// See [`vectorized`].
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce(Simd) -> R) -> R {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `detect` found these features.
            InstructionSet::Avx512 => unsafe { enter_avx512(body) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            InstructionSet::Avx2 => unsafe { enter_avx2(body) },
            _ => enter_baseline(body),
        }
    }
}

/// Not inlined, so that the wider paths do not pay for its registers.
#[inline(never)]
fn enter_baseline<R>(body: impl FnOnce(Simd) -> R) -> R {
    body(Simd(InstructionSet::Baseline))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_is_named_in_any_case_and_never_exceeded() {
        assert_eq!(InstructionSet::parse_cap("").unwrap(), None);
        assert!(InstructionSet::parse_cap("avx").is_err());
        assert!(!Simd::detect(InstructionSet::parse_cap("AVX2").unwrap()).has(InstructionSet::Avx512));
        assert!(!Simd::detect(InstructionSet::parse_cap("baseline").unwrap()).has(InstructionSet::Avx2));
    }
}
