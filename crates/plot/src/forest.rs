use posterity_core::{Error, Result};
use posterity_diagnostics::Row;

use crate::axis::Axis;
use crate::canvas::{Frame, MAIN, Svg, shorten};

const MOST_ROWS: usize = 30;

/// The median and 90% interval of variables that share a unit. Of more than thirty it shows thirty,
/// evenly spaced in order of median, with both extremes. Rows without finite figures are left out.
pub fn forest<'a>(title: &str, rows: impl IntoIterator<Item = &'a Row>) -> Result<Svg> {
    let mut rows: Vec<&Row> = rows
        .into_iter()
        .filter(|row| [row.q5, row.q50, row.q95].iter().all(|q| q.is_finite()))
        .collect();
    let (count, mut label) = (rows.len(), "median, 90% interval".to_owned());
    if count == 0 {
        return Err(Error::Invalid(format!("`{title}` has no finite interval to plot")));
    }
    if count > MOST_ROWS {
        rows.sort_by(|a, b| b.q50.total_cmp(&a.q50));
        rows = (0..MOST_ROWS).map(|k| rows[k * (count - 1) / (MOST_ROWS - 1)]).collect();
        label += &format!("; {MOST_ROWS} of {count}");
    }
    let x = Axis::around(rows.iter().flat_map(|row| [row.q5, row.q95]));
    let (top, placed) = (rows.len() as f64, || {
        rows.iter().rev().zip(0..).map(|(row, k)| (row, f64::from(k) + 0.5))
    });
    let mut frame = Frame::new(title, x, &label, Axis::new(0.0, top));
    // The title already says what stands before the brackets.
    let own_part = |name: &'a str| {
        name.strip_prefix(title).and_then(|rest| rest.strip_circumfix('[', ']')).unwrap_or(name)
    };
    frame.rows = placed().map(|(row, y)| (y, shorten(own_part(&row.name), 22))).collect();
    frame.height = 60.0 + 15.0 * top;
    let mut canvas = frame.open();
    if x.low < 0.0 && x.high > 0.0 {
        canvas.dashed((0.0, 0.0), (0.0, top));
    }
    canvas.lines(placed().map(|(row, y)| [(row.q5, y), (row.q95, y)]), MAIN, 1.6, 1.0);
    canvas.dots(placed().map(|(row, y)| (row.q50, y)), MAIN, 6.0, 1.0);
    Ok(canvas.finish())
}
