//! Picks the instruction set at run time, since an installed binary is built for the oldest processor.

#![allow(unsafe_code)]

/// Runs `kernel` compiled for the widest vector instructions that this processor has.
///
/// Only what is inlined into `kernel` gains, so mark the closure `#[inline(always)]`. It is compiled three times: keep
/// this for hot loops.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx512<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        match *x86::LEVEL {
            // SAFETY: `LEVEL` found each feature that the function enables.
            x86::Level::Avx512 => return unsafe { with_avx512(kernel) },
            // SAFETY: as above.
            x86::Level::Avx2 => return unsafe { with_avx2(kernel) },
            x86::Level::Baseline => {}
        }
    }
    kernel()
}

/// Appends the position of each set bit of `words` to `positions`.
pub(crate) fn push_set_positions(words: impl Iterator<Item = u64>, positions: &mut Vec<u32>) {
    #[cfg(target_arch = "x86_64")]
    if *x86::LEVEL == x86::Level::Avx512 {
        // SAFETY: `LEVEL` found AVX-512F and POPCNT.
        return unsafe { x86::push_set_positions(words, positions) };
    }
    vectorized(
        #[inline(always)]
        || {
            for (word, base) in words.zip((0u32..).step_by(64)) {
                let mut rest = word;
                positions.extend((0..word.count_ones()).map(|_| {
                    let position = base + rest.trailing_zeros();
                    rest &= rest - 1;
                    position
                }));
            }
        },
    );
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::is_x86_feature_detected as has;
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    #[derive(Clone, Copy, PartialEq)]
    pub enum Level {
        Baseline,
        Avx2,
        Avx512,
    }

    pub static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
        let avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        match (avx2, avx512) {
            (true, true) => Level::Avx512,
            (true, false) => Level::Avx2,
            (false, _) => Level::Baseline,
        }
    });

    #[target_feature(enable = "avx512f,popcnt")]
    pub fn push_set_positions(words: impl Iterator<Item = u64>, positions: &mut Vec<u32>) {
        let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (word, base) in words.zip((0i32..).step_by(64)).filter(|&(word, _)| word != 0) {
            positions.reserve(64);
            let mut len = positions.len();
            for quarter in [0, 16, 32, 48] {
                let mask = (word >> quarter) as u16;
                let chosen =
                    _mm512_maskz_compress_epi32(mask, _mm512_add_epi32(lanes, _mm512_set1_epi32(base + quarter)));
                // SAFETY: at most 48 of the 64 reserved slots are used before this store of 16.
                unsafe { _mm512_storeu_si512(positions.as_mut_ptr().add(len).cast(), chosen) };
                len += mask.count_ones() as usize;
            }
            // SAFETY: the stores above initialised every slot below `len`.
            unsafe { positions.set_len(len) };
        }
    }
}
