use std::fmt;
use std::sync::Arc;

use posterity_core::{
    ChainRng, Column, Density, Error, Gradient, LogDensity, Minibatch, Objective, Result, Split,
    check, find_start,
};
use rand::RngExt;

use crate::Builder;
use crate::centring::Recentring;
use crate::compiled::{Compiled, GradientTask, Task};
use crate::graph::Evaluator;
use crate::program::Machine;
use crate::recording::{Recording, TUNING};
use crate::shares::Shares;

/// A compiled model: a log density on unconstrained space, with its gradient and its names.
///
/// A clone shares the compiled form, and has scratch memory of its own.
#[derive(Clone)]
pub struct Model {
    pub(crate) compiled: Arc<Compiled>,
    pub(crate) tuning: Vec<f64>,
    gradient_task: GradientTask,
    threads: Option<usize>,
    shares: [Option<Shares>; GradientTask::COUNT],
    machines: [Option<Machine>; Task::COUNT],
}

impl Model {
    /// Runs `describe` once and compiles what it records. Ordinary loops and functions can take
    /// part. The first mistake in it is returned, with the variable and the element at fault.
    pub fn build(describe: impl FnOnce(&Builder)) -> Result<Self> {
        let model = Self::record(describe)?;
        if !model.compiled.recording.sites.is_empty() {
            return Err(Error::Invalid("discrete unknowns need `MixedModel::build`".into()));
        }
        Ok(model)
    }

    pub(crate) fn record(describe: impl FnOnce(&Builder)) -> Result<Self> {
        let builder = Builder::new();
        describe(&builder);
        let compiled = Arc::new(Compiled::new(builder)?);
        let tuning = vec![0.0; compiled.recording.graph[TUNING].len];
        Ok(Self {
            gradient_task: compiled.gradient_task(&tuning),
            compiled,
            tuning,
            threads: None,
            shares: Default::default(),
            machines: Default::default(),
        })
    }

    #[inline]
    fn machine(&mut self, task: Task) -> &mut Machine {
        self.machines[task as usize]
            .get_or_insert_with(|| Machine::new(self.compiled.program(task), &self.tuning))
    }

    #[inline]
    fn shares(&mut self, task: GradientTask, x: &[f64], gradient: &[f64]) -> Result<&mut Shares> {
        check::length("a point", x.len(), self.dim())?;
        check::length("a gradient", gradient.len(), self.dim())?;
        let new = || Shares::new(self.compiled.shares(task), &self.tuning);
        Ok(self.shares[task as usize].get_or_insert_with(new))
    }

    #[inline]
    fn run(&mut self, task: Task, x: &[f64]) -> Result<&Machine> {
        check::length("a point", x.len(), self.dim())?;
        let machine = self.machine(task);
        machine.run(x);
        Ok(machine)
    }

    /// The log density if it and its gradient are finite, and otherwise `-inf`.
    fn height(&mut self, x: &[f64]) -> f64 {
        let mut gradient = vec![0.0; x.len()];
        let height = self.ln_density_and_gradient(x, &mut gradient).unwrap_or(f64::NAN);
        let is_finite = gradient.iter().chain([&height]).all(|value| value.is_finite());
        if is_finite { height } else { f64::NEG_INFINITY }
    }

    /// Names the first element whose log density is not finite at a typical starting point.
    fn explain_no_start(&self, rng: &mut ChainRng) -> Error {
        let Recording { graph, terms, .. } = &self.compiled.recording;
        let x: Vec<f64> = (0..self.dim()).map(|_| rng.random_range(-2.0..2.0)).collect();
        let evaluator = Evaluator::at(graph, &[self.compiled.ln_density], &x, &self.tuning);
        let culprit = terms.iter().find_map(|term| {
            let (i, value) = evaluator
                .value(term.elements)
                .iter()
                .enumerate()
                .find(|(_, value)| !value.is_finite())?;
            Some(format!(
                "the log density of `{}` is {value}",
                term.shape.element_name(&term.name, i)
            ))
        });
        let culprit = culprit.unwrap_or_else(|| "the gradient is not finite".into());
        Error::NoStart(format!(
            "no random point had a finite density and gradient; at one of them {culprit}"
        ))
    }
}

impl LogDensity for Model {
    #[inline]
    fn dim(&self) -> usize {
        self.compiled.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.run(Task::Density, x)?.output(0)[0])
    }

    fn outputs(&self) -> Vec<Column> {
        self.compiled.columns.clone()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        check::length("a row", row.len(), self.compiled.columns.len())?;
        row.copy_from_slice(self.run(Task::Row, x)?.output(0));
        Ok(())
    }

    fn limit_threads(&mut self, threads: usize) {
        self.threads = Some(threads);
    }

    /// The better of a random point near zero and a draw from those priors that are proper. The
    /// first suits vague priors, and the second carries the unit and origin of informative ones.
    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        let dim = self.dim();
        let near_zero = find_start(&mut Density::new(dim, |x| self.height(x)), rng).ok();
        let mut from_prior = near_zero.clone().unwrap_or_else(|| vec![0.0; dim]);
        let from_prior = self.draw_position(rng, &mut from_prior, true).ok().map(|()| from_prior);
        let candidates = from_prior.into_iter().chain(near_zero).map(|x| (self.height(&x), x));
        let best =
            candidates.filter(|(height, _)| height.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, x)| x).ok_or_else(|| self.explain_no_start(rng))
    }

    fn parameterisation(&self) -> Vec<f64> {
        self.tuning.clone()
    }

    fn set_parameterisation(&mut self, parameterisation: &[f64]) -> Result<()> {
        check::length("a parameterisation", parameterisation.len(), self.tuning.len())?;
        self.tuning.copy_from_slice(parameterisation);
        self.gradient_task = self.compiled.gradient_task(parameterisation);
        self.machines.iter_mut().flatten().for_each(|machine| machine.tune(parameterisation));
        self.shares.iter_mut().flatten().for_each(|shares| shares.tune(parameterisation));
        Ok(())
    }
}

impl Gradient for Model {
    #[inline]
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let threads = self.threads;
        Ok(self.shares(self.gradient_task, x, gradient)?.mean(x, gradient, threads))
    }

    fn objective_and_gradient(
        &mut self,
        objective: Objective,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        let task = match objective {
            Objective::Likelihood => GradientTask::Likelihood,
            Objective::Posterior => GradientTask::WithoutJacobian,
        };
        let threads = self.threads;
        Ok(self.shares(task, x, gradient)?.mean(x, gradient, threads))
    }

    fn reparameterise(&mut self, points: &mut [f64]) -> Result<bool> {
        if self.tuning.is_empty() || points.is_empty() {
            return Ok(false);
        }
        let dim = self.dim();
        check::length("points", points.len(), points.len().next_multiple_of(dim))?;
        self.machine(Task::HierarchyNodes);
        self.machine(Task::HierarchySlopes);
        let [.., Some(nodes), Some(slopes)] = &mut self.machines else { unreachable!("just made") };
        let mut recentring = Recentring {
            hierarchies: &self.compiled.recording.hierarchies,
            nodes,
            slopes,
            tuning: &self.tuning,
        };
        let Some((tuning, moved)) = recentring.improve(points, dim) else { return Ok(false) };
        self.set_parameterisation(&tuning)?;
        points.copy_from_slice(&moved);
        Ok(true)
    }
}

/// Batches have from one to two thousand rows, dealt at random once. Where the likelihood has
/// sufficient statistics, is no sum over rows, or has few rows for each unknown, there is one batch.
impl Minibatch for Model {
    fn batches(&self) -> usize {
        self.compiled.shares(GradientTask::Batches).len()
    }

    fn batch_estimate(&mut self, batch: usize, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let batches = self.batches();
        check::count("the batch", batch, ..batches)?;
        Ok(self.shares(GradientTask::Batches, x, gradient)?.one(batch, x, gradient))
    }
}

impl Split for Model {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.run(Task::Prior, x)?.output(0)[0])
    }

    fn ln_prior_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let threads = self.threads;
        Ok(self.shares(GradientTask::Prior, x, gradient)?.mean(x, gradient, threads))
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.run(Task::Likelihood, x)?.output(0)[0])
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        check::length("a point", x.len(), self.dim())?;
        self.draw_position(rng, x, false)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self
            .compiled
            .recording
            .variables
            .iter()
            .map(|variable| variable.name.as_str())
            .collect();
        f.debug_struct("Model").field("dim", &self.dim()).field("variables", &names).finish()
    }
}
