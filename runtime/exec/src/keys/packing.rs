//! Packing a row's lanes into words.

use firesteel_vector::vectorized;

use super::lanes::{Lane, widen, with_integers};

/// Where each lane's bits lie in a key of `words` words.
#[derive(Clone)]
pub(super) struct Packing {
    fields: Vec<Field>,
    pub words: usize,
    pub bits: u32,
}

/// Holds the values from `base` up to but not including `base + 2^bits`, wrapping around.
#[derive(Clone, Copy, Default)]
struct Field {
    base: i64,
    bits: u32,
    word: usize,
    shift: u32,
}

impl Field {
    fn mask(self) -> u64 {
        u64::MAX.checked_shr(u64::BITS - self.bits).unwrap_or(0)
    }

    #[inline(always)]
    fn offset(self, value: i64) -> u64 {
        value.wrapping_sub(self.base).cast_unsigned()
    }

    fn covers(self, (min, max): (i64, i64)) -> bool {
        self.bits == u64::BITS || self.offset(min) <= self.offset(max) && self.offset(max) <= self.mask()
    }
}

impl Packing {
    /// Room for each lane's range. A lane that outgrew `before` gets `spare` more bits than it needs, on the side on
    /// which it grew, so that repacking is rare.
    pub fn covering(ranges: &[(i64, i64)], before: Option<&Self>, spare: u32) -> Self {
        let field = |(lane, &(min, max)): (usize, &(i64, i64))| {
            let needed = u64::BITS - max.abs_diff(min).leading_zeros();
            match before.map(|before| before.fields[lane]) {
                None => Field { base: min, bits: needed, ..Field::default() },
                Some(old) if old.covers((min, max)) => old,
                Some(old) => {
                    let spare = if needed == 1 { 0 } else { spare };
                    let mut new = Field { base: min, bits: (needed.max(old.bits + 1) + spare).min(u64::BITS), ..old };
                    if min < old.base {
                        new.base = min.wrapping_sub(((new.mask() - max.abs_diff(min)) / 2).cast_signed());
                    }
                    new
                }
            }
        };
        let mut fields: Vec<Field> = ranges.iter().enumerate().map(field).collect();
        let (mut word, mut used) = (0, 0);
        for field in fields.iter_mut().filter(|field| field.bits > 0) {
            if used + field.bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            (field.word, field.shift) = (word, used);
            used += field.bits;
        }
        Self { words: word + 1, bits: fields.iter().map(|field| field.bits).sum(), fields }
    }

    pub fn covers(&self, ranges: &[(i64, i64)]) -> bool {
        self.fields.iter().zip(ranges).all(|(field, &range)| field.covers(range))
    }

    /// The keys of `rows` rows, end to end. That of a row which does not fit is arbitrary.
    pub fn pack(&self, lanes: &[Lane], rows: usize) -> Vec<u64> {
        let mut keys = vec![0; rows * self.words];
        for (&field, lane) in self.fields.iter().zip(lanes).filter(|(field, _)| field.bits > 0) {
            let mask = field.mask();
            let bits = move |value| (field.offset(value) & mask) << field.shift;
            let Some(integers) = &lane.values else {
                if bits(0) != 0 {
                    keys.chunks_exact_mut(self.words).for_each(|key| key[field.word] |= bits(0));
                }
                continue;
            };
            with_integers!(integers, values => if self.words == 1 {
                vectorized(#[inline(always)] || keys.iter_mut().zip(values).for_each(|(key, &value)| *key |= bits(widen(value))));
            } else {
                keys.chunks_exact_mut(self.words).zip(values).for_each(|(key, &value)| key[field.word] |= bits(widen(value)));
            });
        }
        keys
    }

    /// Sets `marks[row]` to `mark` for each row that does not fit.
    pub fn mark_misfits(&self, lanes: &[Lane], marks: &mut [u32], mark: u32) {
        for (&field, lane) in self.fields.iter().zip(lanes) {
            let mask = field.mask();
            match &lane.values {
                None if field.covers((0, 0)) => {}
                None => marks.fill(mark),
                Some(integers) => with_integers!(integers, values => vectorized(#[inline(always)] || {
                    for (slot, &value) in marks.iter_mut().zip(values) {
                        *slot = if field.offset(widen(value)) > mask { mark } else { *slot };
                    }
                })),
            }
        }
    }

    /// Keys packed by `old`, packed by this instead.
    pub fn repack(&self, old: &Self, keys: &[u64]) -> Vec<u64> {
        let mut repacked = vec![0; keys.len() / old.words * self.words];
        for (&to, &from) in self.fields.iter().zip(&old.fields).filter(|(to, _)| to.bits > 0) {
            let (word, mask) = (from.word.min(old.words - 1), from.mask());
            for (new, key) in repacked.chunks_exact_mut(self.words).zip(keys.chunks_exact(old.words)) {
                new[to.word] |= to.offset(from.base.wrapping_add_unsigned(key[word] >> from.shift & mask)) << to.shift;
            }
        }
        repacked
    }
}
