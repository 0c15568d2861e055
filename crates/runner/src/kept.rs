use ndarray::{Array2, Array3};
use posterity_core::{Column, Draws, Error, Origin, Result, Transition};

/// The draws of one chain, in memory.
#[derive(Default)]
pub(crate) struct Kept {
    values: Vec<f64>,
    transitions: Vec<Transition>,
}

impl Kept {
    pub fn len(&self) -> usize {
        self.transitions.len()
    }

    /// Makes room for `draws` in all, so that a run too large for memory fails before it begins.
    pub fn reserve(&mut self, draws: usize, width: usize) -> Result<()> {
        let more = draws.saturating_sub(self.len());
        let reserved = self.values.try_reserve(more.saturating_mul(width));
        reserved.and_then(|()| self.transitions.try_reserve(more)).map_err(|_| {
            let expected = "few enough to fit in memory: thin them, keep fewer variables or stream";
            Error::out_of_range("the number of draws", draws as f64, expected)
        })
    }

    #[inline]
    pub fn push(&mut self, values: &[f64], transition: &Transition) {
        self.values.extend_from_slice(values);
        self.transitions.push(*transition);
    }

    /// The first `length` draws of each of `chains`, whose warm-ups cost `warmup_gradients`.
    pub fn join(
        chains: &[&Self],
        length: usize,
        columns: &[Column],
        warmup_gradients: u64,
    ) -> Result<Draws> {
        let (count, width) = (chains.len(), columns.len());
        let values: Vec<_> = chains.iter().map(|chain| &chain.values[..length * width]).collect();
        let values = Array3::from_shape_vec((count, length, width), values.concat());
        let transitions: Vec<_> = chains.iter().map(|chain| &chain.transitions[..length]).collect();
        let transitions = transitions.concat();
        let gradients: u64 = transitions.iter().map(|t| u64::from(t.gradient_evaluations)).sum();
        let transitions = Array2::from_shape_vec((count, length), transitions).ok();
        let origin = Origin::MarkovChain { transitions };
        let draws = Draws::new(columns.to_vec(), values.expect("equal lengths"), origin)?;
        Ok(draws.with_gradient_evaluations(warmup_gradients + gradients))
    }
}
