//! The stored form of a filter.

use std::marker::PhantomData;

use posterity_core::{ChainRng, Error, Result, check};
use serde::{Deserialize, Serialize};

use super::sweep::total_mass;
use super::{Filter, FilterBuilder, Proposal};
use crate::{Resampling, StateSpace, VERSION};

/// All of a [`Filter`] but its model. It holds only finite numbers, so it survives JSON too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FilterState {
    version: u32,
    resampling: Resampling,
    resample_below: f64,
    rng: ChainRng,
    time: usize,
    ln_likelihood: f64,
    /// `None` for a particle without weight.
    ln_weights: Vec<Option<f64>>,
    /// By number of the state, then by particle.
    states: Vec<Vec<f64>>,
}

impl<M: StateSpace<D>, const D: usize, P: Proposal<M, D>> Filter<M, D, P> {
    /// What [`resume`](Self::resume) needs.
    pub fn save(&self) -> FilterState {
        let engine = &self.engine;
        let finite = |&x: &f64| x.is_finite().then_some(x);
        let states = engine.cloud.states.iter();
        FilterState {
            version: VERSION,
            resampling: engine.resampling,
            resample_below: engine.threshold,
            rng: engine.rng.clone(),
            time: engine.time,
            ln_likelihood: engine.ln_likelihood,
            ln_weights: engine.cloud.ln_weights.iter().map(finite).collect(),
            states: states.map(|x| x.iter().map(|x| finite(x).unwrap_or(0.0)).collect()).collect(),
        }
    }

    /// Goes on from `state` exactly as the filter that saved it would have.
    pub fn resume(model: M, _proposal: P, state: &FilterState) -> Result<Self> {
        check::version(state.version, VERSION)?;
        let count = state.ln_weights.len();
        if state.states.len() != D || state.states.iter().any(|numbers| numbers.len() != count) {
            let message = format!("the stored filter is not {count} states of {D} numbers");
            return Err(Error::Shape(message));
        }
        let numbers = state.states.iter().flatten().chain(state.ln_weights.iter().flatten());
        if let Some(&value) = numbers.chain([&state.ln_likelihood]).find(|x| !x.is_finite()) {
            return Err(Error::out_of_range("a number of the stored filter", value, "finite"));
        }
        let builder = FilterBuilder::new(count).resampling(state.resampling);
        let mut engine = builder.resample_below(state.resample_below).engine()?;
        (engine.rng, engine.time) = (state.rng.clone(), state.time);
        engine.ln_likelihood = state.ln_likelihood;
        let cloud = &mut engine.cloud;
        cloud.states.iter_mut().zip(&state.states).for_each(|(to, from)| to.copy_from_slice(from));
        for (to, from) in cloud.ln_weights.iter_mut().zip(&state.ln_weights) {
            *to = from.unwrap_or(f64::NEG_INFINITY);
        }
        cloud.mass = total_mass(&cloud.ln_weights);
        if cloud.mass.sum == 0.0 {
            return Err(Error::Invalid("no particle of the stored filter has any weight".into()));
        }
        Ok(Self { model, engine, proposal: PhantomData })
    }
}
