//! Stationary laws and hitting times by removing one state after another (Grassmann, Taksar and
//! Heyman, 1985). Nothing is subtracted and the diagonal is never read, so each result keeps its
//! relative accuracy even when the chain nearly falls apart.

use ndarray::{Array2, Axis, s};
use posterity_core::{Error, Result};

use super::classes::search;
use super::{MarkovChain, require_state};

/// Reroutes all paths through the last state, then the one before, down to state 1, and returns the
/// chance with which each left for a lower state. `carry` learns what share of a removed state's
/// value each lower state takes on. The rows of removed states are scaled to sum to one.
fn eliminate(
    matrix: &mut Array2<f64>,
    mut carry: impl FnMut(usize, usize, f64),
) -> Result<Vec<f64>> {
    let mut exits = vec![1.0; matrix.nrows()];
    for state in (1..matrix.nrows()).rev() {
        let (mut lower, mut rest) = matrix.view_mut().split_at(Axis(0), state);
        let mut onward = rest.slice_mut(s![0, ..state]);
        exits[state] = onward.sum();
        if !exits[state].is_normal() {
            return Err(Error::Numerical("the chance of leaving a state underflows".into()));
        }
        onward /= exits[state];
        for (from, mut row) in lower.rows_mut().into_iter().enumerate() {
            let entry = row[state];
            if entry > 0.0 {
                row.slice_mut(s![..state]).scaled_add(entry, &onward);
                carry(from, state, entry / exits[state]);
            }
        }
    }
    Ok(exits)
}

impl MarkovChain {
    /// The stationary law of each closed class. Every stationary law is a mixture of them.
    pub fn stationary_laws(&self) -> Result<Vec<Vec<f64>>> {
        let law_on = |states: &[usize]| {
            let count = states.len();
            let mut matrix =
                Array2::from_shape_fn((count, count), |(i, j)| self.matrix[[states[i], states[j]]]);
            let exits = eliminate(&mut matrix, |_, _, _| {})?;
            let mut law = vec![0.0; self.states()];
            law[states[0]] = 1.0;
            for new in 1..count {
                let inflow: f64 = (0..new).map(|i| law[states[i]] * matrix[[i, new]]).sum();
                // Kept normalised, since the ratio of two probabilities may overflow.
                let total = inflow + exits[new];
                states[..new].iter().for_each(|&state| law[state] *= exits[new] / total);
                law[states[new]] = inflow / total;
            }
            Ok(law)
        };
        self.classes()
            .iter()
            .filter(|class| class.closed)
            .map(|class| law_on(&class.states))
            .collect()
    }

    /// The stationary law, or an error if there is more than one.
    pub fn stationary(&self) -> Result<Vec<f64>> {
        let [law] = self.stationary_laws()?.try_into().map_err(|laws: Vec<_>| {
            Error::Invalid(format!(
                "there are {} closed classes, each with its own stationary law",
                laws.len()
            ))
        })?;
        Ok(law)
    }

    /// The expected number of steps from each state until one of `goals` is reached: zero at a goal,
    /// and infinite where reaching one is not certain.
    pub fn hitting_times(&self, goals: &[usize]) -> Result<Vec<f64>> {
        let count = self.states();
        let mut times = vec![f64::INFINITY; count];
        for (&goal, number) in goals.iter().zip(1..) {
            require_state(|| format!("goals[{number}]"), goal, count)?;
            times[goal] = 0.0;
        }
        let leads_to = |ends: Vec<usize>| {
            let mut depths = vec![None; count];
            for end in ends {
                search(end, &mut depths, |to, from| times[from] > 0.0 && self.can_step(from, to));
            }
            depths
        };
        let hopeful = leads_to(goals.into());
        let at_risk = leads_to((0..count).filter(|&i| hopeful[i].is_none()).collect());
        let sure: Vec<_> = (0..count).filter(|&i| times[i] > 0.0 && at_risk[i].is_none()).collect();

        // All goals become state 0.
        let goals: Vec<_> = (0..count).filter(|&i| times[i] == 0.0).collect();
        let mut matrix =
            Array2::from_shape_fn((sure.len() + 1, sure.len() + 1), |place| match place {
                (0, _) => 0.0,
                (i, 0) => goals.iter().map(|&goal| self.matrix[[sure[i - 1], goal]]).sum(),
                (i, j) => self.matrix[[sure[i - 1], sure[j - 1]]],
            });
        let mut stays = vec![1.0; sure.len() + 1];
        let exits =
            eliminate(&mut matrix, |from, removed, share| stays[from] += share * stays[removed])?;
        for (state, i) in sure.iter().zip(1..) {
            let onward = (1..i)
                .filter(|&j| matrix[[i, j]] > 0.0)
                .map(|j| matrix[[i, j]] * times[sure[j - 1]]);
            times[*state] = stays[i] / exits[i] + onward.sum::<f64>();
        }
        Ok(times)
    }
}
