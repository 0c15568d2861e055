//! Plots of points. Many are thinned, but those that signal trouble come first.

use posterity_core::{Draws, Error, Result};
use posterity_diagnostics::{Elpd, quantile};

use crate::axis::Axis;
use crate::canvas::{ALARM, Frame, MAIN, Svg};

const MOST_POINTS: usize = 1000;

fn thinned(points: Vec<(f64, f64)>) -> impl Iterator<Item = (f64, f64)> {
    let step = points.len().div_ceil(MOST_POINTS).max(1);
    points.into_iter().step_by(step)
}

/// The draws of two variables against each other, with divergent steps in red. Weights are ignored.
pub fn pair(draws: &Draws, x: &str, y: &str) -> Result<Svg> {
    let (xs, ys) = (draws.get(x)?, draws.get(y)?);
    quantile(xs, 0.0).and(quantile(ys, 0.0))?;
    let (mut divergent, mut plain) = (Vec::new(), Vec::new());
    for (at, &value) in xs.indexed_iter() {
        let is_divergent = draws.transitions().is_some_and(|all| all[at].divergent);
        if is_divergent { &mut divergent } else { &mut plain }.push((value, ys[at]));
    }
    let (plain, divergent): (Vec<_>, Vec<_>) =
        (thinned(plain).collect(), thinned(divergent).collect());
    let shown = || plain.iter().chain(&divergent);
    let mut frame = Frame::new(
        "",
        Axis::around(shown().map(|point| point.0)),
        x,
        Axis::around(shown().map(|point| point.1)),
    );
    (frame.y_label, frame.height) = (y, 250.0);
    let mut canvas = frame.open();
    canvas.dots(plain, MAIN, 2.6, 0.45);
    if !divergent.is_empty() {
        canvas.dots(divergent, ALARM, 4.0, 0.9);
        canvas.key(&[("divergent", ALARM)]);
    }
    Ok(canvas.finish())
}

/// Each observation's Pareto k in leave-one-out cross-validation. An infinite one is drawn at the edge.
pub fn pareto_k(loo: &Elpd) -> Result<Svg> {
    const LIMIT: f64 = 0.7;
    if loo.pareto_k.is_empty() {
        return Err(Error::Invalid("WAIC has no Pareto k".into()));
    }
    let y = Axis::around(
        loo.pareto_k.iter().copied().filter(|k| k.is_finite()).chain([0.0, LIMIT + 0.1]),
    );
    let x = Axis::around([1.0, loo.pareto_k.len() as f64]).whole();
    let mut canvas = Frame::new("Pareto k", x, "observation", y).open();
    let (high, low) =
        (1..).map(f64::from).zip(loo.pareto_k.iter().copied()).partition(|point| point.1 > LIMIT);
    canvas.dashed((x.low, LIMIT), (x.high, LIMIT));
    canvas.dots(thinned(low), MAIN, 3.0, 0.6);
    canvas.dots(thinned(high), ALARM, 4.5, 1.0);
    Ok(canvas.finish())
}
