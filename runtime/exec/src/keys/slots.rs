//! An open-addressed index from hashes to entry numbers. The entries themselves live with the caller.

/// Each slot holds the top half of a hash and an entry's number plus one; zero is free. A slot's home is given by the
/// top bits of its hash, so growing needs no entry and reads and writes in order.
pub(super) struct Slots {
    slots: Vec<u64>,
    shift: u32,
}

/// Where an entry that was not found belongs.
pub(super) struct Vacancy(usize);

const HASH_HALF: u64 = !(u32::MAX as u64);

impl Slots {
    pub fn with_room(entries: usize) -> Self {
        let size = (2 * entries).next_power_of_two().max(16);
        Self { slots: vec![0; size], shift: u64::BITS - size.trailing_zeros() }
    }

    /// Whether `entries` leave at least half of the slots free.
    pub fn has_room(&self, entries: usize) -> bool {
        2 * entries <= self.slots.len()
    }

    pub fn make_room(&mut self, entries: usize) {
        if self.has_room(entries) {
            return;
        }
        let old = std::mem::replace(self, Self::with_room(entries));
        for slot in old.slots.into_iter().filter(|&slot| slot != 0) {
            self.add(slot, slot as u32 - 1);
        }
    }

    #[inline]
    pub fn find(&self, hash: u64, is_match: impl Fn(usize) -> bool) -> Result<u32, Vacancy> {
        let mask = self.slots.len() - 1;
        let mut position = ((hash & HASH_HALF) >> self.shift) as usize;
        loop {
            let slot = self.slots[position & mask];
            if slot == 0 {
                return Err(Vacancy(position & mask));
            }
            if (slot ^ hash) & HASH_HALF == 0 && is_match(slot as u32 as usize - 1) {
                return Ok(slot as u32 - 1);
            }
            position += 1;
        }
    }

    #[inline]
    pub fn fill(&mut self, vacancy: Vacancy, hash: u64, entry: u32) {
        self.slots[vacancy.0] = hash & HASH_HALF | u64::from(entry + 1);
    }

    /// Adds an entry that is known to be new.
    #[inline]
    pub fn add(&mut self, hash: u64, entry: u32) {
        if let Err(vacancy) = self.find(hash, |_| false) {
            self.fill(vacancy, hash, entry);
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.slots[..])
    }
}
