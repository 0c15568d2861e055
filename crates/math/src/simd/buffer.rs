use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{LANES, Pack};

/// A vector that starts on a cache line and is padded with zeros to whole packs. It dereferences
/// to its numbers without the padding.
#[derive(Debug, Default)]
pub struct Buffer {
    storage: Vec<f64>,
    start: usize,
    len: usize,
}

impl Buffer {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let storage = vec![0.0; len.next_multiple_of(LANES) + LANES - 1];
        let start = storage.as_ptr().align_offset(size_of::<Pack>()).min(LANES - 1);
        Self { storage, start, len }
    }

    /// The numbers and their padding.
    #[inline(always)]
    pub fn packs(&self) -> &[Pack] {
        self.storage[self.start..].as_chunks().0
    }

    /// The numbers and their padding, to be written.
    #[inline(always)]
    pub fn packs_mut(&mut self) -> &mut [Pack] {
        self.storage[self.start..].as_chunks_mut().0
    }

    /// Copies a buffer of the same length, without a call for the short ones.
    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        match (self.packs_mut(), other.packs()) {
            ([to], [from]) => *to = *from,
            ([a, b], [c, d]) => (*a, *b) = (*c, *d),
            (to, from) => to.copy_from_slice(from),
        }
    }
}

impl Deref for Buffer {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..self.start + self.len]
    }
}

impl From<&[f64]> for Buffer {
    fn from(values: &[f64]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl Serialize for Buffer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Buffer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::from(&*Vec::deserialize(deserializer)?))
    }
}
