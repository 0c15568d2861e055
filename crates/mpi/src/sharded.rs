//! A target whose likelihood is a sum over ranks. The first rank sends each point to the others,
//! which answer with their terms.

use std::sync::{Arc, Mutex, PoisonError};

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Root};
use posterity_core::{
    ChainRng, Column, Error, Gradient, LogDensity, Objective, Result, Role, Split,
};

use crate::Ranks;
use crate::ranks::Word;

/// The first number of a request, before the point.
const STOP: f64 = 0.0;
const VALUE: f64 = 1.0;
const VALUE_AND_GRADIENT: f64 = 2.0;

/// The first number of an answer, before the value and the gradient.
const FAILED: f64 = 1.0;

impl Ranks {
    /// Runs `infer` on the first rank, with the posterior of all ranks' data, while the others
    /// compute their likelihoods for it. They get `None`.
    ///
    /// Each rank's `shard` has its own observations, and the same parameters and prior as all the
    /// others. That is checked at one point. The prior is counted once.
    pub fn lead<T: Gradient + Split, R>(
        &self,
        mut shard: T,
        infer: impl FnOnce(&Sharded<T>) -> Result<R>,
    ) -> Result<Option<R>> {
        shard.limit_threads(1);
        self.check_alike(&mut shard)?;
        let outcome = if self.rank() == 0 {
            let (request, count) = (vec![STOP; shard.dim() + 1], self.count());
            let answers = vec![0.0; count * (shard.dim() + 2)];
            let link = Arc::new(Mutex::new(Link { request, answers, state: State::Open }));
            let target = Sharded { own: shard, link };
            let outcome = Error::catch_panic(|| infer(&target));
            let mut link = target.link.lock().unwrap_or_else(PoisonError::into_inner);
            // If another rank failed, its own message is the one to give.
            if link.close() == State::Failed { Ok(None) } else { outcome.map(Some) }
        } else {
            self.serve(&mut shard).map(|()| None)
        };
        Ok(self.agree(outcome, || Word::Value(Vec::new()))?.0)
    }

    fn check_alike<T: Gradient + Split>(&self, shard: &mut T) -> Result<()> {
        let start = if self.rank() == 0 {
            shard.starting_point(&mut ChainRng::new(0, 0))?
        } else {
            Vec::new()
        };
        let point = self.gather(&start)?.swap_remove(0);
        if point.len() != shard.dim() {
            let (own, first) = (shard.dim(), point.len());
            return Err(Error::Shape(format!("{own} unknowns, where rank 0 has {first}")));
        }
        let (columns, ln_prior) = (shard.outputs(), shard.ln_prior(&point)?);
        let mut row = vec![0.0; columns.len()];
        shard.constrain(&point, &mut row)?;
        let parameters =
            columns.into_iter().zip(row).filter(|(column, _)| column.role == Role::Parameter);
        let named = parameters.map(|(column, value)| (format!("`{}`", column.name), value));
        let all =
            self.gather(&named.chain([("the prior".into(), ln_prior)]).collect::<Vec<_>>())?;
        for (rank, theirs) in all.iter().enumerate() {
            let differs = |((first, a), (other, b)): &(&(String, f64), &(String, f64))| {
                first != other || (a - b).abs() > 1e-9 * a.abs().max(b.abs())
            };
            if let Some(((name, _), _)) = all[0].iter().zip(theirs).find(differs) {
                return Err(Error::Invalid(format!(
                    "{name} differs between rank 0 and rank {rank}; parameters and priors must not depend on a shard's data"
                )));
            }
        }
        Ok(())
    }

    /// Answers requests until the first rank stops.
    fn serve<T: Gradient + Split>(&self, shard: &mut T) -> Result<()> {
        let first = self.world.process_at_rank(0);
        let (mut request, mut answer) = (vec![STOP; shard.dim() + 1], vec![0.0; shard.dim() + 2]);
        let mut outcome = Ok(());
        loop {
            first.broadcast_into(&mut request[..]);
            let (x, (head, gradient)) = (&request[1..], answer.split_at_mut(2));
            let value = match request[0] {
                STOP => return outcome,
                VALUE => Error::catch_panic(|| shard.ln_likelihood(x)),
                _ => Error::catch_panic(|| {
                    shard.objective_and_gradient(Objective::Likelihood, x, gradient)
                }),
            };
            match value {
                Ok(value) => head[1] = value,
                Err(error) => (head[0], outcome) = (FAILED, Err(error)),
            }
            first.gather_into(&answer[..]);
        }
    }
}

/// The posterior of all ranks' data, as the first rank sees it. Its clones take turns, so more
/// than one thread of chains gains nothing. Hierarchies keep the coordinates they are written in.
#[derive(Clone)]
pub struct Sharded<T> {
    own: T,
    link: Arc<Mutex<Link>>,
}

struct Link {
    request: Vec<f64>,
    answers: Vec<f64>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    Failed,
    Closed,
}

impl Link {
    /// Lets the other ranks go, and returns how things stood.
    fn close(&mut self) -> State {
        self.request[0] = STOP;
        SimpleCommunicator::world().process_at_rank(0).broadcast_into(&mut self.request[..]);
        std::mem::replace(&mut self.state, State::Closed)
    }
}

impl<T: Gradient + Split> Sharded<T> {
    /// What `own` gives on this rank, plus the other ranks' likelihoods. An empty `gradient` is not wanted.
    fn sum(
        &mut self,
        x: &[f64],
        gradient: &mut [f64],
        own: impl FnOnce(&mut T, &mut [f64]) -> Result<f64>,
    ) -> Result<f64> {
        let dim = self.own.dim();
        if x.len() != dim {
            return Err(Error::Shape(format!("a point of length {} in dimension {dim}", x.len())));
        }
        let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        let Link { request, answers, state } = &mut *link;
        let gone = || Error::Invalid("the other ranks have stopped".into());
        if *state != State::Open {
            return Err(gone());
        }
        request[0] = if gradient.is_empty() { VALUE } else { VALUE_AND_GRADIENT };
        request[1..].copy_from_slice(x);
        let world = SimpleCommunicator::world();
        let first = world.process_at_rank(0);
        first.broadcast_into(&mut request[..]);
        let total = Error::catch_panic(|| own(&mut self.own, gradient));
        // A gather and not a reduction, so that the order of the sum is fixed.
        request.push(0.0);
        first.gather_into_root(&request[..], &mut answers[..]);
        request.pop();
        answers.chunks(dim + 2).skip(1).try_fold(total?, |total, answer| {
            if answer[0] == FAILED {
                *state = State::Failed;
                return Err(gone());
            }
            gradient.iter_mut().zip(&answer[2..]).for_each(|(sum, term)| *sum += term);
            Ok(total + answer[1])
        })
    }
}

impl<T: Gradient + Split> LogDensity for Sharded<T> {
    fn dim(&self) -> usize {
        self.own.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.sum(x, &mut [], |own, _| own.ln_density(x))
    }

    fn outputs(&self) -> Vec<Column> {
        self.own.outputs()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        self.own.constrain(x, row)
    }

    /// The first rank's start, unless the others' data rule it out.
    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        let x = self.own.starting_point(rng)?;
        if self.ln_density(&x)?.is_finite() { Ok(x) } else { posterity_core::find_start(self, rng) }
    }
}

impl<T: Gradient + Split> Gradient for Sharded<T> {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.sum(x, gradient, |own, gradient| own.ln_density_and_gradient(x, gradient))
    }

    fn objective_and_gradient(
        &mut self,
        objective: Objective,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        self.sum(x, gradient, |own, gradient| own.objective_and_gradient(objective, x, gradient))
    }
}

impl<T: Gradient + Split> Split for Sharded<T> {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        self.own.ln_prior(x)
    }

    fn ln_prior_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.own.ln_prior_and_gradient(x, gradient)
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        self.sum(x, &mut [], |own, _| own.ln_likelihood(x))
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        self.own.draw_prior(rng, x)
    }
}
