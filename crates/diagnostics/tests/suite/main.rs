//! The diagnostics against closed forms, hard cases and ArviZ.

mod arviz;
mod chain;
mod files;
mod loo;
mod verdict;

use ndarray::{Array2, Axis};
use posterity_core::{ChainRng, Column, Draws, Origin};
use rand::RngExt;
use rand_distr::StandardNormal;

/// Stationary chains with unit variance and lag-one correlation `phi`.
fn autoregressive(chains: usize, length: usize, phi: f64) -> Array2<f64> {
    let (mut rng, mut state) = (ChainRng::new(1, 0), 0.0);
    Array2::from_shape_fn((chains, length), |(_, draw)| {
        let noise: f64 = rng.sample(StandardNormal);
        state = if draw == 0 { noise } else { phi * state + (1.0 - phi * phi).sqrt() * noise };
        state
    })
}

const CHAINS: Origin = Origin::MarkovChain { transitions: None };

fn draws_of(columns: &[(Column, &Array2<f64>)], origin: Origin) -> Draws {
    let views: Vec<_> = columns.iter().map(|(_, values)| values.view()).collect();
    let values = ndarray::stack(Axis(2), &views).unwrap();
    Draws::new(columns.iter().map(|(column, _)| column.clone()).collect(), values, origin).unwrap()
}
