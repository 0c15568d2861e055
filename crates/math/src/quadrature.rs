//! Integrals of one variable.

use std::f64::consts::PI;
use std::sync::LazyLock;

use crate::roots::maximise;

const ORDER: usize = 32;
/// Bounds the work on an integrand whose own noise exceeds the tolerance.
const MOST_SPLITS: usize = 100;

/// The weight of a node in the Clenshaw-Curtis rule of this order on (0, 1).
fn weight(order: usize, node: usize) -> f64 {
    let once_at_ends = |i: usize, last: usize| if i == 0 || i == last { 0.5 } else { 1.0 };
    let term = |j: usize| {
        let angle = 2.0 * PI * (j * node) as f64 / order as f64;
        once_at_ends(j, order / 2) * angle.cos() / (1.0 - 4.0 * (j * j) as f64)
    };
    2.0 * once_at_ends(node, order) * (0..=order / 2).map(term).sum::<f64>() / order as f64
}

struct Panel {
    start: f64,
    end: f64,
    integral: f64,
    of_size: f64,
    error: f64,
}

impl Panel {
    fn new(function: &mut dyn FnMut(f64) -> f64, start: f64, end: f64) -> Self {
        /// Each node, with its weights in the full rule and in the rule of half the order.
        static RULE: LazyLock<[[f64; 3]; ORDER + 1]> = LazyLock::new(|| {
            std::array::from_fn(|i| {
                let coarse = if i % 2 == 0 { weight(ORDER / 2, i / 2) } else { 0.0 };
                [(0.5 * PI * i as f64 / ORDER as f64).sin().powi(2), weight(ORDER, i), coarse]
            })
        });
        let (mut integral, mut of_size, mut rough) = (0.0, 0.0, 0.0);
        for &[node, fine, coarse] in &*RULE {
            let value = function((start + (end - start) * node).min(end)) * (end - start);
            integral += fine * value;
            of_size += fine * value.abs();
            rough += coarse * value;
        }
        Self { start, end, integral, of_size, error: (integral - rough).abs() }
    }
}

/// The integral from the first of the increasing `breaks` to the last, by adaptive Clenshaw-Curtis
/// rules. The function must be finite at the breaks too. A smooth one is integrated to rounding.
pub fn integrate(mut function: impl FnMut(f64) -> f64, breaks: &[f64]) -> f64 {
    let mut panels: Vec<Panel> =
        breaks.array_windows().map(|&[low, high]| Panel::new(&mut function, low, high)).collect();
    for _ in 0..MOST_SPLITS {
        // The error is that of the coarser rule, so the result is far better than this.
        let tolerance = 1e-12 * panels.iter().map(|panel| panel.of_size).sum::<f64>();
        let too_rough = (0..panels.len()).filter(|&i| panels[i].error > tolerance);
        let Some(worst) = too_rough.max_by(|&i, &j| panels[i].error.total_cmp(&panels[j].error))
        else {
            break;
        };
        let Panel { start, end, .. } = panels[worst];
        panels[worst] = Panel::new(&mut function, start, 0.5 * (start + end));
        panels.push(Panel::new(&mut function, 0.5 * (start + end), end));
    }
    panels.iter().map(|panel| panel.integral).sum()
}

/// `ln ∫ e^ln_function` over the real line, for a concave `ln_function`. Its peak is sought from
/// `guess` in steps of `width`, which need only be within a few powers of ten of the truth.
pub fn ln_integrate_concave(ln_function: impl Fn(f64) -> f64, guess: f64, width: f64) -> f64 {
    const FALL: f64 = 40.0;
    let at_guess = ln_function(guess);
    let end_beyond = |start: f64, mut step: f64, level: f64| {
        while ln_function(start + step) > level && step.is_finite() {
            step *= 2.0;
        }
        start + step
    };
    let (low, high) = (end_beyond(guess, -width, at_guess), end_beyond(guess, width, at_guess));
    let mode = maximise(&ln_function, low, high);
    let peak = ln_function(mode);
    if !peak.is_finite() {
        return peak;
    }
    let end = |mut step: f64| {
        while ln_function(mode + step) < peak - FALL && mode + 0.25 * step != mode {
            step *= 0.25;
        }
        end_beyond(mode, step, peak - FALL)
    };
    peak + integrate(|x| (ln_function(x) - peak).exp(), &[end(-width), mode, end(width)]).ln()
}
