//! Finding a block of input's elements all at once.
//!
//! Every byte is read as if it were a tag, which gives a table from each position to the next element's. Composing the
//! table with itself gives jumps of 2, 4, 8 and 16 elements, and lane `k` reaches the `k`th element by taking the jumps
//! that its number's bits name. The tables do not depend on where the block's first element is, and blocks are a fixed
//! stride apart, so the processor overlaps many blocks. The moves are queued and run a little later, when their
//! addresses are long known and they need not wait for one another.

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::ptr;

use super::{INPUT_MARGIN, MOVE, OUTPUT_MARGIN};

/// A block's elements are those that start within this many bytes.
const STRIDE: usize = 48;
/// Elements take at least two bytes.
const ELEMENTS: usize = STRIDE / 2;
/// The low byte of each 16-bit lane.
const LOW_BYTES: u64 = 0x5555_5555_5555_5555;

/// A constant vector whose lanes are a function of their numbers.
macro_rules! lanes {
    ($type:ty, |$lane:ident| $value:expr) => {
        const {
            let mut lanes = [0; 64 / size_of::<$type>()];
            let mut $lane = 0;
            while $lane < lanes.len() {
                lanes[$lane] = $value as $type;
                $lane += 1;
            }
            // SAFETY: any 64 bytes are a vector.
            unsafe { transmute::<[$type; _], __m512i>(lanes) }
        }
    };
}

/// As the portable function of this name.
#[target_feature(enable = "avx512vbmi,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn short_elements<'a>(input: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let (input_end, output_end) = (input.len().saturating_sub(INPUT_MARGIN), output.capacity() - OUTPUT_MARGIN);
    let (from, to) = (input.as_ptr(), output.as_mut_ptr());
    let (mut read, mut written) = (0, output.len());
    let mut moves = Moves { sources: [MaybeUninit::uninit(); _], targets: [MaybeUninit::uninit(); _], count: 0 };
    let mut first = _mm512_setzero_si512();
    // SAFETY: the margins cover every access after `read` and `written`. Only elements that are not refused are queued,
    // at most a block's worth beyond `Moves::ENOUGH`, and each writes its own bytes where the last one's ended.
    unsafe {
        while read < input_end && written < output_end {
            let (block, end) = (from.add(read), to.add(written));
            let bytes = _mm512_loadu_si512(block.cast());
            let (positions, next) = find_elements(bytes, first);
            let elements = Elements::decode(bytes, _mm512_loadu_si512(block.add(1).cast()), positions);
            let in_block = _mm512_cmplt_epu16_mask(positions, _mm512_set1_epi16(STRIDE as i16));
            let refused = elements.refused(written) & in_block;
            if refused != 0 {
                let count = refused.trailing_zeros();
                moves.push(&elements, count, block, end);
                written += lane(elements.starts, count);
                first = _mm512_set1_epi16(lane(positions, count) as i16);
                break;
            }
            let count = in_block.count_ones();
            if count as usize == ELEMENTS && elements.repeat_last_word() && written >= 8 {
                moves.run();
                elements.write_words(bytes, end);
            } else {
                moves.push(&elements, count, block, end);
                if moves.count >= Moves::ENOUGH {
                    moves.run();
                }
            }
            written += lane(elements.starts, count);
            read += STRIDE;
            first = next;
        }
        moves.run();
        output.set_len(written);
    }
    &input[read + lane(first, 0)..]
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn lane(vector: __m512i, lane: u32) -> usize {
    usize::from(_mm512_cvtsi512_si32(_mm512_permutexvar_epi16(_mm512_set1_epi16(lane as i16), vector)) as u16)
}

/// The position of each element from `first` on, and that of the next block's first.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn find_elements(bytes: __m512i, first: __m512i) -> (__m512i, __m512i) {
    // Only a tag's low six bits count here. Longer literals are refused later, whatever size they get.
    let sizes = lanes!(u8, |tag| if tag & 3 == 0 { (tag >> 2) + 2 } else { (tag & 3) + 1 });
    let own = lanes!(u8, |position| position);
    let mut jump = _mm512_add_epi8(own, _mm512_maskz_permutexvar_epi8((1 << STRIDE) - 1, bytes, sizes));
    jump = _mm512_min_epu8(jump, _mm512_set1_epi8(63));
    let mut positions = first;
    for lanes in [
        0x4444_4444_4444_4444,
        0x5050_5050_5050_5050,
        0x5500_5500_5500_5500,
        0x5555_0000_5555_0000,
        0x5555_5555_0000_0000,
    ] {
        positions = _mm512_mask_permutexvar_epi8(positions, lanes, positions, jump);
        jump = _mm512_permutexvar_epi8(jump, jump);
    }
    (positions, _mm512_maskz_permutexvar_epi8(LOW_BYTES, first, _mm512_sub_epi8(jump, _mm512_set1_epi8(STRIDE as i8))))
}

/// One element in each 16-bit lane.
struct Elements {
    positions: __m512i,
    is_literal: u32,
    has_long_offset: u32,
    lengths: __m512i,
    offsets: __m512i,
    /// Where each one's output starts, counting from the first's.
    starts: __m512i,
}

impl Elements {
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn decode(bytes: __m512i, following: __m512i, positions: __m512i) -> Self {
        let all = |value| _mm512_set1_epi16(value);
        let tags = _mm512_maskz_permutexvar_epi8(LOW_BYTES, positions, bytes);
        let pairs = _mm512_add_epi16(_mm512_or_si512(positions, _mm512_slli_epi16::<8>(positions)), all(0x100));
        let trailers = _mm512_permutexvar_epi8(pairs, following);
        let (kinds, upper) = (_mm512_and_si512(tags, all(3)), _mm512_srli_epi16::<2>(tags));
        let is_near = _mm512_cmpeq_epi16_mask(kinds, all(1));
        let lengths =
            _mm512_mask_add_epi16(_mm512_add_epi16(upper, all(1)), is_near, _mm512_and_si512(upper, all(7)), all(4));
        let near_high = _mm512_slli_epi16::<8>(_mm512_srli_epi16::<5>(tags));
        let offsets = _mm512_mask_add_epi16(trailers, is_near, _mm512_and_si512(trailers, all(0xff)), near_high);

        let mut ends = _mm512_add_epi16(lengths, _mm512_slli_epi64::<16>(lengths));
        ends = _mm512_add_epi16(ends, _mm512_slli_epi64::<32>(ends));
        ends = _mm512_add_epi16(
            ends,
            _mm512_maskz_permutexvar_epi16(0xf0f0_f0f0, lanes!(u16, |lane| lane & !7 | 3), ends),
        );
        ends = _mm512_add_epi16(
            ends,
            _mm512_maskz_permutexvar_epi16(0xff00_ff00, lanes!(u16, |lane| lane & !15 | 7), ends),
        );
        ends = _mm512_add_epi16(ends, _mm512_maskz_permutexvar_epi16(0xffff_0000, all(15), ends));
        Self {
            positions,
            is_literal: _mm512_testn_epi16_mask(tags, all(3)),
            has_long_offset: _mm512_cmpeq_epi16_mask(kinds, all(3)),
            lengths,
            offsets,
            starts: _mm512_sub_epi16(ends, lengths),
        }
    }

    /// The elements that are long, overlap themselves or reach back before the output.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn refused(&self, written: usize) -> u32 {
        let available = _mm512_adds_epu16(self.starts, _mm512_set1_epi16(written.min(0xffff) as i16));
        let bad_offset =
            _mm512_cmplt_epu16_mask(self.offsets, self.lengths) | _mm512_cmpgt_epu16_mask(self.offsets, available);
        // A position is at most 63, so a literal that ends later would lose the next element.
        let ends_late = _mm512_cmpgt_epu16_mask(_mm512_add_epi16(self.positions, self.lengths), _mm512_set1_epi16(62));
        let is_long = _mm512_cmpgt_epu16_mask(self.lengths, _mm512_set1_epi16(MOVE as i16));
        bad_offset & !self.is_literal | ends_late & self.is_literal | is_long | self.has_long_offset
    }

    /// Whether the elements are literals of one byte between copies of seven from eight back, which is how ascending
    /// 64-bit numbers compress. Run one by one, each would wait for the bytes that the last had just stored.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn repeat_last_word(&self) -> bool {
        let is_byte = _mm512_mask_cmpeq_epi16_mask(self.is_literal, self.lengths, _mm512_set1_epi16(1));
        let is_rest = _mm512_mask_cmpeq_epi16_mask(!self.is_literal, self.lengths, _mm512_set1_epi16(7));
        let is_rest = _mm512_mask_cmpeq_epi16_mask(is_rest, self.offsets, _mm512_set1_epi16(8));
        let all = (1 << ELEMENTS) - 1;
        let alternate = matches!(self.is_literal & all, 0x55_5555 | 0xaa_aaaa);
        alternate && (is_byte | is_rest) & all == all
    }

    /// # Safety
    /// `repeat_last_word` must hold, and `end` must have eight bytes of output before it and the margin after it.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    unsafe fn write_words(&self, bytes: __m512i, end: *mut u8) {
        let (literal, place) = if self.is_literal & 1 == 1 { (0, 0) } else { (1, 7) };
        let first = _mm512_set1_epi8(lane(self.positions, literal) as i8 + 1);
        let steps = [lanes!(u8, |byte| byte / 8 * 4), lanes!(u8, |byte| byte / 8 * 4 + 32)];
        // SAFETY: the caller vouches for the bytes around `end`.
        unsafe {
            let last = _mm512_set1_epi64(end.sub(8).cast::<i64>().read_unaligned());
            for (half, steps) in steps.into_iter().enumerate() {
                let words = _mm512_mask_permutexvar_epi8(
                    last,
                    0x0101_0101_0101_0101 << place,
                    _mm512_add_epi8(first, steps),
                    bytes,
                );
                _mm512_storeu_si512(end.add(64 * half).cast(), words);
            }
        }
    }
}

/// Moves that have yet to run.
struct Moves {
    sources: [MaybeUninit<usize>; Self::ENOUGH + ELEMENTS],
    targets: [MaybeUninit<usize>; Self::ENOUGH + ELEMENTS],
    count: usize,
}

impl Moves {
    const ENOUGH: usize = 64;

    /// Queues the first `count` elements of `block`, whose output starts at `end`.
    ///
    /// # Safety
    /// Fewer than `ENOUGH` moves must be queued.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    unsafe fn push(&mut self, elements: &Elements, count: u32, block: *const u8, end: *mut u8) {
        let distances = _mm512_mask_mov_epi16(elements.offsets, elements.is_literal, elements.positions);
        // SAFETY: any bits are valid vectors.
        let [distances, starts] = unsafe { transmute::<[__m512i; 2], [[__m128i; 4]; 2]>([distances, elements.starts]) };
        let address = |pointer: *const u8| _mm512_set1_epi64(pointer.expose_provenance() as i64);
        for part in 0..ELEMENTS / 8 {
            let distances = _mm512_cvtepu16_epi64(distances[part]);
            let targets = _mm512_add_epi64(address(end), _mm512_cvtepu16_epi64(starts[part]));
            let (copies, is_literal) =
                (_mm512_sub_epi64(targets, distances), (elements.is_literal >> (8 * part)) as u8);
            let sources = _mm512_mask_add_epi64(copies, is_literal, address(block.wrapping_add(1)), distances);
            // SAFETY: the queue has room for a whole block beyond `ENOUGH`.
            unsafe {
                _mm512_storeu_si512(self.sources.as_mut_ptr().add(self.count + 8 * part).cast(), sources);
                _mm512_storeu_si512(self.targets.as_mut_ptr().add(self.count + 8 * part).cast(), targets);
            }
        }
        self.count += count as usize;
    }

    /// # Safety
    /// No queued element was refused, and the input and output have their margins.
    #[inline(always)]
    unsafe fn run(&mut self) {
        for index in 0..std::mem::take(&mut self.count) {
            // SAFETY: `push` wrote these addresses. A copy that is not refused starts within the output and is no
            // longer than its offset, so its bytes were written before. The margins cover the excess.
            unsafe {
                let source = ptr::with_exposed_provenance::<u8>(self.sources.get_unchecked(index).assume_init());
                ptr::copy(
                    source,
                    ptr::with_exposed_provenance_mut(self.targets.get_unchecked(index).assume_init()),
                    MOVE,
                );
            }
        }
    }
}
