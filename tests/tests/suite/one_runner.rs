//! The traits fit more than vectors: partitions and mixed points go through the same runner.

use posterity_core::{
    Block, ChainRng, Column, Gradient, LogDensity, OnBlock, Result, Sampler, Target, Transition,
};
use posterity_mcmc::Nuts;
use posterity_runner::Run;
use posterity_tests::assert_mean;
use rand::RngExt;

/// The Chinese restaurant process. A partition is a list of tables, so the point grows and shrinks.
#[derive(Clone)]
struct Restaurant {
    guests: usize,
    concentration: f64,
}

impl Target for Restaurant {
    type Point = Vec<Vec<usize>>;

    fn initial_point(&mut self, _: &mut ChainRng) -> Result<Self::Point> {
        Ok(vec![(0..self.guests).collect()])
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::parameter("tables"), Column::derived("first two together")]
    }

    fn record(&mut self, tables: &Self::Point, row: &mut [f64]) -> Result<()> {
        row[0] = tables.len() as f64;
        row[1] = tables.iter().any(|table| table.contains(&0) && table.contains(&1)).into();
        Ok(())
    }
}

/// A Gibbs update that needs no state of its own.
struct Update<F>(F);

impl<T: Target, F: Fn(&T, &mut T::Point, &mut ChainRng)> Sampler<T> for Update<F> {
    type State = ();

    fn start(&self, _: &mut T, _: &T::Point, _: &mut ChainRng) -> Result<()> {
        Ok(())
    }

    fn step(
        &self,
        target: &mut T,
        point: &mut T::Point,
        (): &mut (),
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.0(target, point, rng);
        Ok(Transition::default())
    }

    fn refresh(&self, _: &mut T, _: &T::Point, (): &mut ()) -> Result<()> {
        Ok(())
    }
}

fn reseat(restaurant: &Restaurant, tables: &mut Vec<Vec<usize>>, rng: &mut ChainRng) {
    let guest = rng.random_range(0..restaurant.guests);
    tables.iter_mut().for_each(|table| table.retain(|&other| other != guest));
    tables.retain(|table| !table.is_empty());
    let mut left =
        rng.random::<f64>() * (restaurant.guests as f64 - 1.0 + restaurant.concentration);
    let chosen = tables.iter_mut().find(|table| {
        left -= table.len() as f64;
        left < 0.0
    });
    match chosen {
        Some(table) => table.push(guest),
        None => tables.push(vec![guest]),
    }
}

#[test]
fn a_partition_sampler_has_the_law_of_the_restaurant_process() {
    let restaurant = Restaurant { guests: 6, concentration: 0.7 };
    let draws = Run::new(&restaurant, &Update(reseat)).sample(50_000).unwrap();
    assert_mean(draws.get("tables").unwrap(), (0..6).map(|i| 0.7 / (0.7 + f64::from(i))).sum());
    assert_mean(draws.get("first two together").unwrap(), 1.0 / 1.7);
}

const WEIGHTS: [f64; 2] = [0.3, 0.7];
const COMPONENTS: [Component; 2] =
    [Component { mean: -1.0, sd: 0.5 }, Component { mean: 0.5, sd: 1.5 }];

#[derive(Clone, Copy)]
struct Component {
    mean: f64,
    sd: f64,
}

impl Component {
    fn at(self, x: f64) -> f64 {
        -0.5 * ((x - self.mean) / self.sd).powi(2) - self.sd.ln()
    }
}

impl LogDensity for Component {
    fn dim(&self) -> usize {
        1
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        Ok(self.at(x[0]))
    }
}

impl Gradient for Component {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        gradient[0] = (self.mean - x[0]) / self.sd.powi(2);
        self.ln_density(x)
    }
}

/// A label and a value drawn from that label's component.
#[derive(Clone)]
struct Labelled(Component);

impl Target for Labelled {
    type Point = (usize, Vec<f64>);

    fn initial_point(&mut self, rng: &mut ChainRng) -> Result<Self::Point> {
        Ok((0, self.0.initial_point(rng)?))
    }

    fn columns(&self) -> Vec<Column> {
        ["label", "x", "label times x²"].map(Column::parameter).into()
    }

    fn record(&mut self, (label, x): &Self::Point, row: &mut [f64]) -> Result<()> {
        row.copy_from_slice(&[*label as f64, x[0], *label as f64 * x[0] * x[0]]);
        Ok(())
    }
}

impl Block for Labelled {
    type Conditional = Component;

    fn condition(&mut self, point: &Self::Point) -> Result<&mut Component> {
        self.0 = COMPONENTS[point.0];
        Ok(&mut self.0)
    }

    fn block(point: &Self::Point) -> &Vec<f64> {
        &point.1
    }

    fn block_mut(point: &mut Self::Point) -> &mut Vec<f64> {
        &mut point.1
    }
}

fn relabel(_: &Labelled, (label, x): &mut (usize, Vec<f64>), rng: &mut ChainRng) {
    let [first, second] = [0, 1].map(|k| WEIGHTS[k] * COMPONENTS[k].at(x[0]).exp());
    *label = rng.random_bool(second / (first + second)).into();
}

#[test]
fn a_sweep_of_a_discrete_block_and_nuts_has_the_joint_law() {
    let sweep = (Update(relabel), OnBlock::<_>(Nuts::default()));
    let draws = Run::new(&Labelled(COMPONENTS[0]), &sweep).sample(50_000).unwrap();
    assert_mean(draws.get("label").unwrap(), 0.7);
    assert_mean(draws.get("x").unwrap(), -0.3 + 0.7 * 0.5);
    assert_mean(draws.get("label times x²").unwrap(), 0.7 * (0.25 + 2.25));
}
