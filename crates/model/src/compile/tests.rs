//! The compiler against the plain evaluator, and gradients against finite differences, on random
//! graphs that reach every pass.

use std::sync::Arc;

use ndarray::Array2;
use posterity_core::{ChainRng, Gradient, LogDensity, check_gradient};
use posterity_math::Real;
use rand::RngExt;

use super::{Grain, shares};
use crate::graph::Evaluator;
use crate::laws::*;
use crate::shares::Shares;
use crate::{Builder, Expr, Model};

struct Generator<'m> {
    m: &'m Builder,
    rng: ChainRng,
    rows: usize,
    /// Expressions made so far, which later ones share.
    made: Vec<Expr<'m>>,
    names: usize,
    /// Data with few distinct values makes identical rows.
    coarse: bool,
}

impl<'m> Generator<'m> {
    fn pick(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    fn numbers(&mut self, len: usize) -> Vec<f64> {
        (0..len)
            .map(
                |_| {
                    if self.coarse { self.pick(2) as f64 } else { self.rng.random_range(-1.0..1.0) }
                },
            )
            .collect()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn unknowns(&mut self, len: usize) -> Expr<'m> {
        let law = match self.pick(7) {
            0 => uniform(-1.0, 2.0),
            1 => gamma(2.0, 3.0),
            2 if len < 10 => normal(0.0, 1.0).ordered(),
            3 => dirichlet(1.5),
            4 => normal(self.scalar(), self.scalar().softplus() + 0.1),
            5 => {
                return self.m.params(&self.name(), len, normal(0.0, 1.0)) * self.scalar().exp()
                    + self.scalar();
            }
            _ => normal(0.0, 1.0),
        };
        self.m.params(&self.name(), len, law)
    }

    fn scalar(&mut self) -> Expr<'m> {
        match self.pick(6) {
            0 => self.m.data([0.0, 1.0, -1.0, 0.3][self.pick(4)]),
            1 if !self.made.is_empty() => self.earlier().mean().tanh(),
            2 if !self.made.is_empty() => self.earlier().at(0).sin(),
            _ => self.m.param(&self.name(), normal(0.0, 1.0)),
        }
    }

    fn earlier(&mut self) -> Expr<'m> {
        let index = self.pick(self.made.len());
        self.made[index]
    }

    fn leaf(&mut self) -> Expr<'m> {
        let (rows, width) = (self.rows, 1 + self.pick(6));
        match self.pick(9) {
            0 => self.m.data(self.numbers(rows)),
            1 => self.scalar(),
            2 | 3 => self
                .m
                .data(&Array2::from_shape_vec((rows, width), self.numbers(rows * width)).unwrap())
                .dot(self.unknowns(width)),
            4..=6 => {
                let layout = self.pick(3);
                let groups: Vec<usize> = (0..rows)
                    .map(|i| [i % width, i * width / rows, self.pick(width)][layout])
                    .collect();
                self.unknowns(width).index(&groups)
            }
            7 if rows < 40 => self.unknowns(rows),
            _ if self.made.is_empty() => self.scalar(),
            _ => self.earlier(),
        }
    }

    fn linear(&mut self) -> Expr<'m> {
        let mut sum = self.leaf();
        for _ in 0..self.pick(4) {
            sum = match self.pick(4) {
                0 => sum - self.leaf(),
                1 => sum + self.leaf() * self.numbers(self.rows),
                2 => sum + self.leaf() * self.scalar(),
                _ => sum + self.leaf(),
            };
        }
        sum.broadcast(self.rows)
    }

    fn smooth(&mut self, x: Expr<'m>, y: Expr<'m>, choice: usize) -> Expr<'m> {
        match choice % 16 {
            0 => x + y,
            1 => x - y,
            2 => x * y,
            3 => x / (y.square() + 1.0),
            4 => x.softplus() - y,
            5 => x.sigmoid() * y,
            6 => x.ln_add_exp(y),
            7 => (x.square() + 0.5).ln(),
            8 => x.square().ln_1p() * -2.0,
            9 => (x.square() + 0.5).sqrt().ln_gamma(),
            10 => x.tanh().exp() * 0.5,
            11 => x.sigmoid().complement().ln(),
            12 => x.abs().powi(3) * 0.1,
            13 => x.if_positive(x.square(), x.square() * y),
            14 => (x * y).sin() - x.cos(),
            _ => 1.0 - x.square() * 0.3,
        }
    }

    fn expression(&mut self, depth: usize) -> Expr<'m> {
        if depth == 0 {
            return self.linear();
        }
        let (m, rows, x) = (self.m, self.rows, self.expression(depth - 1));
        let (other_depth, choice) = (self.pick(depth), self.pick(16));
        let y = self.expression(other_depth);
        let made = match self.pick(12) {
            0 => x.cumulative_sum() / rows + y,
            1 => x.softmax() + y,
            2 => m.concat([x.slice(rows / 3..rows), y.slice(0..rows / 3)]),
            3 => m.concat(
                (0..rows)
                    .map(|i| self.smooth(x.at(i), y.at(rows - 1 - i), choice))
                    .collect::<Vec<_>>(),
            ),
            4 => {
                let (decay, mut state) = (self.scalar().sigmoid(), self.scalar());
                let states = (0..rows).map(|i| {
                    let shock = self.smooth(x.at(i), decay, choice);
                    state = match other_depth + choice % 3 {
                        0 => (decay * state).tanh() + shock,
                        1 => shock + decay * state,
                        _ => (0.5 - state * shock.tanh()) / (decay + 1.0) - shock,
                    };
                    state
                });
                m.concat(states.collect::<Vec<_>>())
            }
            _ => self.smooth(x, y, choice),
        };
        self.made.push(made);
        made
    }

    fn likelihood(&mut self) {
        let (m, rows, name, depth) = (self.m, self.rows, self.name(), self.pick(3));
        let (x, y) = (self.expression(depth), self.numbers(rows));
        let flags: Vec<bool> = y.iter().map(|&y| y > 0.3).collect();
        let scale = self.scalar().exp();
        match self.pick(9) {
            0 | 1 => m.observe(&name, &y, normal(self.linear(), scale)),
            2 => m.observe(&name, &flags, bernoulli_logit(x)),
            3 => m.observe(&name, &flags, poisson_log(x.tanh())),
            4 => m.observe(
                &name,
                &y,
                mixture([
                    (scale, normal(x, 1.0)),
                    (m.data(1.0), student_t(scale + 2.0, 0.0, scale)),
                ]),
            ),
            5 => m.add_ln_density((0..rows).fold(m.data(0.0), |total, i| {
                total + normal(x.at(i), scale).ln_density(m.data(y[i]))
            })),
            6 => {
                let unknowns = self.unknowns(3);
                for &flag in &flags {
                    let logit = unknowns.dot(self.numbers(3)) + scale;
                    m.add_ln_density(bernoulli_logit(logit).ln_density(m.data(u8::from(flag))));
                }
            }
            _ => m.add_ln_density(x * y),
        }
    }
}

fn random_model(seed: u64) -> Model {
    let built = Model::build(|m| {
        let mut rng = ChainRng::new(seed, 0);
        let rows = [1, 2, 7, 8, 13, 33, 64, 256, 257, 700][rng.random_range(0..10)];
        let mut generator =
            Generator { m, coarse: rng.random(), rng, rows, made: Vec::new(), names: 0 };
        for _ in 0..=generator.pick(2) {
            generator.likelihood();
        }
    });
    built.unwrap_or_else(|error| panic!("seed {seed}: {error}"))
}

#[test]
fn shares_of_random_graphs_average_to_the_whole() {
    let mut divided = 0;
    for seed in 0..400 {
        let (mut model, mut rng) = (random_model(seed), ChainRng::new(seed, 1));
        let (compiled, dim) = (model.compiled.clone(), model.dim());
        let is_shuffled = rng.random();
        let grain =
            Grain { is_shuffled, most_shares: 4, fewest_rows: 2, least_work: 1, least_multiple: 0 };
        let programs = shares(&compiled.recording.graph, compiled.ln_density, dim, grain);
        divided += usize::from(programs.len() > 1);
        let programs: Vec<_> = programs.into_iter().map(Arc::new).collect();
        let x: Vec<f64> = (0..dim).map(|_| rng.random_range(-1.0..1.0)).collect();
        let [mut whole, mut alone, mut together] = [(); 3].map(|()| vec![0.0; dim + 1]);
        whole[dim] = model.ln_density_and_gradient(&x, &mut whole[..dim]).unwrap();
        let mut machines = Shares::new(&programs, &model.parameterisation());
        alone[dim] = machines.mean(&x, &mut alone[..dim], Some(1));
        together[dim] = machines.mean(&x, &mut together[..dim], Some(3));
        assert_eq!(alone, together, "seed {seed}");
        let size = whole.iter().fold(1.0, |most: f64, value| most.max(value.abs()));
        for (mean, whole) in alone.iter().zip(&whole) {
            assert!((mean - whole).abs() <= 1e-11 * size, "seed {seed}: {mean}, not {whole}");
        }
    }
    assert!(divided > 50, "only {divided} were divided");
}

#[test]
fn compiled_random_graphs_equal_the_plain_evaluator_and_finite_differences() {
    for seed in 0..1000 {
        let (mut model, mut rng) = (random_model(seed), ChainRng::new(seed, 1));
        let tuning: Vec<f64> = model.parameterisation().iter().map(|_| rng.random()).collect();
        model.set_parameterisation(&tuning).unwrap();
        let mut gradient = vec![0.0; model.dim()];
        // The second point would show anything that the first left behind in memory.
        for _ in 0..2 {
            let x: Vec<f64> = (0..model.dim()).map(|_| rng.random_range(-1.0..1.0)).collect();
            let recording = &model.compiled.recording;
            let terms: Vec<_> = recording.terms.iter().map(|term| term.total).collect();
            let plain = Evaluator::at(&recording.graph, &terms, &x, &tuning);
            let expected: f64 = terms.iter().map(|&term| plain.value(term)[0]).sum();
            for value in [
                model.ln_density(&x).unwrap(),
                model.ln_density_and_gradient(&x, &mut gradient).unwrap(),
            ] {
                assert!(
                    (value - expected).abs() <= 1e-10 * (1.0 + expected.abs()),
                    "seed {seed}: {value}, not {expected}"
                );
            }
            check_gradient(&mut model, &x).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
    }
}
