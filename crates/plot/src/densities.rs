//! Plots of distributions.

use ndarray::{Array2, ArrayView2, Axis as Along, aview1, s};
use posterity_core::{Error, Result, Transition};
use posterity_diagnostics::quantile;

use crate::axis::Axis;
use crate::canvas::{CHAINS, Canvas, Frame, INK, MAIN, Svg};
use crate::smooth::Grid;

type Curve = Vec<(f64, f64)>;

/// A frame as tall as the tallest of `curves`. A density's height has no use, so it gets no ticks.
fn open<'a>(
    title: &str,
    label: &str,
    grid: &Grid,
    curves: impl IntoIterator<Item = &'a Curve>,
) -> Canvas {
    let y = Axis::new(
        0.0,
        1.04 * curves.into_iter().flatten().fold(1e-9, |tallest, point| point.1.max(tallest)),
    );
    let mut frame =
        Frame::new(title, grid.axis, label, if grid.has_bars() { y } else { y.without_ticks() });
    frame.y_label = if grid.has_bars() { "share" } else { "density" };
    frame.open()
}

fn fill(canvas: &mut Canvas, grid: &Grid, curve: &Curve, colour: &str) {
    if grid.has_bars() {
        return canvas.bars(curve.iter().copied(), 0.8, 0.0, colour, 0.3);
    }
    let ends = [(curve[curve.len() - 1].0, 0.0), (curve[0].0, 0.0)];
    canvas.areas([curve.iter().copied().chain(ends)], colour, 0.18);
}

/// The distribution of all draws, shaded, and of each of the first eight chains. Whole numbers in a
/// short range get bars.
pub fn density(name: &str, draws: ArrayView2<f64>) -> Result<Svg> {
    let grid = Grid::of(draws)?;
    let pooled = grid.estimate(draws.iter().copied());
    let chains: Vec<Curve> = draws
        .outer_iter()
        .take(CHAINS.len())
        .map(|chain| grid.estimate(chain.iter().copied()))
        .collect();
    let mut canvas = open(name, "value", &grid, chains.iter().chain([&pooled]));
    fill(&mut canvas, &grid, &pooled, "#667788");
    for (curve, colour) in chains.into_iter().zip(CHAINS) {
        if grid.has_bars() {
            canvas.dots(curve, colour, 4.0, 0.8)
        } else {
            canvas.lines([curve], colour, 1.1, 0.85)
        }
    }
    Ok(canvas.finish())
}

/// The distribution of a Hamiltonian sampler's energy beside that of its changes. Changes that are
/// much narrower mean that the chain crosses energy levels slowly.
pub fn energy(transitions: ArrayView2<Transition>) -> Result<Svg> {
    if transitions.ncols() < 2 || transitions.iter().any(|step| step.orbit.is_none()) {
        return Err(Error::Invalid(
            "an energy plot needs at least two Hamiltonian steps a chain".into(),
        ));
    }
    let energies = transitions.map(|step| step.orbit.unwrap_or_default().energy);
    let changes = &energies.slice(s![.., 1..]) - &energies.slice(s![.., ..-1]);
    let levels = &energies - energies.mean().unwrap_or(0.0);
    let grid = Grid::of(levels.view())?.including(&Grid::of(changes.view())?);
    let curves = [levels, changes].map(|values| grid.estimate(values));
    let mut canvas = open("Energy", "energy about its mean", &grid, &curves);
    for (curve, colour) in curves.into_iter().zip(CHAINS) {
        fill(&mut canvas, &grid, &curve, colour);
        canvas.lines([curve], colour, 1.3, 1.0);
    }
    canvas.key(&[("levels", CHAINS[0]), ("changes", CHAINS[1])]);
    Ok(canvas.finish())
}

/// The distribution of the data over those of data sets that the model simulated, which are indexed
/// by simulation and observation. Counts get bars, with the simulations' median and 90% interval.
pub fn predictive_check(name: &str, observed: &[f64], replicated: ArrayView2<f64>) -> Result<Svg> {
    const CURVES: usize = 30;
    let shown = replicated.slice(s![..CURVES.min(replicated.nrows()), ..]);
    let grid = Grid::of(aview1(observed).insert_axis(Along(0)))?.including(&Grid::of(shown)?);
    let data = grid.estimate(observed.iter().copied());
    let rows = if grid.has_bars() { replicated } else { shown };
    let curves: Vec<Curve> =
        rows.outer_iter().map(|row| grid.estimate(row.iter().copied())).collect();
    let mut canvas = open("Predictive check", name, &grid, curves.iter().chain([&data]));
    if grid.has_bars() {
        fill(&mut canvas, &grid, &data, INK);
        for (k, &(x, _)) in data.iter().enumerate() {
            let shares = Array2::from_shape_fn((1, curves.len()), |(_, row)| curves[row][k].1);
            let at = |probability| quantile(shares.view(), probability).map(|share| (x, share));
            canvas.lines([[at(0.05)?, at(0.95)?]], MAIN, 1.4, 1.0);
            canvas.dots([at(0.5)?], MAIN, 4.5, 1.0);
        }
    } else {
        canvas.lines(curves, MAIN, 0.7, 0.3);
        canvas.lines([data], INK, 1.8, 1.0);
    }
    canvas.key(&[("data", INK), ("simulated", MAIN)]);
    Ok(canvas.finish())
}
