use rand::{SeedableRng, TryRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The seed of a run that is given none.
pub const DEFAULT_SEED: u64 = 1;

/// The generator of one chain: xoshiro256++, whose state round-trips through serde.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ChainRng(Xoshiro256PlusPlus);

impl ChainRng {
    /// Stream `stream` of `seed`, counted from 0. Streams lie 2¹²⁸ draws apart, so they never
    /// overlap. Reaching one takes about a microsecond for each stream before it.
    pub fn new(seed: u64, stream: usize) -> Self {
        Self::streams(seed).nth(stream).expect("the streams never end")
    }

    /// Every stream of `seed`, in order.
    pub fn streams(seed: u64) -> impl Iterator<Item = Self> {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0usize..).map(move |stream| {
            if stream > 0 {
                generator.jump();
            }
            Self(generator.clone())
        })
    }
}

impl TryRng for ChainRng {
    type Error = !;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, !> {
        self.0.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, !> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        self.0.try_fill_bytes(bytes)
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn seeds_and_streams_all_differ() {
        let words: std::collections::HashSet<u64> =
            (0..16).map(|i| ChainRng::new(i / 4, i as usize % 4).next_u64()).collect();
        assert_eq!(words.len(), 16);
    }

    #[test]
    fn a_stored_generator_continues_its_stream() {
        let mut rng = ChainRng::new(7, 2);
        rng.next_u64();
        let mut stored: ChainRng =
            serde_json::from_str(&serde_json::to_string(&rng).unwrap()).unwrap();
        assert_eq!(stored.next_u64(), rng.next_u64());
    }
}
