//! A finished recording and the programs made from it, shared by all clones of a model.

use std::sync::{Arc, OnceLock};

use posterity_core::{Column, Error, Result};
use rustc_hash::FxHashSet;

use crate::centring::{Hierarchy, adopt_non_centred};
use crate::compile::Grain;
use crate::graph::{Graph, Id, Source};
use crate::program::Program;
use crate::recording::{POSITION, Recording};
use crate::{Builder, Expr, Shape, compile};

pub(crate) struct Compiled {
    pub recording: Recording,
    pub columns: Vec<Column>,
    pub ln_density: Id,
    ln_prior: Id,
    ln_likelihood: Id,
    without_jacobian: Id,
    row: Id,
    /// The graph and its log density before hierarchies were found in it, if any were.
    as_written: Option<(Graph, Id)>,
    programs: [OnceLock<Arc<Program>>; Task::COUNT],
    shares: [OnceLock<Vec<Arc<Program>>>; GradientTask::COUNT],
}

/// What a model can compute. Each is compiled when it is first wanted.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    Density,
    Prior,
    Likelihood,
    Row,
    HierarchyNodes,
    HierarchySlopes,
}

impl Task {
    pub const COUNT: usize = Self::HierarchySlopes as usize + 1;
}

/// The gradients that a model can compute, each in shares of the rows.
#[derive(Clone, Copy)]
pub(crate) enum GradientTask {
    Density,
    /// The same while the tuning is all zero, without the work of re-centring.
    AsWritten,
    Likelihood,
    WithoutJacobian,
    Prior,
    Batches,
}

impl GradientTask {
    pub const COUNT: usize = Self::Batches as usize + 1;
}

impl Compiled {
    pub fn new(builder: Builder) -> Result<Self> {
        let as_written = if builder.has_failed() { None } else { adopt_non_centred(&builder) };
        let ln_density = builder.total(|_| true).id;
        let ln_prior = builder.total(|is_prior| is_prior).id;
        let ln_likelihood = builder.total(|is_prior| !is_prior).id;
        let density = Expr { builder: &builder, id: ln_density, shape: Shape::Scalar };
        let without_jacobian = (density - builder.total_jacobian()).id;

        let is_simulated = builder.recording.borrow().graph.depends_on(Source::Simulated);
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for variable in builder
            .recording
            .borrow()
            .variables
            .iter()
            .filter(|variable| !is_simulated[variable.value])
        {
            columns.extend(variable.columns());
            values.push(Expr { builder: &builder, id: variable.value, shape: variable.shape });
        }
        let row = builder.concat(values).id;
        let recording = builder.finish()?;
        if let Some(term) = recording.terms.iter().find(|term| is_simulated[term.total]) {
            return Err(Error::Invalid(format!(
                "`{}` depends on a predicted quantity, which a fit does not have",
                term.name
            )));
        }
        let mut names = FxHashSet::default();
        if let Some(column) = columns.iter().find(|column| !names.insert(&column.name)) {
            return Err(Error::Duplicate { kind: "variable", name: column.name.clone() });
        }
        Ok(Self {
            recording,
            columns,
            ln_density,
            ln_prior,
            ln_likelihood,
            without_jacobian,
            row,
            as_written,
            programs: Default::default(),
            shares: Default::default(),
        })
    }

    #[inline]
    pub fn dim(&self) -> usize {
        self.recording.graph[POSITION].len
    }

    /// The task that gives the gradient under `tuning`.
    pub fn gradient_task(&self, tuning: &[f64]) -> GradientTask {
        let is_untuned = tuning.iter().all(|&value| value == 0.0);
        if is_untuned && self.as_written.is_some() {
            GradientTask::AsWritten
        } else {
            GradientTask::Density
        }
    }

    pub fn shares(&self, task: GradientTask) -> &[Arc<Program>] {
        self.shares[task as usize].get_or_init(|| {
            let (graph, output, grain) = match (task, &self.as_written) {
                (GradientTask::AsWritten, Some((graph, output))) => {
                    (graph, *output, Grain::THREADS)
                }
                (GradientTask::Likelihood, _) => {
                    (&self.recording.graph, self.ln_likelihood, Grain::THREADS)
                }
                (GradientTask::WithoutJacobian, _) => {
                    (&self.recording.graph, self.without_jacobian, Grain::THREADS)
                }
                (GradientTask::Prior, _) => (&self.recording.graph, self.ln_prior, Grain::THREADS),
                (GradientTask::Batches, _) => {
                    (&self.recording.graph, self.ln_density, Grain::BATCHES)
                }
                _ => (&self.recording.graph, self.ln_density, Grain::THREADS),
            };
            compile::shares(graph, output, self.dim(), grain).into_iter().map(Arc::new).collect()
        })
    }

    pub fn program(&self, task: Task) -> Arc<Program> {
        let Recording { graph, hierarchies, .. } = &self.recording;
        let compile = || match task {
            Task::Density => compile::density(graph, self.ln_density),
            Task::Prior => compile::density(graph, self.ln_prior),
            Task::Likelihood => compile::density(graph, self.ln_likelihood),
            Task::Row => compile::values(graph, &[self.row]),
            Task::HierarchyNodes => compile::values(
                graph,
                &hierarchies.iter().flat_map(|hierarchy| hierarchy.nodes).collect::<Vec<_>>(),
            ),
            Task::HierarchySlopes => compile::tuning_slopes(
                graph,
                self.ln_density,
                hierarchies.iter().map(Hierarchy::nudges),
            ),
        };
        Arc::clone(self.programs[task as usize].get_or_init(|| Arc::new(compile())))
    }
}
