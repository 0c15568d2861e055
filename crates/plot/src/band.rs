//! A fitted curve with its uncertainty, over the data.

use posterity_core::{Error, Result};

use crate::axis::Axis;
use crate::canvas::{Frame, INK, MAIN, Svg};

const MOST_POINTS: usize = 3000;

/// A wide plot of `points`, and of a `curve` of entries `[x, low, middle, high]` in order of `x`.
/// Many points are thinned.
pub fn band(
    x_label: &str,
    y_label: &str,
    points: &[(f64, f64)],
    curve: &[[f64; 4]],
) -> Result<Svg> {
    let shown = || points.iter().copied().step_by(points.len().div_ceil(MOST_POINTS).max(1));
    let edge = |k: usize| curve.iter().map(move |entry| (entry[0], entry[k]));
    let all = || shown().chain((1..4).flat_map(edge));
    if curve.is_empty() || all().any(|(x, y)| !(x.is_finite() && y.is_finite())) {
        return Err(Error::Invalid("a band needs a curve, and numbers that are finite".into()));
    }
    let (x, y) = (Axis::around(all().map(|at| at.0)), Axis::around(all().map(|at| at.1)));
    let mut frame = Frame::new("", x, x_label, y);
    (frame.y_label, frame.span, frame.height) = (y_label, 1000.0, 320.0);
    let mut canvas = frame.open();
    canvas.areas([edge(1).chain(edge(3).rev())], MAIN, 0.25);
    canvas.dots(shown(), INK, if points.len() > 500 { 1.5 } else { 3.5 }, 0.55);
    canvas.lines([edge(2)], MAIN, 1.1, 1.0);
    Ok(canvas.finish())
}
