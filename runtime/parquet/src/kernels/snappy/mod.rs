//! A Snappy decoder for what Parquet pages hold: long sequences of elements that are each a few bytes long.
//!
//! An element is a literal, or a copy of earlier output. Decoders that branch on the kind mispredict all the time, and
//! ones that do not must still wait for each element's size to find the next. So short elements are all run as one
//! fixed-size move from a computed address, and with AVX-512 those in 64 bytes of input are found at once.

#[cfg(target_arch = "x86_64")]
mod avx512;

use std::borrow::Cow;
use std::hint::select_unpredictable;

use super::{Level, Simd};
use crate::header::varint;

/// A short element moves this many bytes whatever its length; the next element overwrites the excess.
const MOVE: usize = 16;
/// The fast loops run while this much input is left.
const INPUT_MARGIN: usize = 128;
/// The output's spare room: all that one round of a fast loop can write.
const OUTPUT_MARGIN: usize = 40 * MOVE;
/// Three bytes of input give at most 64 of output.
const MAX_EXPANSION: usize = 22;

/// `None` unless `input` is a valid stream of `size` bytes. Incompressible input is lent back as it is.
pub fn decompress_snappy(input: &[u8], size: usize) -> Option<Cow<'_, [u8]>> {
    decompress(Simd::best(), input, size)
}

fn decompress(simd: Simd, mut input: &[u8], size: usize) -> Option<Cow<'_, [u8]>> {
    if varint(&mut input)? != size as u64 || size / MAX_EXPANSION > input.len() {
        return None;
    }
    if let Some((Element::Literal(bytes), [])) = parse(input) {
        return (bytes.len() == size).then_some(Cow::Borrowed(bytes));
    }
    let mut output = Vec::with_capacity(size + OUTPUT_MARGIN);
    while !input.is_empty() {
        input = match simd.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the processor has the instructions.
            Level::Avx512 => unsafe { avx512::short_elements(input, &mut output) },
            _ => short_elements(input, &mut output),
        };
        let (element, rest) = parse(input)?;
        match element {
            Element::Literal(bytes) => output.extend_from_slice(bytes),
            Element::Copy { offset, length } => append_copy(&mut output, offset, length)?,
        }
        input = rest;
        if output.len() > size {
            return None;
        }
    }
    (output.len() == size).then_some(Cow::Owned(output))
}

enum Element<'a> {
    Literal(&'a [u8]),
    Copy { offset: usize, length: usize },
}

#[inline]
fn parse(input: &[u8]) -> Option<(Element<'_>, &[u8])> {
    let (&tag, mut rest) = input.split_first()?;
    let mut number =
        |size: usize| Some(rest.split_off(..size)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)));
    let upper = usize::from(tag >> 2);
    let element = match tag & 3 {
        0 => {
            let length = if upper < 60 { upper } else { number(upper - 59)? }.checked_add(1)?;
            Element::Literal(rest.split_off(..length)?)
        }
        1 => Element::Copy { offset: (upper >> 3) << 8 | number(1)?, length: (upper & 7) + 4 },
        2 => Element::Copy { offset: number(2)?, length: upper + 1 },
        _ => Element::Copy { offset: number(4)?, length: upper + 1 },
    };
    Some((element, rest))
}

/// A copy may be longer than its offset, and then repeats itself.
#[inline]
fn append_copy(output: &mut Vec<u8>, offset: usize, length: usize) -> Option<()> {
    let start = output.len().checked_sub(offset).filter(|_| offset > 0)?;
    let end = output.len() + length;
    while output.len() < end {
        output.extend_from_within(start..output.len().min(start + end - output.len()));
    }
    Some(())
}

/// What a tag byte says about a short element.
#[derive(Clone, Copy)]
struct Tag {
    /// The element's bytes of output. More than any offset if the element is not short.
    length: u32,
    /// Picks the offset's bits out of the next two bytes.
    offset_mask: u16,
    /// The offset's bits that the tag holds.
    offset_base: u16,
}

const TAGS: [Tag; 256] = {
    let mut tags = [Tag { length: u32::MAX, offset_mask: 0, offset_base: 0 }; 256];
    let mut tag = 0;
    while tag < 256 {
        let upper = (tag >> 2) as u16;
        let (length, offset_mask, offset_base) = match tag & 3 {
            // A literal is given its own length as its offset, so that it passes the checks that copies need.
            0 => (upper + 1, 0, upper + 1),
            1 => ((upper & 7) + 4, 0xff, (upper >> 3) << 8),
            _ => (upper + 1, 0xffff, 0),
        };
        if tag & 3 != 3 && length as usize <= MOVE {
            tags[tag] = Tag { length: length as u32, offset_mask, offset_base };
        }
        tag += 1;
    }
    tags
};

/// Runs elements for as long as they are short, valid and far from either end. Returns the rest, which is not empty.
fn short_elements<'a>(input: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let (input_end, output_end) = (input.len().saturating_sub(INPUT_MARGIN), output.capacity() - OUTPUT_MARGIN);
    let (from, to) = (input.as_ptr(), output.as_mut_ptr());
    let (mut read, mut written) = (0, output.len());
    let mut tag = usize::from(input[0]);
    while read < input_end && written < output_end {
        // SAFETY: the margins cover every access after `read` and `written`, and a copy starts within the output. Its
        // `length` bytes were written before, since it is no longer than its offset.
        unsafe {
            let Tag { length, offset_mask, offset_base } = TAGS[tag & 0xff];
            let trailer = u16::from_le(from.add(read + 1).cast::<u16>().read_unaligned());
            let (length, offset) = (length as usize, usize::from(trailer & offset_mask | offset_base));
            if offset < length || offset > written {
                break;
            }
            let is_literal = tag & 3 == 0;
            let source = select_unpredictable(is_literal, from.add(read + 1), to.add(written - offset).cast_const());
            std::ptr::copy(source, to.add(written), MOVE);
            written += length;
            // Both candidates for the next tag are loaded, which keeps the choice out of the wait for the load.
            let (after_literal, after_copy) = (read + 2 + (tag >> 2), read + 1 + (tag & 3));
            let tags = (from.add(after_literal).read_volatile(), from.add(after_copy).read_volatile());
            read = select_unpredictable(is_literal, after_literal, after_copy);
            tag = select_unpredictable(is_literal, usize::from(tags.0), usize::from(tags.1));
        }
    }
    // SAFETY: each element wrote its own bytes where the last one's ended.
    unsafe { output.set_len(written) };
    &input[read..]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stretches of what pages hold: ascending numbers, small numbers, words, runs and noise.
    fn random_page(random: &mut fastrand::Rng) -> Vec<u8> {
        let mut page = Vec::new();
        for _ in 0..random.usize(..6) {
            let (kind, start) = (random.u8(..5), random.u64(..1 << 40));
            for index in 0..random.u64(..1500) {
                match kind {
                    0 => page.extend((start + index).to_le_bytes()),
                    1 => page.extend(random.u64(..70_000).to_le_bytes()),
                    2 => page.extend(
                        random.choice(["a ", "flint ", "strikes ", "the tinderbox of the house "]).unwrap().bytes(),
                    ),
                    3 => page.extend(std::iter::repeat_n(random.u8(..3), random.usize(..20))),
                    _ => page.push(random.u8(..)),
                }
            }
        }
        page
    }

    #[test]
    fn agrees_with_the_reference_on_whole_and_damaged_streams() {
        let mut random = fastrand::Rng::with_seed(5);
        for round in 0..150 {
            let page = random_page(&mut random);
            let mut stream = snap::raw::Encoder::new().compress_vec(&page).unwrap();
            for _ in 0..round % 3 {
                let at = random.usize(..stream.len());
                stream[at] = random.u8(..);
            }
            let mut expected = vec![0; page.len()];
            let is_valid = snap::raw::Decoder::new().decompress(&stream, &mut expected) == Ok(page.len());
            for simd in Simd::all() {
                let actual = decompress(simd, &stream, page.len());
                assert!(actual.as_deref() == is_valid.then_some(&expected), "{simd:?}, round {round}");
            }
        }
    }
}
