//! The inner loops of a scan, and all of this crate's `unsafe`. Each has a portable form, and those that gain from it
//! have vector forms that are picked at run time.

#![allow(unsafe_code)]

mod codes;
mod expand;
mod hybrid;
mod snappy;
mod verdicts;

pub(crate) use codes::Codes;
pub(crate) use expand::expand;
pub use snappy::decompress_snappy;
pub(crate) use verdicts::{Verdicts, append_set_bits};

/// The instructions that a kernel may use. Holding a value proves that this processor has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// With VBMI and VBMI2: Ice Lake, Zen 4 and later.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Simd {
    pub(crate) fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("popcnt") {
            let has_avx512 = is_x86_feature_detected!("avx512vbmi")
                && is_x86_feature_detected!("avx512vbmi2")
                && is_x86_feature_detected!("avx512vl");
            return Self(if has_avx512 { Level::Avx512 } else { Level::Avx2 });
        }
        Self(Level::Portable)
    }

    /// Every level that this processor can run.
    #[cfg(test)]
    fn all() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let levels = [Level::Portable, Level::Avx2, Level::Avx512];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Level::Portable];
        levels.into_iter().filter(|&level| level <= Self::best().0).map(Self)
    }
}
