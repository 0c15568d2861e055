//! The exact transition matrices of Gibbs scans on a table of two rows and three columns.
//!
//! Every probability that a step meets is a multiple of 1/12. So its outcome depends only on which
//! twelfth each of its uniform draws falls in, and one generator for each such cell gives the matrix.

use std::collections::BTreeMap;

use posterity_core::{ChainRng, MixedPoint, Sampler, Target};
use posterity_mcmc::finite::MarkovChain;
use posterity_mcmc::{Conditional, Enumerate, Gibbs, Metropolis, Space};
use posterity_model::{MixedModel, Real};
use rand::RngExt;

const TABLE: [[f64; 3]; 2] = [[1.0, 2.0, 3.0], [2.0, 1.0, 9.0]];

type Place = [usize; 2];

/// One generator for each cell of the first three uniform draws.
fn generators() -> Vec<ChainRng> {
    let mut cells = BTreeMap::new();
    for rng in (0..40_000).map(|seed| ChainRng::new(seed, 0)) {
        let mut copy = rng.clone();
        cells.insert([(); 3].map(|()| (12.0 * copy.random::<f64>()) as u8), rng);
    }
    assert_eq!(cells.len(), 12 * 12 * 12);
    cells.into_values().collect()
}

fn assert_stationary<T: Target>(
    mut target: T,
    sampler: &impl Sampler<T>,
    point_at: impl Fn(Place) -> T::Point,
    place_of: impl Fn(&T::Point) -> Place,
) -> MarkovChain {
    let (generators, mut counts) = (generators(), [[0.0; 6]; 6]);
    for (from, counts) in counts.iter_mut().enumerate() {
        for rng in &generators {
            let mut point = point_at([from / 3, from % 3]);
            let mut state = sampler.start(&mut target, &point, &mut rng.clone()).unwrap();
            sampler.step(&mut target, &mut point, &mut state, &mut rng.clone()).unwrap();
            let [row, column] = place_of(&point);
            counts[3 * row + column] += 1.0;
        }
    }
    let chain = MarkovChain::new(&counts.map(|row| row.map(|count| count / 1728.0))).unwrap();
    let law = chain.stationary().unwrap();
    let is_exact =
        law.iter().zip(TABLE.as_flattened()).all(|(p, weight)| (p - weight / 18.0).abs() < 1e-14);
    assert!(chain.is_ergodic() && is_exact, "{law:?}");
    chain
}

fn pick(weights: &[f64], rng: &mut ChainRng) -> usize {
    let level = rng.random::<f64>() * weights.iter().sum::<f64>();
    (1..weights.len()).filter(|&count| weights[..count].iter().sum::<f64>() <= level).count()
}

#[test]
fn scans_have_the_table_as_their_stationary_law() {
    fn is_reversible(sampler: &impl Sampler<Space<Place>>) -> bool {
        let space = Space::new(|_| [0, 0]).ln_density(|&[i, j]: &Place| TABLE[i][j].ln());
        assert_stationary(space, sampler, |place| place, |&place| place).is_reversible().unwrap()
    }
    let row = Conditional::new(|place: &mut Place, rng| {
        place[0] = pick(&TABLE.map(|row| row[place[1]]), rng)
    });
    let column = Conditional::new(|place: &mut Place, rng| place[1] = pick(&TABLE[place[0]], rng));
    let flip = || Metropolis::symmetric(|place: &mut Place, _| place[0] ^= 1);
    assert!(!is_reversible(&Gibbs::systematic(row.clone(), column.clone())));
    assert!(!is_reversible(&Gibbs::systematic(row.clone(), column.clone()).and(flip())));
    assert!(is_reversible(&Gibbs::random(row.clone(), column.clone())));
    assert!(is_reversible(&Gibbs::random(row, column).and(flip())));
}

#[test]
fn enumeration_has_the_table_as_its_stationary_law() {
    let model = MixedModel::build(|m| {
        let row = m.labels("row", 1, [6.0, 12.0]).sum();
        let given_row =
            [0, 1, 2].map(|j| row.if_positive(m.data(TABLE[1][j]), m.data(TABLE[0][j])));
        m.labels("column", 1, m.concat(given_row));
    });
    let point_at = |place: Place| MixedPoint { discrete: place.to_vec(), continuous: Vec::new() };
    assert_stationary(model.unwrap(), &Enumerate, point_at, |point| {
        [point.discrete[0], point.discrete[1]]
    });
}
