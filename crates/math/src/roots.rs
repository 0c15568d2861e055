//! Roots and maxima of functions of one variable.

/// The root of `function` between two points, each given with its value, whose signs differ.
/// It takes Illinois steps, and bisects whenever three of them have not halved the bracket.
pub fn root_between(
    mut function: impl FnMut(f64) -> f64,
    (mut kept, mut at_kept): (f64, f64),
    (mut latest, mut at_latest): (f64, f64),
) -> f64 {
    let tolerance = 2.0 * f64::EPSILON * kept.abs().max(latest.abs());
    let mut earlier_width = f64::INFINITY;
    for step in 0..400 {
        let width = (latest - kept).abs();
        if at_latest == 0.0 || width <= 2.0 * tolerance {
            break;
        }
        let mut share = at_latest / (at_latest - at_kept);
        if step % 4 == 0 {
            share = if width > 0.5 * earlier_width { 0.5 } else { share };
            earlier_width = width;
        }
        // A least step lets the far end close in once the near one has converged.
        let least = tolerance / width;
        let share = if share.is_nan() { 0.5 } else { share.clamp(least, 1.0 - least) };
        let next = latest + (kept - latest) * share;
        let value = function(next);
        if (value > 0.0) == (at_latest > 0.0) {
            at_kept *= 0.5;
        } else {
            (kept, at_kept) = (latest, at_latest);
        }
        (latest, at_latest) = (next, value);
    }
    latest
}

/// Climbs from a positive `start` to where `slope` passes from positive to negative: a local
/// maximum of the function whose slope it is. The result is `low` or `high` if the climb reaches
/// that bound, and NaN if the slope is.
pub fn climb(mut slope: impl FnMut(f64) -> f64, start: f64, low: f64, high: f64) -> f64 {
    let mut x = start.max(low).min(high);
    let mut at_x = slope(x);
    let mut ratio: f64 = if at_x > 0.0 { 1.5 } else { 1.0 / 1.5 };
    while !at_x.is_nan() {
        let next = (x * ratio).max(low).min(high);
        if next == x || at_x == 0.0 {
            return x;
        }
        let at_next = slope(next);
        if !at_next.is_nan() && (at_next > 0.0) != (at_x > 0.0) {
            return root_between(slope, (x, at_x), (next, at_next));
        }
        (x, at_x, ratio) = (next, at_next, (ratio * ratio).clamp(1.0 / 16.0, 16.0));
    }
    f64::NAN
}

/// The peak of a function that has one between `low` and `high`, by golden sections.
pub fn maximise(function: impl Fn(f64) -> f64, mut low: f64, mut high: f64) -> f64 {
    const SECTION: f64 = 0.381_966_011_250_105;
    let mut best = low + SECTION * (high - low);
    let mut at_best = function(best);
    for _ in 0..60 {
        let far = if high - best > best - low { high } else { low };
        let next = best + SECTION * (far - best);
        let at_next = function(next);
        let (winner, loser) = if at_next > at_best { (next, best) } else { (best, next) };
        *(if loser < winner { &mut low } else { &mut high }) = loser;
        (best, at_best) = (winner, at_best.max(at_next));
    }
    best
}
