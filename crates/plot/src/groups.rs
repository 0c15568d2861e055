//! Plots of clusters and features.

use std::collections::BTreeMap;

use ndarray::{ArrayView1, ArrayView2};
use posterity_core::{Error, Result};

use crate::axis::Axis;
use crate::canvas::{ALARM, CHAINS, Frame, MAIN, Svg};

const MOST_POINTS: usize = 2000;
/// A cluster shows this many of its points, however large the others are.
const LEAST_POINTS: usize = 20;
const MOST_CLUSTERS: usize = 100;
const MOST_CELLS_A_SIDE: usize = 80;
const SHADES: i32 = 8;

/// Two named columns against each other, with a colour for each label and the label plus one on
/// top. Only the hundred lowest labels are drawn.
pub fn clusters(
    x: (&str, ArrayView1<f64>),
    y: (&str, ArrayView1<f64>),
    labels: &[usize],
) -> Result<Svg> {
    if x.1.len() != labels.len() || y.1.len() != labels.len() {
        return Err(Error::Shape(format!("{} labels for {} points", labels.len(), x.1.len())));
    }
    check_finite(x.1.iter().chain(&y.1))?;
    let mut groups = BTreeMap::<usize, Vec<(f64, f64)>>::new();
    for (row, &label) in labels.iter().enumerate() {
        groups.entry(label).or_default().push((x.1[row], y.1[row]));
    }
    let [across, up] = [x.1.view(), y.1.view()].map(|values| Axis::around(values.iter().copied()));
    let mut frame = Frame::new("", across, x.0, up);
    (frame.y_label, frame.height) = (y.0, 280.0);
    let mut canvas = frame.open();
    for ((_, points), colour) in groups.iter().take(MOST_CLUSTERS).zip(CHAINS.iter().cycle()) {
        let step = labels.len().div_ceil(MOST_POINTS).min(points.len().div_ceil(LEAST_POINTS));
        canvas.dots(points.iter().copied().step_by(step), colour, 3.2, 0.6);
    }
    for (label, points) in groups.iter_mut().take(MOST_CLUSTERS) {
        let (middle, across) =
            (points.len() / 2, |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0));
        let x = points.select_nth_unstable_by(middle, across).1.0;
        let y = points.select_nth_unstable_by(middle, |a, b| a.1.total_cmp(&b.1)).1.1;
        canvas.tag((x, y), &label.saturating_add(1).to_string());
    }
    Ok(canvas.finish())
}

/// A matrix as cells, the first row on top: blue where positive, red where negative, and darkest
/// where largest. Of more than 80 rows or columns, evenly spaced ones are drawn.
pub fn heat_map(
    title: &str,
    values: ArrayView2<f64>,
    row_label: &str,
    column_label: &str,
) -> Result<Svg> {
    check_finite(values.iter())?;
    let (rows, columns) = values.dim();
    let [down, across] = [rows, columns].map(|count| count.div_ceil(MOST_CELLS_A_SIDE));
    let side = |count: usize| Axis::new(0.5, count as f64 + 0.5).whole();
    let mut frame = Frame::new(title, side(columns), column_label, side(rows));
    let flipped = |row: f64| rows as f64 + 1.0 - row;
    frame.rows = frame.y.ticks(5.0).into_iter().map(|(row, text)| (flipped(row), text)).collect();
    (frame.y_label, frame.height) = (row_label, 280.0);
    let mut canvas = frame.open();
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let mut shades = BTreeMap::<i32, Vec<_>>::new();
    for (i, j) in
        (0..rows).step_by(down).flat_map(|i| (0..columns).step_by(across).map(move |j| (i, j)))
    {
        let [left, right] = [j, j + across].map(|edge| edge as f64 + 0.5);
        let [top, bottom] = [i, i + down].map(|edge| flipped(edge as f64 + 0.5));
        let shade = (values[[i, j]] / largest * f64::from(SHADES)).round() as i32;
        shades.entry(shade).or_default().push([
            (left, top),
            (right, top),
            (right, bottom),
            (left, bottom),
        ]);
    }
    for (shade, cells) in shades.into_iter().filter(|(shade, _)| *shade != 0) {
        let colour = if shade > 0 { MAIN } else { ALARM };
        canvas.areas(cells, colour, f64::from(shade.abs()) / f64::from(SHADES));
    }
    Ok(canvas.finish())
}

fn check_finite<'a>(values: impl Iterator<Item = &'a f64>) -> Result<()> {
    let mut values = values.peekable();
    values.peek().ok_or_else(|| Error::Invalid("there is nothing to plot".into()))?;
    let bad = values.find(|value| !value.is_finite());
    bad.map_or(Ok(()), |&value| Err(Error::out_of_range("a plotted value", value, "finite")))
}
