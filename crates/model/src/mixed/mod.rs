//! Models with discrete unknowns.

mod cone;
mod statements;

use std::ops::Range;
use std::sync::Arc;

use posterity_core::{
    Block, ChainRng, Column, Discrete, Error, LogDensity, MixedPoint, Result, Target,
};
use rand::RngExt;

use crate::graph::{Graph, Id, Op};
use crate::recording::{POSITION, TUNING};
use crate::{Builder, Model};
use cone::Cones;
pub(crate) use statements::Site;

/// A model that also has discrete unknowns, from [`Builder::integers`] and [`Builder::labels`].
/// `Enumerate.and(Nuts::default())` of `posterity-mcmc` samples it.
///
/// Weighing a site's choice recomputes only the elements that depend on it. An operation that is not
/// elementwise, a gather or a concatenation, such as a matrix product, is recomputed whole.
#[derive(Clone)]
pub struct MixedModel {
    /// Conditional on the sites that were last put into its tuning.
    model: Model,
    cones: Arc<Cones>,
    values: Values,
    tuning: Vec<f64>,
}

/// The value of each node that the sites touch or read.
#[derive(Clone)]
struct Values {
    nodes: Vec<Vec<f64>>,
    scratch: Vec<f64>,
}

impl Values {
    fn compute(&mut self, graph: &Graph, id: Id, run: Range<usize>) {
        let (node, (earlier, rest)) = (&graph[id], self.nodes.split_at_mut(id));
        let out = &mut rest[0][run.clone()];
        let arg = |slot: usize| &earlier[node.args[slot]][..];
        match &node.op {
            Op::Input(_) | Op::Data(_) => {}
            Op::Gather(indices) => {
                out.iter_mut().zip(&indices[run]).for_each(|(out, &i)| *out = arg(0)[i as usize]);
            }
            Op::Concat(starts) => {
                for (out, i) in out.iter_mut().zip(run) {
                    let slot = starts.partition_point(|&start| start as usize <= i) - 1;
                    *out = arg(slot)[i - starts[slot] as usize];
                }
            }
            Op::Call(operation) => {
                self.scratch.resize(operation.scratch_len(), 0.0);
                operation.forward(arg(0), out, &mut self.scratch);
            }
            op => {
                let mut args: [&[f64]; 3] = [&[]; 3];
                for (slot, part) in args.iter_mut().enumerate().take(node.args.len()) {
                    let is_cut = op.is_elementwise() && arg(slot).len() != 1;
                    *part = if is_cut { &arg(slot)[run.clone()] } else { arg(slot) };
                }
                op.evaluate(&args[..node.args.len()], out);
            }
        }
    }
}

impl MixedModel {
    /// As [`Model::build`].
    pub fn build(describe: impl FnOnce(&Builder)) -> Result<Self> {
        let model = Model::record(describe)?;
        let (graph, cones) =
            (&model.compiled.recording.graph, Cones::new(&model.compiled.recording));
        let mut nodes = vec![Vec::new(); graph.nodes.len()];
        for &id in cones.needed.iter().chain(&[POSITION, TUNING]) {
            nodes[id] =
                graph.data(id).map_or_else(|| vec![0.0; graph[id].len], |data| data.to_vec());
        }
        let (values, tuning) = (Values { nodes, scratch: Vec::new() }, model.tuning.clone());
        Ok(Self { model, cones: Arc::new(cones), values, tuning })
    }

    fn sites(&self) -> &[Site] {
        &self.model.compiled.recording.sites
    }

    /// Gives `site` its `choice`, and returns the sum of the terms that depend on it.
    fn try_choice(&mut self, site: usize, choice: usize) -> f64 {
        let Site { place, first, .. } = self.sites()[site];
        self.values.nodes[TUNING][place] = first + choice as f64;
        let mut sum = 0.0;
        for patch in &self.cones.patches[site] {
            self.values.compute(
                &self.model.compiled.recording.graph,
                patch.node,
                patch.elements.clone(),
            );
            if patch.terms > 0 {
                let elements = &self.values.nodes[patch.node][patch.elements.clone()];
                sum += f64::from(patch.terms) * elements.iter().sum::<f64>();
            }
        }
        sum
    }
}

impl Target for MixedModel {
    type Point = MixedPoint;

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<MixedPoint> {
        const TRIES: usize = 100;
        let mut tries = 0;
        loop {
            let discrete = self.sites().iter().map(|site| rng.random_range(0..site.choices));
            let mut point = MixedPoint { discrete: discrete.collect(), continuous: Vec::new() };
            match self.condition(&point)?.starting_point(rng) {
                Err(Error::NoStart(_)) if tries < TRIES => tries += 1,
                start => {
                    point.continuous = start?;
                    return Ok(point);
                }
            }
        }
    }

    fn columns(&self) -> Vec<Column> {
        self.model.outputs()
    }

    fn record(&mut self, point: &MixedPoint, row: &mut [f64]) -> Result<()> {
        self.condition(point)?.constrain(&point.continuous, row)
    }

    fn fingerprint(&mut self, point: &MixedPoint) -> Result<Vec<f64>> {
        let mut numbers = self.condition(point)?.fingerprint(&point.continuous)?;
        numbers.push(self.sites().iter().map(|site| site.choices as f64).sum());
        Ok(numbers)
    }

    fn save_tuning(&self) -> Vec<f64> {
        self.model.save_tuning()
    }

    fn load_tuning(&mut self, tuning: &[f64]) -> Result<()> {
        self.model.load_tuning(tuning)
    }
}

impl Block for MixedModel {
    type Conditional = Model;

    fn condition(&mut self, point: &MixedPoint) -> Result<&mut Model> {
        let (given, sites) = (point.discrete.len(), &self.model.compiled.recording.sites);
        if given != sites.len() {
            return Err(Error::Shape(format!(
                "{given} values for {} discrete unknowns",
                sites.len()
            )));
        }
        self.tuning.copy_from_slice(&self.model.tuning);
        for (site, &choice) in sites.iter().zip(&point.discrete) {
            self.tuning[site.place] = site.first + choice as f64;
        }
        self.model.set_parameterisation(&self.tuning)?;
        Ok(&mut self.model)
    }

    fn block(point: &MixedPoint) -> &Vec<f64> {
        &point.continuous
    }

    fn block_mut(point: &mut MixedPoint) -> &mut Vec<f64> {
        &mut point.continuous
    }
}

impl Discrete for MixedModel {
    fn choices(&self, site: usize) -> usize {
        self.sites()[site].choices
    }

    fn stand_at(&mut self, point: &MixedPoint) -> Result<()> {
        let (given, dim) = (point.continuous.len(), self.condition(point)?.dim());
        if given != dim {
            return Err(Error::Shape(format!("{given} values for {dim} continuous unknowns")));
        }
        self.values.nodes[POSITION].copy_from_slice(&point.continuous);
        self.values.nodes[TUNING].copy_from_slice(&self.tuning);
        let graph = &self.model.compiled.recording.graph;
        self.cones.needed.iter().for_each(|&id| self.values.compute(graph, id, 0..graph[id].len));
        Ok(())
    }

    fn weigh(&mut self, site: usize, ln_weights: &mut [f64]) {
        for (choice, ln_weight) in ln_weights.iter_mut().enumerate() {
            *ln_weight = self.try_choice(site, choice);
        }
    }

    fn choose(&mut self, site: usize, choice: usize) {
        let Site { place, first, .. } = self.sites()[site];
        if self.values.nodes[TUNING][place] != first + choice as f64 {
            self.try_choice(site, choice);
        }
    }
}

#[cfg(test)]
mod tests {
    use posterity_math::Real;

    use super::*;
    use crate::Shape;
    use crate::laws::{half_normal, normal};

    #[test]
    fn local_weights_differ_as_the_whole_density_does() {
        let x = ndarray::Array2::from_shape_fn((5, 3), |(i, j)| ((i * 3 + j) as f64).sin());
        let mut model = MixedModel::build(|m| {
            let (means, spread) =
                (m.params("means", 3, normal(0.0, 2.0)), m.param("s", half_normal(1.0)));
            let labels = m.labels("z", 4, means.softmax());
            let (shift, used) =
                (m.integers("shift", Shape::Scalar, -1..=2), m.integers("used", 3, 0..=1));
            let effects = m.params("effects", 4, normal(means.by_label(labels), spread));
            let fitted = m.data(&x).dot(used * means) + effects.index(&[3, 0, 0, 2, 1]) + shift;
            m.observe("y", [0.1, -0.4, 2.0, 1.1, 0.3], normal(fitted, 1.0));
            m.add_ln_density(-m.concat([labels, used]).cumulative_sum().square() * 0.01);
        })
        .unwrap();
        let rng = &mut ChainRng::new(1, 0);
        for _ in 0..20 {
            let mut point = model.initial_point(rng).unwrap();
            model.stand_at(&point).unwrap();
            for site in 0..point.discrete.len() {
                let mut local = vec![0.0; model.choices(site)];
                model.weigh(site, &mut local);
                let rest = |(choice, local): (usize, &f64)| {
                    point.discrete[site] = choice;
                    model.clone().fingerprint(&point).unwrap()[0] - local
                };
                let rests: Vec<f64> = local.iter().enumerate().map(rest).collect();
                assert!(rests.iter().all(|rest| (rest - rests[0]).abs() < 1e-7), "{rests:?}");
                point.discrete[site] = rng.random_range(0..local.len());
                model.choose(site, point.discrete[site]);
            }
        }
    }

    #[test]
    fn a_label_costs_the_same_however_many_rows_there_are() {
        let cost = |rows: usize| {
            let model = MixedModel::build(|m| {
                let means = m.params("means", 2, normal(0.0, 2.0));
                let labels = m.labels("z", rows, [1.0, 2.0]);
                m.observe("y", vec![0.5; rows], normal(means.by_label(labels), 1.0));
            });
            model.unwrap().cones.patches[3].iter().map(|patch| patch.elements.len()).sum::<usize>()
        };
        assert_eq!(cost(10), cost(10_000));
    }

    #[test]
    fn a_plain_model_refuses_discrete_unknowns() {
        let error = Model::build(|m| _ = m.integers("k", 1, 0..=3)).unwrap_err();
        assert!(error.to_string().contains("MixedModel"), "{error}");
    }
}
