//! Where the density is highest: the shortest interval of a given probability, and the mode.

use posterity_math::roots::maximise;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::Tail;

use crate::Univariate;

pub(crate) fn shortest(distribution: &(impl Univariate + ?Sized), probability: f64) -> (f64, f64) {
    const GRID: u32 = 32;
    if probability == 0.0 {
        return (distribution.mode(), distribution.mode());
    }
    let outside = 1.0 - probability;
    // The interval that leaves this share of the remaining probability below it.
    let interval = |share: f64| {
        let lower = distribution.invert(Tail::new(Lower, outside * share));
        (lower, distribution.invert(Tail::new(Upper, outside * (1.0 - share))))
    };
    let width = |(lower, upper): (f64, f64)| upper - lower;
    let grid = (0..=GRID).map(|i| f64::from(i) / f64::from(GRID)).map(|at| (at, interval(at)));
    let (share, coarse) =
        grid.min_by(|a, b| width(a.1).total_cmp(&width(b.1))).unwrap_or((0.0, interval(0.0)));

    // The width falls for as long as the density is lower at the lower end.
    let step = f64::from(GRID).recip();
    let (mut low, mut high) = ((share - step).max(0.0), (share + step).min(1.0));
    for _ in 0..50 {
        let middle = low.midpoint(high);
        let (lower, upper) = interval(middle);
        let falls = distribution.ln_density(lower) < distribution.ln_density(upper);
        *(if falls { &mut low } else { &mut high }) = middle;
    }
    let refined = interval(if high == 1.0 { high } else { low });
    let best = if width(refined) <= width(coarse) * (1.0 + 1e-12) { refined } else { coarse };
    if distribution.bounds().integer && outside > 0.0 {
        shortest_near(distribution, outside, best)
    } else {
        best
    }
}

/// Among the intervals of counts that start near `start`, the shortest and then the most probable.
fn shortest_near(
    distribution: &(impl Univariate + ?Sized),
    outside: f64,
    start: (f64, f64),
) -> (f64, f64) {
    let lowers = (-32..=32).map(|shift| start.0 + f64::from(shift));
    let candidates = lowers.filter(|&lower| distribution.bounds().contains(lower));
    let scored = candidates.filter_map(|lower| {
        let below = distribution.cdf(lower - 1.0);
        let upper = distribution.upper_quantile(outside - below).ok()?.max(lower);
        Some(((upper - lower, below + distribution.survival(upper)), (lower, upper)))
    });
    scored.reduce(|best, next| if next.0 < best.0 { next } else { best }).map_or(start, |it| it.1)
}

/// The point of highest density, sought around `hints` and on a grid of quantiles.
pub(crate) fn highest_point(
    distribution: &(impl Univariate + ?Sized),
    hints: impl IntoIterator<Item = f64>,
) -> f64 {
    const GRID: u32 = 128;
    let quantile = |i| distribution.invert(Tail::new(Lower, f64::from(i) / f64::from(GRID)));
    let mut points: Vec<f64> = (0..=GRID).map(quantile).chain(hints).collect();
    points.retain(|x| x.is_finite());
    points.sort_by(f64::total_cmp);
    points.dedup();
    let snap = |x: f64| if distribution.bounds().integer { x.round() } else { x };
    let height = |x: f64| distribution.ln_density(snap(x));
    let between = points.array_windows().map(|&[low, high]| snap(maximise(height, low, high)));
    let candidates = points.iter().copied().chain(between).map(|x| (x, height(x)));
    candidates.reduce(|a, b| if b.1 > a.1 { b } else { a }).map_or(f64::NAN, |best| best.0)
}
