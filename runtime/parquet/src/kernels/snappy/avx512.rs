//! Decoding a few hundred short elements at a time, in three passes that are each free of long waits.
//!
//! 1. Find the elements. Every byte of a block is read as if it were a tag, which gives a table from each position to
//!    the next element's. Composing the table with itself gives jumps of 2, 4, 8 and 16 elements, and lane `k` reaches
//!    the `k`th element by taking the jumps that its number's bits name. The tables do not depend on where the block's
//!    first element is, and blocks are a fixed stride apart, so the processor overlaps many blocks.
//! 2. Work out the source and the target of 32 elements at once, and check them.
//! 3. Run the moves. Their addresses are long known by then, so they need not wait for one another.

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::ptr;

use super::{INPUT_MARGIN, MOVE, OUTPUT_MARGIN};

/// A block's elements are those that start within this many bytes.
const STRIDE: usize = 48;
const BLOCKS: usize = 24;
/// Elements take at least two bytes, and the last vector is written whole.
const CAPACITY: usize = BLOCKS * STRIDE / 2 + 32;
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
pub(super) fn short_elements<'a>(mut input: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let mut found = Found {
        positions: [MaybeUninit::uninit(); _],
        tags: [MaybeUninit::uninit(); _],
        trailers: [MaybeUninit::uninit(); _],
        count: 0,
    };
    loop {
        let (end, is_blocked) = found.find(input);
        let stop = found.run(input, output);
        input = &input[stop.unwrap_or(end)..];
        if is_blocked || stop.is_some() {
            return input;
        }
    }
}

/// Elements at the start of some input: copies of one or two offset bytes, and literals shorter than a move.
struct Found {
    positions: [MaybeUninit<u16>; CAPACITY],
    tags: [MaybeUninit<u16>; CAPACITY],
    /// The two bytes after each tag.
    trailers: [MaybeUninit<u16>; CAPACITY],
    count: usize,
}

impl Found {
    /// Returns where the elements end, and whether that is at one of another sort or at the input's margin.
    #[inline]
    #[target_feature(enable = "avx512vbmi,bmi1,popcnt")]
    fn find(&mut self, input: &[u8]) -> (usize, bool) {
        let blocks = BLOCKS.min(input.len().saturating_sub(INPUT_MARGIN).div_ceil(STRIDE));
        let (mut first, mut count) = (_mm512_setzero_si512(), 0);
        for start in (0..blocks).map(|block| block * STRIDE) {
            // SAFETY: the input's margin lies after `start`.
            let [bytes, following] =
                [start, start + 1].map(|at| unsafe { _mm512_loadu_si512(input.as_ptr().add(at).cast()) });
            let (positions, next) = follow_tags(bytes, first);
            let tags = _mm512_maskz_permutexvar_epi8(LOW_BYTES, positions, bytes);
            let pairs = _mm512_add_epi16(_mm512_or_si512(positions, _mm512_slli_epi16::<8>(positions)), all(0x100));
            // SAFETY: no block before this one added more than its share of the capacity.
            unsafe {
                _mm512_storeu_si512(
                    self.positions.as_mut_ptr().add(count).cast(),
                    _mm512_add_epi16(positions, all(start as i16)),
                );
                _mm512_storeu_si512(self.tags.as_mut_ptr().add(count).cast(), tags);
                _mm512_storeu_si512(
                    self.trailers.as_mut_ptr().add(count).cast(),
                    _mm512_permutexvar_epi8(pairs, following),
                );
            }
            let in_block = _mm512_cmplt_epu16_mask(positions, all(STRIDE as i16));
            // The greatest tag that is wanted of each kind.
            let limits = _mm512_permutexvar_epi16(tags, lanes!(u16, |tag| [(MOVE - 2) << 2, 0xff, 0xff, 0][tag & 3]));
            let others = _mm512_mask_cmpgt_epu16_mask(in_block, tags, limits);
            if others != 0 {
                self.count = count + others.trailing_zeros() as usize;
                return (start + lane(positions, others.trailing_zeros()), true);
            }
            count += in_block.count_ones() as usize;
            first = next;
        }
        self.count = count;
        (blocks * STRIDE + lane(first, 0), blocks < BLOCKS)
    }

    /// Appends the elements' output. Returns the position of the first that is left for the careful path, if any.
    #[inline]
    #[target_feature(enable = "avx512vbmi,avx512vl,bmi1,bmi2")]
    fn run(&self, input: &[u8], output: &mut Vec<u8>) -> Option<usize> {
        let (to, output_end) = (output.as_mut_ptr(), output.capacity() - OUTPUT_MARGIN);
        let (mut next, mut written) = (0, output.len());
        let mut moves = Moves { sources: [MaybeUninit::uninit(); _], targets: [MaybeUninit::uninit(); _], count: 0 };
        // SAFETY: `find` wrote the elements below `count`, and the output's margin lies after `written`. Each element is
        // queued at most once and only if it is plain, and writes its own bytes where the last one's ended.
        unsafe {
            while next < self.count && written < output_end {
                let is_found = _bzhi_u32(u32::MAX, (self.count - next).min(32) as u32);
                let load =
                    |lanes: &[MaybeUninit<u16>; _]| _mm512_maskz_loadu_epi16(is_found, lanes.as_ptr().add(next).cast());
                let elements = Elements::decode(load(&self.positions), load(&self.tags), load(&self.trailers));
                let (odd, steps) = (elements.odd(written) & is_found, elements.steps());
                let stairs = steps & steps >> 2 & steps >> 4;
                let mut count = is_found.count_ones();
                if odd | stairs == 0 {
                    moves.push(&elements, count, input, to.add(written));
                } else if (odd | stairs) & 1 == 0 {
                    count = (odd | stairs).trailing_zeros();
                    moves.push(&elements, count, input, to.add(written));
                } else if stairs & 1 == 1 && written >= 8 {
                    count = (steps | steps << 1).trailing_ones();
                    moves.run();
                    elements.climb(to.add(written));
                } else if stairs & 1 == 1 || lane(elements.offsets, 0).wrapping_sub(1) >= written {
                    break;
                } else {
                    count = 1;
                    moves.run();
                    copy_within(to.add(written), lane(elements.offsets, 0), lane(elements.lengths, 0));
                }
                written += lane(_mm512_add_epi16(elements.starts, elements.lengths), count - 1);
                next += count as usize;
            }
            moves.run();
            output.set_len(written);
            (next < self.count).then(|| self.positions[next].assume_init().into())
        }
    }
}

/// A copy that is long, or overlaps itself.
///
/// # Safety
/// `end` must have `offset` bytes of output before it, and the margin after it.
#[inline(always)]
unsafe fn copy_within(end: *mut u8, offset: usize, length: usize) {
    // SAFETY: each step reads only bytes that are written by then, and a copy is at most 64 bytes long.
    unsafe {
        if offset >= length {
            ptr::copy(end.sub(offset), end, 64);
        } else {
            (0..length).for_each(|at| *end.add(at) = *end.sub(offset).add(at));
        }
    }
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn all(value: i16) -> __m512i {
    _mm512_set1_epi16(value)
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn lane(vector: __m512i, lane: u32) -> usize {
    usize::from(_mm512_cvtsi512_si32(_mm512_permutexvar_epi16(all(lane as i16), vector)) as u16)
}

/// The position of each element from `first` on, and that of the next block's first.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn follow_tags(bytes: __m512i, first: __m512i) -> (__m512i, __m512i) {
    // Only a tag's low six bits count here. A longer literal ends the search, whatever size it gets.
    let sizes = lanes!(u8, |tag| if tag & 3 == 0 { (tag >> 2) + 2 } else { (tag & 3) + 1 });
    // Positions past the block lead to themselves.
    let limits = lanes!(u8, |position| if position < STRIDE { 63 } else { position });
    let mut jump = _mm512_min_epu8(
        _mm512_add_epi8(lanes!(u8, |position| position), _mm512_permutexvar_epi8(bytes, sizes)),
        limits,
    );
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
    lengths: __m512i,
    /// For a literal, its first two bytes.
    offsets: __m512i,
    /// Where each one's output starts, counting from the first's.
    starts: __m512i,
}

impl Elements {
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn decode(positions: __m512i, tags: __m512i, trailers: __m512i) -> Self {
        let (is_near, upper) = (_mm512_test_epi16_mask(tags, all(1)), _mm512_srli_epi16::<2>(tags));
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
            lengths,
            offsets,
            starts: _mm512_sub_epi16(ends, lengths),
        }
    }

    /// The copies that are not plain: they are long, overlap themselves or reach back before the output.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn odd(&self, written: usize) -> u32 {
        let available = _mm512_adds_epu16(self.starts, all(written.min(0xffff) as i16));
        let is_long = _mm512_cmpgt_epu16_mask(self.lengths, _mm512_min_epu16(self.offsets, all(MOVE as i16)));
        (is_long | _mm512_cmpgt_epu16_mask(self.offsets, available)) & !self.is_literal
    }

    /// The literals of one byte that are followed by a copy of seven from eight back. Ascending 64-bit numbers compress
    /// to stairs of these, and run one by one each would wait for the bytes that the last had just stored.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn steps(&self) -> u32 {
        let has_length = _mm512_cmpeq_epi16_mask(self.lengths, _mm512_mask_mov_epi16(all(7), self.is_literal, all(1)));
        let is_eight_back = _mm512_cmpeq_epi16_mask(self.offsets, all(8));
        has_length & self.is_literal & (has_length & is_eight_back & !self.is_literal) >> 1
    }

    /// Writes sixteen words as if all the elements were steps.
    ///
    /// # Safety
    /// `end` must have eight bytes of output before it and the margin after it.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    unsafe fn climb(&self, end: *mut u8) {
        let literals = [lanes!(u8, |byte| byte / 8 * 4), lanes!(u8, |byte| byte / 8 * 4 + 32)];
        // SAFETY: the caller vouches for the bytes around `end`.
        unsafe {
            let last = _mm512_set1_epi64(end.sub(8).cast::<i64>().read_unaligned());
            for (half, literals) in literals.into_iter().enumerate() {
                let words = _mm512_mask_permutexvar_epi8(last, 0x0101_0101_0101_0101, literals, self.offsets);
                _mm512_storeu_si512(end.add(64 * half).cast(), words);
            }
        }
    }
}

/// Moves that have yet to run.
struct Moves {
    sources: [MaybeUninit<usize>; CAPACITY],
    targets: [MaybeUninit<usize>; CAPACITY],
    count: usize,
}

impl Moves {
    /// Queues the first `count` elements, whose output starts at `end`.
    ///
    /// # Safety
    /// The queue must have room for 32 more.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    unsafe fn push(&mut self, elements: &Elements, count: u32, input: &[u8], end: *mut u8) {
        let distances = _mm512_mask_mov_epi16(elements.offsets, elements.is_literal, elements.positions);
        // SAFETY: any bits are valid vectors.
        let [distances, starts] = unsafe { transmute::<[__m512i; 2], [[__m128i; 4]; 2]>([distances, elements.starts]) };
        let address = |pointer: *const u8| _mm512_set1_epi64(pointer.expose_provenance() as i64);
        for part in 0..4 {
            let distances = _mm512_cvtepu16_epi64(distances[part]);
            let targets = _mm512_add_epi64(address(end), _mm512_cvtepu16_epi64(starts[part]));
            let (copies, is_literal) =
                (_mm512_sub_epi64(targets, distances), (elements.is_literal >> (8 * part)) as u8);
            let sources = _mm512_mask_add_epi64(copies, is_literal, address(input.as_ptr().wrapping_add(1)), distances);
            // SAFETY: the caller vouches for the room.
            unsafe {
                _mm512_storeu_si512(self.sources.as_mut_ptr().add(self.count + 8 * part).cast(), sources);
                _mm512_storeu_si512(self.targets.as_mut_ptr().add(self.count + 8 * part).cast(), targets);
            }
        }
        self.count += count as usize;
    }

    /// # Safety
    /// Each queued element must be a literal or a plain copy, and the input and output must have their margins.
    #[inline(always)]
    unsafe fn run(&mut self) {
        for index in 0..std::mem::take(&mut self.count) {
            // SAFETY: `push` wrote these addresses. A plain copy starts within the output and is no longer than its
            // offset, so its bytes were written before. The margins cover the excess.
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
