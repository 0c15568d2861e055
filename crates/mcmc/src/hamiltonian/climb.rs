//! The way from a random start to the target's bulk, by L-BFGS.
//!
//! This is not an optimiser. It stops once little height is left to gain, and then goes back along
//! its path, because a mode can be a trap and chains must stay apart. It also learns a scale for
//! each coordinate and steps over regions of zero density, which a general L-BFGS does not.

use std::collections::VecDeque;

use ndarray::{Array1, ArrayView1, Zip};
use posterity_core::Result;

use super::{GradientFn, Position};

const MEMORY: usize = 8;
const MOST_ROUNDS: usize = 12;
const MOST_STEPS: usize = 200;
const MOST_TRIALS: usize = 60;

/// Moves `position` uphill, and returns a scale for each coordinate.
pub(super) fn climb<'a>(
    target: &'a mut GradientFn<'a>,
    position: &mut Position,
) -> Result<Vec<f64>> {
    let dim = position.x.len();
    // The bulk of a Gaussian lies d / 2 below its mode.
    let slack = 2.0 + 0.5 * dim as f64;
    let mut path = Path { target, slack, points: VecDeque::from([position.clone()]) };
    path.back_off()?;
    let steepness = view(&path.top().gradient).dot(&view(&path.top().gradient));
    let mut variances = Array1::from_elem(dim, steepness.sqrt().max(1.0).recip());
    path.ascend(&mut variances)?;
    for _ in 1..MOST_ROUNDS {
        path.widen(&mut variances)?;
        if path.ascend(&mut variances)? < slack {
            break;
        }
    }
    position.copy_from(&path.points[0]);
    Ok(variances.mapv(f64::sqrt).to_vec())
}

fn view(values: &[f64]) -> ArrayView1<'_, f64> {
    values.into()
}

fn is_finite(position: &Position) -> bool {
    position.ln_density.is_finite() && position.gradient.iter().all(|slope| slope.is_finite())
}

struct Path<'a> {
    target: &'a mut GradientFn<'a>,
    slack: f64,
    /// The latest points that are within `slack` of the highest, which is the last.
    points: VecDeque<Position>,
}

/// A step, the fall in the gradient over it, and their inner product.
struct Secant {
    step: Array1<f64>,
    fall: Array1<f64>,
    curvature: f64,
}

impl Path<'_> {
    fn top(&self) -> &Position {
        self.points.back().expect("never empty")
    }

    /// Moves towards the origin for as long as that changes the order of magnitude of the log
    /// density. Steps from high up an exponential wall tend to land on plateaus.
    fn back_off(&mut self) -> Result<()> {
        let mut trial = self.top().clone();
        while self.top().ln_density < -1e3 * self.slack {
            trial.x.iter_mut().for_each(|x| *x *= 0.5);
            trial.ln_density = (self.target)(&trial.x, &mut trial.gradient)?;
            if !(trial.ln_density > 0.1 * self.top().ln_density && is_finite(&trial)) {
                break;
            }
            self.points[0].copy_from(&trial);
        }
        Ok(())
    }

    /// A coordinate in a far larger unit than the others never moves, so L-BFGS cannot learn its
    /// scale. This sends each coordinate further and further uphill until its slope turns.
    fn widen(&mut self, variances: &mut Array1<f64>) -> Result<()> {
        const GROWTH: f64 = 8.0;
        let from = self.top().clone();
        let (mut trial, before) = (from.clone(), variances.clone());
        let mut steps: Vec<f64> = variances
            .iter()
            .zip(&*from.gradient)
            .map(|(variance, slope)| variance.sqrt().copysign(*slope))
            .collect();
        for _ in 0..MOST_TRIALS {
            Zip::from(&mut *trial.x)
                .and(&*from.x)
                .and(&steps)
                .for_each(|to, from, step| *to = from + step);
            trial.ln_density = (self.target)(&trial.x, &mut trial.gradient)?;
            if !is_finite(&trial) {
                break;
            }
            for (i, step) in steps.iter_mut().enumerate() {
                let variance = *step / from.gradient[i];
                if *step * trial.gradient[i] > 0.0 && variance.is_normal() {
                    if step.abs() > GROWTH * before[i].sqrt() {
                        variances[i] = variance;
                    }
                    *step *= GROWTH;
                } else {
                    *step = 0.0;
                }
            }
            if steps.iter().all(|&step| step == 0.0) {
                break;
            }
        }
        Ok(())
    }

    /// Climbs until the last steps together gain less than the slack, and returns the whole gain.
    fn ascend(&mut self, variances: &mut Array1<f64>) -> Result<f64> {
        let mut heights = vec![self.top().ln_density];
        let mut secants = VecDeque::new();
        while heights.len() <= MOST_STEPS {
            let direction = direction(view(&self.top().gradient), &secants, variances);
            let Some(next) = self.search(&direction)? else { break };
            let (step, fall) = (
                &view(&next.x) - &view(&self.top().x),
                &view(&self.top().gradient) - &view(&next.gradient),
            );
            let secant = Secant { curvature: step.dot(&fall), step, fall };
            if secant.curvature > 0.0 {
                rescale(variances, &secant);
                secants.push_front(secant);
                secants.truncate(MEMORY);
            }
            let height = next.ln_density;
            self.points.push_back(next);
            while self.points[0].ln_density < height - self.slack || self.points.len() > 4 * MEMORY
            {
                self.points.pop_front();
            }
            heights.push(height);
            if heights.iter().rev().nth(MEMORY).is_some_and(|earlier| height - earlier < self.slack)
            {
                break;
            }
        }
        Ok(self.top().ln_density - heights[0])
    }

    /// A higher point along `direction`, where if possible the slope has eased (the weak Wolfe
    /// conditions).
    fn search(&mut self, direction: &Array1<f64>) -> Result<Option<Position>> {
        let from = self.top().clone();
        let slope = direction.dot(&view(&from.gradient));
        let (mut trial, mut best) = (from.clone(), None);
        let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..MOST_TRIALS {
            if !(length * slope > 1e-6 && slope.is_finite()) {
                break;
            }
            Zip::from(&mut *trial.x)
                .and(&*from.x)
                .and(direction)
                .for_each(|to, from, along| *to = from + length * along);
            trial.ln_density = (self.target)(&trial.x, &mut trial.gradient)?;
            let (gain, new_slope) =
                (trial.ln_density - from.ln_density, direction.dot(&view(&trial.gradient)));
            if gain >= 1e-4 * length * slope && (gain + new_slope).is_finite() {
                best = Some(trial.clone());
                if new_slope <= 0.9 * slope {
                    break;
                }
                short = length;
            } else {
                long = length;
            }
            length = if long.is_finite() { short + 0.25 * (long - short) } else { 4.0 * length };
        }
        Ok(best)
    }
}

/// The two-loop recursion, over `secants` from the newest back.
fn direction(
    gradient: ArrayView1<f64>,
    secants: &VecDeque<Secant>,
    variances: &Array1<f64>,
) -> Array1<f64> {
    let mut direction = gradient.to_owned();
    let mut weights = Vec::with_capacity(secants.len());
    for secant in secants {
        let weight = secant.step.dot(&direction) / secant.curvature;
        direction.scaled_add(-weight, &secant.fall);
        weights.push(weight);
    }
    direction *= variances;
    for (secant, weight) in secants.iter().zip(weights).rev() {
        let correction = weight - secant.fall.dot(&direction) / secant.curvature;
        direction.scaled_add(correction, &secant.step);
    }
    direction
}

/// Gilbert and Lemaréchal's update: the diagonal of a BFGS step, after fitting the overall scale.
fn rescale(variances: &mut Array1<f64>, Secant { step, fall, curvature }: &Secant) {
    let overall = (fall * &*variances).dot(fall) / curvature;
    let length = (step / &*variances).dot(step);
    Zip::from(variances).and(step).and(fall).for_each(|variance, step, fall| {
        let kept = (1.0 - step * step / (*variance * length)).max(0.0);
        let updated = (overall * kept / *variance + fall * fall / curvature).recip();
        if updated.is_normal() {
            *variance = updated;
        }
    });
}
