//! ORC's run-length encodings: of bytes, and the two versions for integers.

/// The widths that a run's five bits of width stand for.
const WIDTHS: [usize; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];
const MAX_INTEGER_RUN: usize = 512;

/// All the bytes of a stream.
pub(crate) fn decode_bytes(mut stream: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(stream.len());
    while let Some(header) = stream.split_off_first().map(|header| header.cast_signed()) {
        match usize::try_from(header) {
            Ok(repeats) => bytes.extend(std::iter::repeat_n(*stream.split_off_first()?, repeats + 3)),
            Err(_) => bytes.extend_from_slice(stream.split_off(..header.unsigned_abs().into())?),
        }
    }
    Some(bytes)
}

pub(crate) fn encode_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    for chunk in bytes.chunks(128) {
        if chunk.len() >= 3 && chunk.iter().all(|&byte| byte == chunk[0]) {
            out.extend([chunk.len() as u8 - 3, chunk[0]]);
        } else {
            out.push((chunk.len() as u8).wrapping_neg());
            out.extend_from_slice(chunk);
        }
    }
}

/// A stream of integers, decoded a few runs at a time.
pub(crate) struct Integers {
    stream: Vec<u8>,
    read: usize,
    is_signed: bool,
    is_version_2: bool,
    /// The end of the last run, which has not been asked for yet.
    pending: Vec<i64>,
}

impl Integers {
    pub(crate) fn new(stream: Vec<u8>, is_signed: bool, is_version_2: bool) -> Self {
        Self { stream, read: 0, is_signed, is_version_2, pending: Vec::new() }
    }

    /// `None` if the stream does not hold `count` more.
    pub(crate) fn take(&mut self, count: usize) -> Option<Vec<i64>> {
        let mut run = Run { rest: &self.stream[self.read..], is_signed: self.is_signed };
        let mut values = std::mem::take(&mut self.pending);
        values.reserve(count.min(1 << 16) + MAX_INTEGER_RUN);
        while values.len() < count {
            if self.is_version_2 { run.version_2(&mut values)? } else { run.version_1(&mut values)? }
        }
        self.read = self.stream.len() - run.rest.len();
        self.pending = values.split_off(count);
        Some(values)
    }
}

struct Run<'a> {
    rest: &'a [u8],
    is_signed: bool,
}

impl Run<'_> {
    fn byte(&mut self) -> Option<usize> {
        self.rest.split_off_first().map(|&byte| byte.into())
    }

    fn meaning(&self, stored: i64) -> i64 {
        if self.is_signed { unzigzag(stored) } else { stored }
    }

    fn number(&mut self) -> Option<i64> {
        varint(&mut self.rest).map(|stored| self.meaning(stored as i64))
    }

    fn big_endian(&mut self, size: usize) -> Option<i64> {
        Some(self.rest.split_off(..size)?.iter().fold(0, |value, &byte| value << 8 | i64::from(byte)))
    }

    fn version_1(&mut self, out: &mut Vec<i64>) -> Option<()> {
        let header = self.byte()?;
        if header < 128 {
            let step = i64::from(self.byte()? as i8);
            out.extend(progression(self.number()?, step, header + 3));
            return Some(());
        }
        (header..256).try_for_each(|_| self.number().map(|value| out.push(value)))
    }

    fn version_2(&mut self, out: &mut Vec<i64>) -> Option<()> {
        let (header, start) = (self.byte()?, out.len());
        if header >> 6 == 0 {
            let stored = self.big_endian((header >> 3) + 1)?;
            out.extend(std::iter::repeat_n(self.meaning(stored), (header & 7) + 3));
            return Some(());
        }
        let (width_code, count) = (header >> 1 & 31, ((header & 1) << 8 | self.byte()?) + 1);
        match header >> 6 {
            1 => {
                self.unpack(WIDTHS[width_code], count, out)?;
                if self.is_signed {
                    out[start..].iter_mut().for_each(|value| *value = unzigzag(*value));
                }
            }
            2 => self.patched(WIDTHS[width_code], count, out)?,
            _ => {
                let (first, step) = (self.number()?, unzigzag(varint(&mut self.rest)? as i64));
                out.extend(progression(first, step, if width_code == 0 { count } else { 2 }));
                if width_code > 0 {
                    self.unpack(WIDTHS[width_code], count.checked_sub(2)?, out)?;
                    for at in start + 2..out.len() {
                        out[at] = if step < 0 {
                            out[at - 1].wrapping_sub(out[at])
                        } else {
                            out[at - 1].wrapping_add(out[at])
                        };
                    }
                }
            }
        }
        Some(())
    }

    /// Narrow offsets from a base, and a list of the high bits of the few that did not fit.
    fn patched(&mut self, width: usize, count: usize, out: &mut Vec<i64>) -> Option<()> {
        let (third, fourth, start) = (self.byte()?, self.byte()?, out.len());
        let (base_size, patch_width, gap_width) = ((third >> 5) + 1, WIDTHS[third & 31], (fourth >> 5) + 1);
        let (base, sign) = (self.big_endian(base_size)?, 1 << (base_size * 8 - 1));
        let base = if base & sign == 0 { base } else { -(base & !sign) };
        self.unpack(width, count, out)?;
        let (mut patches, mut at) = (Vec::new(), start);
        self.unpack(*WIDTHS.iter().find(|&&width| width >= patch_width + gap_width)?, fourth & 31, &mut patches)?;
        for patch in patches.into_iter().map(i64::cast_unsigned) {
            at = at.checked_add((patch >> patch_width) as usize)?;
            *out.get_mut(at)? |= (patch & ((1 << patch_width) - 1)).checked_shl(width as u32)?.cast_signed();
        }
        out[start..].iter_mut().for_each(|value| *value = value.wrapping_add(base));
        Some(())
    }

    /// Bits are packed from the most significant down. No width makes a value span more than eight bytes.
    fn unpack(&mut self, width: usize, count: usize, out: &mut Vec<i64>) -> Option<()> {
        let (size, whole) = ((count * width).div_ceil(8), self.rest);
        let packed = self.rest.split_off(..size)?;
        let padded;
        let bytes = if whole.len() >= size + 8 {
            whole
        } else {
            padded = [packed, &[0; 8]].concat();
            &padded
        };
        let value = |bit: usize| {
            bytes[bit / 8..].first_chunk().map_or(0, |word| u64::from_be_bytes(*word)) << (bit % 8) >> (64 - width)
        };
        out.extend((0..count).map(|index| value(index * width).cast_signed()));
        Some(())
    }
}

fn progression(first: i64, step: i64, count: usize) -> impl Iterator<Item = i64> {
    (0..count as i64).map(move |index| first.wrapping_add(step.wrapping_mul(index)))
}

/// Writes version 2: a run with a constant step as just that, and any other bit-packed.
pub(crate) fn encode_integers(values: &[i64], is_signed: bool, out: &mut Vec<u8>) {
    let stored = |value: i64| if is_signed { zigzag(value.into()) as u64 } else { value.cast_unsigned() };
    for run in values.chunks(MAX_INTEGER_RUN) {
        let mut header = |kind: usize, width_code: usize| {
            out.extend(((kind << 14 | width_code << 9 | (run.len() - 1)) as u16).to_be_bytes())
        };
        let step = run.get(1).and_then(|second| second.checked_sub(run[0]));
        if let Some(step) = step.filter(|&step| run.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(step))) {
            header(3, 0);
            write_varint(out, stored(run[0]).into());
            write_varint(out, zigzag(step.into()));
            continue;
        }
        let bits = (u64::BITS - run.iter().fold(0, |all, &value| all | stored(value)).leading_zeros()) as usize;
        // Whole bytes compress better than the narrowest width does.
        let width_code =
            WIDTHS.partition_point(|&width| width < if bits > 4 { bits.next_multiple_of(8) } else { bits });
        header(1, width_code);
        let (mut held, mut held_bits) = (0_u128, 0);
        for &value in run {
            (held, held_bits) =
                (held << WIDTHS[width_code] | u128::from(stored(value)), held_bits + WIDTHS[width_code]);
            while held_bits >= 8 {
                held_bits -= 8;
                out.push((held >> held_bits) as u8);
            }
        }
        out.extend((held_bits > 0).then(|| (held << (8 - held_bits)) as u8));
    }
}

#[inline]
pub(crate) fn varint(bytes: &mut &[u8]) -> Option<u128> {
    // Nearly all fit in 64 bits, which is far cheaper.
    let mut value = 0_u64;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value.into());
        }
    }
    let high = bytes.split_off(..=bytes.iter().take(10).position(|&byte| byte < 0x80)?)?;
    Some(high.iter().rfold(0, |high: u128, &byte| high << 7 | u128::from(byte & 0x7f)) << 63 | u128::from(value))
}

pub(crate) fn write_varint(out: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(crate) fn zigzag(value: i128) -> u128 {
    (value << 1 ^ value >> 127).cast_unsigned()
}

fn unzigzag(stored: i64) -> i64 {
    (stored.cast_unsigned() >> 1).cast_signed() ^ -(stored & 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The examples in the ORC specification.
    #[test]
    fn each_kind_of_run_decodes() {
        let decode = |stream: &[u8], is_version_2, count| {
            Integers::new(stream.to_vec(), false, is_version_2).take(count).unwrap()
        };
        assert_eq!(decode(&[0x61, 0xff, 0x64, 0xfb, 2, 3, 6, 7, 11], false, 105)[97..], [3, 2, 1, 2, 3, 6, 7, 11]);
        assert_eq!(decode(&[0x0a, 0x27, 0x10], true, 5), [10_000; 5]);
        assert_eq!(
            decode(&[0x5e, 0x03, 0x5c, 0xa1, 0xab, 0x1e, 0xde, 0xad, 0xbe, 0xef], true, 4),
            [23_713, 43_806, 57_005, 48_879]
        );
        assert_eq!(
            decode(&[0xc6, 0x09, 0x02, 0x02, 0x22, 0x42, 0x42, 0x46], true, 10),
            [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]
        );
        let offsets = [30, 0, 20, 0x70, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190];
        let patched = [&[0x8e, 0x13, 0x2b, 0x21, 0x07, 0xd0][..], &offsets, &[0xfc, 0xe8]].concat();
        assert_eq!(decode(&patched, true, 20)[..5], [2030, 2000, 2020, 1_000_000, 2040]);
    }

    #[test]
    fn what_is_written_reads_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for shift in 0..64 {
            let mut values: Vec<i64> = (0..random.i64(0..1100)).map(|index| index * shift).collect();
            values.extend((0..random.usize(1..700)).map(|_| random.i64(..) >> shift));
            let mut stream = Vec::new();
            encode_integers(&values, true, &mut stream);
            let mut integers = Integers::new(stream, true, true);
            assert_eq!([integers.take(1).unwrap(), integers.take(values.len() - 1).unwrap()].concat(), values);
            assert_eq!(integers.take(1), None);

            let (bytes, mut stream) = (values.iter().map(|&value| value as u8).collect::<Vec<_>>(), Vec::new());
            encode_bytes(&bytes, &mut stream);
            assert_eq!(decode_bytes(&stream), Some(bytes));
        }
    }
}
