use ndarray::{Array2, ArrayView2};
use posterity_core::{Result, check};
use rand::{Rng, RngExt};
use rand_distr::{Exp1, Gamma};

use super::{MarkovChain, require_state, require_states};

/// What observed paths say of a transition matrix: an independent Dirichlet law for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct TransitionPosterior {
    concentrations: Array2<f64>,
}

impl TransitionPosterior {
    /// The prior, in which each transition counts as seen `concentration` times, from 10⁻¹⁰⁰ to
    /// 10¹⁰⁰. One makes each row uniform.
    pub fn new(states: usize, concentration: f64) -> Result<Self> {
        require_states(states)?;
        let valid = (1e-100..=1e100).contains(&concentration);
        check::that("the concentration", concentration, valid, "from 1e-100 to 1e100")?;
        Ok(Self { concentrations: Array2::from_elem((states, states), concentration) })
    }

    /// Learns from the transitions of one path, given its first state. A bad path changes nothing.
    pub fn observe(&mut self, path: &[usize]) -> Result<()> {
        for (&state, number) in path.iter().zip(1..) {
            require_state(|| format!("path[{number}]"), state, self.concentrations.nrows())?;
        }
        path.array_windows().for_each(|&[from, to]| self.concentrations[[from, to]] += 1.0);
        Ok(())
    }

    /// The parameters of each row's Dirichlet law.
    pub fn concentrations(&self) -> ArrayView2<'_, f64> {
        self.concentrations.view()
    }

    /// The chain with the mean matrix.
    pub fn mean(&self) -> MarkovChain {
        normalised(self.concentrations.clone())
    }

    /// A chain drawn from the posterior, from which any of its properties gets a posterior too.
    pub fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> MarkovChain {
        // In logarithms, since a gamma variate of small shape underflows.
        let mut weights = self.concentrations.map(|&shape| {
            let boosted = Gamma::new(shape + 1.0, 1.0).expect("checked by `new`");
            rng.sample(boosted).ln() - rng.sample::<f64, _>(Exp1) / shape
        });
        for mut row in weights.rows_mut() {
            let largest = row.fold(f64::NEG_INFINITY, |largest, &weight| largest.max(weight));
            row.mapv_inplace(|weight| (weight - largest).exp());
        }
        normalised(weights)
    }
}

fn normalised(mut matrix: Array2<f64>) -> MarkovChain {
    matrix.rows_mut().into_iter().for_each(|mut row| row /= row.sum());
    MarkovChain { matrix }
}
