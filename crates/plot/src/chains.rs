//! Plots that compare chains. They show the first eight.

use ndarray::{ArrayView1, ArrayView2, Axis as Along};
use posterity_core::Result;
use posterity_diagnostics::{self as diagnostics, Undefined, quantile, ranks};

use crate::axis::Axis;
use crate::canvas::{CHAINS, Frame, Svg};

/// Each chain's draws in order. A long chain is shown by the extremes of its stretches, so no
/// excursion is lost.
pub fn trace(name: &str, draws: ArrayView2<f64>) -> Result<Svg> {
    const STRETCHES: usize = 130;
    let y = Axis::around([quantile(draws, 0.0)?, quantile(draws, 1.0)?]);
    let (length, stretch) = (draws.ncols(), draws.ncols().div_ceil(STRETCHES));
    let mut canvas = Frame::new(name, Axis::new(0.0, length as f64).whole(), "draw", y).open();
    for (chain, colour) in draws.outer_iter().zip(CHAINS) {
        let extremes =
            chain.axis_chunks_iter(Along(0), stretch).enumerate().flat_map(|(index, part)| {
                let by_value = |a: &usize, b: &usize| part[*a].total_cmp(&part[*b]);
                let mut places =
                    [(0..part.len()).min_by(by_value), (0..part.len()).max_by(by_value)];
                places.sort_unstable();
                places
                    .into_iter()
                    .flatten()
                    .map(move |at| ((index * stretch + at + 1) as f64, part[at]))
            });
        canvas.lines([extremes], colour, 0.6, 0.7);
    }
    Ok(canvas.finish())
}

/// For each chain, a histogram of its draws' ranks among all draws. Chains that agree are flat.
pub fn rank(name: &str, draws: ArrayView2<f64>) -> Result<Svg> {
    const BINS: usize = 20;
    let (ranks, total) = (ranks(draws)?, draws.len() as f64);
    let histogram = |chain: ArrayView1<f64>| {
        let mut heights = [0.0; BINS];
        chain.iter().for_each(|rank| {
            heights[((rank - 0.5) / total * BINS as f64) as usize] +=
                BINS as f64 / chain.len() as f64
        });
        heights
    };
    let histograms: Vec<_> = ranks.outer_iter().take(CHAINS.len()).map(histogram).collect();
    let unit =
        0.92 / histograms.iter().flatten().fold(1.5, |tallest: f64, &height| tallest.max(height));
    let base = |chain: usize| (histograms.len() - 1 - chain) as f64;
    let mut frame = Frame::new(
        name,
        Axis::new(0.0, total).whole(),
        "rank among all draws",
        Axis::new(0.0, histograms.len() as f64),
    );
    frame.rows = (0..histograms.len())
        .map(|chain| (base(chain) + unit / 2.0, format!("{}", chain + 1)))
        .collect();
    frame.y_label = "chain";
    let (mut canvas, width) = (frame.open(), total / BINS as f64);
    for (chain, (heights, colour)) in histograms.iter().zip(CHAINS).enumerate() {
        let tops = (0..)
            .zip(heights)
            .map(|(bin, height)| ((f64::from(bin) + 0.5) * width, base(chain) + unit * height));
        canvas.bars(tops, 0.92 * width, base(chain), colour, 0.75);
        canvas.dashed((0.0, base(chain) + unit), (total, base(chain) + unit));
    }
    Ok(canvas.finish())
}

/// Each chain's autocorrelation by lag. A chain that never moves is drawn at 1.
pub fn autocorrelation(name: &str, draws: ArrayView2<f64>) -> Result<Svg> {
    const LAGS: [usize; 2] = [20, 100];
    let mut curves = Vec::new();
    quantile(draws, 0.0)?;
    for chain in draws.outer_iter().take(CHAINS.len()) {
        curves.push(match diagnostics::autocorrelation(chain, LAGS[1]) {
            Err(Undefined::Constant) => vec![1.0; chain.len().min(LAGS[1] + 1)],
            curve => curve?,
        });
    }
    let is_slow = curves.iter().any(|curve| curve.get(LAGS[0]).is_some_and(|&value| value > 0.15));
    let last = LAGS[usize::from(is_slow)].min(draws.ncols() - 1);
    let y = Axis::around(curves.iter().flat_map(|curve| &curve[..=last]).copied().chain([-0.1]));
    let mut frame = Frame::new(name, Axis::new(0.0, last as f64).whole(), "lag", y);
    frame.y_label = "autocorrelation";
    let mut canvas = frame.open();
    canvas.dashed((0.0, 0.0), (last as f64, 0.0));
    for (curve, colour) in curves.iter().zip(CHAINS) {
        canvas.lines([(0..).map(f64::from).zip(curve[..=last].iter().copied())], colour, 1.2, 0.85);
    }
    Ok(canvas.finish())
}
