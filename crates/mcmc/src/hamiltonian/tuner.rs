use ndarray::ArrayView2;
use posterity_core::{Gradient, Result, Warmup};
use serde::{Deserialize, Serialize};

use super::climb::climb;
use super::estimate::Scaled;
use super::step_size::StepSizeSearch;
use super::{Metric, Position};

/// Which metric warm-up learns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MetricChoice {
    /// Diagonal, low-rank or dense, whichever the draws support.
    #[default]
    Auto,
    /// The identity: nothing is learnt, and the target keeps its coordinates.
    Unit,
    /// A scale for each coordinate.
    Diagonal,
    /// A full covariance, as far as the draws span it.
    Dense,
}

/// The share of warm-up after which only the step size is tuned.
const LAST_METRIC: f64 = 0.8;

/// How much further warm-up has come at each estimate of the metric than at the one before.
const GROWTH: f64 = 1.5;
const SHORTEST_WINDOW: usize = 4;
const LONGEST_WINDOW: usize = 1000;

/// The metric and step size of one chain, and the warm-up that learns them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tuner {
    pub metric: Metric,
    pub step_size: f64,
    /// Gradients that warm-up has computed and no transition has yet reported.
    pub unreported_gradients: u32,
    search: StepSizeSearch,
    /// Recent draws and their gradients, end to end.
    draws: Vec<f64>,
    gradients: Vec<f64>,
    /// A running mean of the gradients that a transition costs.
    effort: f64,
}

impl Tuner {
    pub fn new(dim: usize, step_size: Option<f64>) -> Self {
        Self {
            metric: Metric::diagonal(&vec![1.0; dim]),
            step_size: step_size.unwrap_or(0.25),
            unreported_gradients: 1,
            search: StepSizeSearch::default(),
            draws: Vec::new(),
            gradients: Vec::new(),
            effort: 0.0,
        }
    }

    /// Takes `position` to the target's bulk, and starts from the scales that the way there showed.
    pub fn approach<T: Gradient + ?Sized>(
        &mut self,
        choice: MetricChoice,
        target: &mut T,
        position: &mut Position,
    ) -> Result<()> {
        let mut gradient = |x: &[f64], gradient: &mut [f64]| {
            self.unreported_gradients += 1;
            target.ln_density_and_gradient(x, gradient)
        };
        let scale = climb(&mut gradient, position)?;
        if choice != MetricChoice::Unit {
            self.metric = Metric::diagonal(&scale);
        }
        Ok(())
    }

    pub fn tune_step_size(&mut self, acceptance: f64, target: f64) {
        self.step_size = self.search.update(self.step_size, acceptance, target);
    }

    /// Notes a draw that cost `gradients`, and estimates the metric when that is due. The target
    /// may change its coordinates, and `position` with them.
    pub fn tune_metric<T: Gradient + ?Sized>(
        &mut self,
        choice: MetricChoice,
        target: &mut T,
        position: &mut Position,
        gradients: u32,
        at: Warmup,
    ) -> Result<()> {
        let last = (LAST_METRIC * at.total as f64) as usize;
        if choice == MetricChoice::Unit || at.done > last {
            return Ok(());
        }
        self.effort += 0.2 * (f64::from(gradients) - self.effort);
        self.draws.extend_from_slice(&position.x);
        self.gradients.extend_from_slice(&position.gradient);
        let mut due = last;
        while due > at.done {
            due = (due as f64 / GROWTH) as usize;
        }
        if due < at.done || at.done < SHORTEST_WINDOW {
            return Ok(());
        }

        // The earlier half of the chain may not have reached the target's bulk.
        let dim = position.x.len();
        let count =
            (at.done / 2).clamp(SHORTEST_WINDOW, LONGEST_WINDOW).min(self.draws.len() / dim);
        let stale = self.draws.len() - count * dim;
        self.draws.drain(..stale);
        self.gradients.drain(..stale);
        if target.reparameterise(&mut self.draws)? {
            for (draw, gradient) in self.draws.chunks(dim).zip(self.gradients.chunks_mut(dim)) {
                position.move_to(target, draw)?;
                gradient.copy_from_slice(&position.gradient);
            }
            self.unreported_gradients += count as u32;
        }
        self.metric = self.estimate(choice, count, dim);
        self.search.restart();
        if at.done == last {
            (self.draws, self.gradients) = (Vec::new(), Vec::new());
        }
        Ok(())
    }

    fn estimate(&self, choice: MetricChoice, count: usize, dim: usize) -> Metric {
        let rows = |values| ArrayView2::from_shape((count, dim), values).expect("whole draws");
        let window = Scaled::new(rows(&self.draws), rows(&self.gradients), self.metric.scale());
        let shaped = match choice {
            MetricChoice::Dense => window.dense(),
            MetricChoice::Auto if dim > 1 && count >= 3 * dim.max(3) => window.dense(),
            // Long orbits show that much is left to gain, and pay for a wider search.
            MetricChoice::Auto if dim > 1 && count >= 9 => {
                window.low_rank(self.effort.max(8.0) as usize)
            }
            _ => return window.diagonal(),
        };
        // A window from far out in the tails can overflow a decomposition.
        shaped.unwrap_or_else(|_| window.diagonal())
    }
}
