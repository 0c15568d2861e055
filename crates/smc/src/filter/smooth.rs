//! Forward filtering, backward sampling.

use ndarray::Array3;
use posterity_core::rand::Rng;
use posterity_core::{ChainRng, Column, Draws, Error, Origin, Result, check};
use posterity_runner::map_on_threads;

use super::{Filter, MAX_NUMBERS, Proposal};
use crate::StateDensity;

/// The columns of a path over `times`, by time and then by number of the state.
pub(crate) fn path_names(names: &[String], times: std::ops::Range<usize>) -> Vec<Column> {
    let at =
        |time| names.iter().map(move |name| Column::parameter(format!("{name}[{}]", time + 1)));
    times.flat_map(at).collect()
}

pub(crate) fn unreachable_state(time: usize) -> Error {
    Error::Numerical(format!(
        "no particle can reach the state at time step {}; `ln_transition` must be the density of \
         `transition`, and never NaN",
        time + 1
    ))
}

impl<M: StateDensity<D>, const D: usize, P: Proposal<M, D>> Filter<M, D, P> {
    /// Takes `observations`, and draws `paths` of the state over them, given all that was seen
    /// (Godsill, Doucet and West, 2004). The columns are `state[1]`, `state[2]`, ….
    ///
    /// Every step's particles are kept meanwhile, and each path visits them all. The paths are
    /// independent given those particles, whose own error they share. After an error the filter
    /// stands at the last step that succeeded.
    pub fn smooth<'a, O: Into<Option<&'a M::Observation>>>(
        &mut self,
        observations: impl IntoIterator<Item = O>,
        paths: usize,
    ) -> Result<Draws>
    where
        M::Observation: 'a,
    {
        let per_step = (self.engine.cloud.len() * (D + 1)).saturating_add(paths.saturating_mul(D));
        let most = MAX_NUMBERS / per_step;
        let observations: Vec<O> = observations.into_iter().take(most + 1).collect();
        check::count("the number of paths", paths, 1..)?;
        if observations.len() > most {
            return Err(Error::Invalid(format!(
                "smoothing more than {most} time steps with these particles and paths needs over 8 GB"
            )));
        }
        check::count("the number of observations", observations.len(), 1..)?;
        let (first, mut history) = (self.time(), Vec::new());
        for observation in observations {
            self.observe(observation)?;
            history.push(self.engine.cloud.clone());
        }

        // Paths go back in groups, which visit each step's particles while those are in the cache.
        const GROUP: usize = 64;
        let (width, model, seed) = (history.len() * D, &self.model, self.engine.rng.next_u64());
        let mut values = vec![0.0; paths * width];
        let groups: Vec<_> =
            values.chunks_mut(GROUP * width).zip(ChainRng::streams(seed)).collect();
        let outcomes =
            map_on_threads(groups.into_iter(), self.engine.threads, |(group, mut rng)| {
                let mut scratch = self.scratch();
                for (step, cloud) in history.iter().enumerate().rev() {
                    for path in group.chunks_mut(width).map(|path| path.as_chunks_mut::<D>().0) {
                        let next = path.get(step + 1).map(|&state| (first + step + 1, state));
                        let particle = cloud.draw_before(model, next, &mut scratch, &mut rng);
                        path[step] = cloud
                            .state(particle.ok_or_else(|| unreachable_state(first + step + 1))?);
                    }
                }
                Ok(())
            });
        outcomes.into_iter().collect::<Result<()>>()?;
        let values = Array3::from_shape_vec((1, paths, width), values).expect("as many values");
        let ln_weights = ndarray::Array2::zeros((1, paths));
        let columns = path_names(&model.names(), first..self.time());
        Draws::new(columns, values, Origin::Particles { ln_weights, divergences: 0 })
    }
}
