use posterity_core::{ChainRng, Error, Result};

use super::{Jump, Noise};
use crate::Weighted;

const TRIALS: usize = 200;

/// A point whose continuous part [`check_jump`] can vary.
pub trait Continuous {
    /// The free continuous coordinates, against which the density is taken. Weights that sum to one
    /// give all but one of themselves.
    fn coordinates(&self) -> Vec<f64>;

    /// The inverse of [`coordinates`](Self::coordinates), with the discrete part left as it is.
    fn set_coordinates(&mut self, coordinates: &[f64]);
}

/// Tries `jump` from `point` many times. Each move into the target's support must match
/// dimensions, be undone by a second application, and state the Jacobian that differences give.
pub fn check_jump<T, J>(
    jump: &J,
    target: &mut T,
    point: &T::Point,
    rng: &mut ChainRng,
) -> Result<()>
where
    T: Weighted<Point: Continuous> + ?Sized,
    J: Jump<T>,
{
    let mut checked = 0;
    for _ in 0..TRIALS {
        let mut noise = Noise::default();
        if jump.draw(target, point, &mut noise, rng) {
            let fault = |fault| Error::Invalid(format!("with {noise:?}, {fault}"));
            let end = apply(jump, target, (point.clone(), noise.clone()));
            if target.ln_weight(&end.0.0)?.is_finite() {
                check_move(jump, target, &(point.clone(), noise.clone()), end).map_err(fault)?;
                checked += 1;
            }
        }
    }
    match checked {
        0 => Err(Error::Invalid(format!("none of {TRIALS} moves stayed in the target's support"))),
        _ => Ok(()),
    }
}

type Pair<P> = (P, Noise);

fn apply<T: Weighted + ?Sized>(
    jump: &impl Jump<T>,
    target: &mut T,
    (mut point, mut noise): Pair<T::Point>,
) -> (Pair<T::Point>, f64) {
    let ln_jacobian = jump.apply(target, &mut point, &mut noise);
    ((point, noise), ln_jacobian)
}

fn flatten<P: Continuous>((point, noise): &Pair<P>) -> Vec<f64> {
    [point.coordinates(), noise.reals.clone()].concat()
}

fn check_move<T: Weighted<Point: Continuous> + ?Sized>(
    jump: &impl Jump<T>,
    target: &mut T,
    start: &Pair<T::Point>,
    (end, stated): (Pair<T::Point>, f64),
) -> Result<(), String> {
    let (before, after) = (flatten(start), flatten(&end));
    if before.len() != after.len() {
        let (before, after) = (before.len(), after.len());
        return Err(format!("dimensions do not match: {before} before the move and {after} after"));
    }
    let forth = jump.ln_density(target, &start.0, &start.1);
    if !forth.is_finite() {
        return Err(format!("the noise that was drawn has the log density {forth}"));
    }

    let (back, _) = apply(jump, target, end.clone());
    let returned = flatten(&back);
    let size = after.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * a.abs() + 1e-12 * size;
    // The discrete part of a point can be seen only through its weight.
    let [old, new] = [&start.0, &back.0].map(|point| target.ln_weight(point).unwrap_or(f64::NAN));
    let weighs_the_same = (old - new).abs() <= 1e-6 * (1.0 + old.abs());
    if back.1.choices != start.1.choices
        || returned.len() != before.len()
        || !before.iter().zip(&returned).all(close)
        || !weighs_the_same
    {
        return Err(format!(
            "the move does not invert: {before:?} of log weight {old} came back as {returned:?} of \
             log weight {new}, with the choices {:?}",
            back.1.choices
        ));
    }

    // The scale on which the map bends is unknown, so any of several steps may be the good one.
    let mut nearest = f64::NAN;
    for step in [1e-5, 1e-7, 1e-3, 1e-9] {
        let slopes = |i: usize| {
            let step = step * if before[i] == 0.0 { 1.0 } else { before[i].abs() };
            let [above, below] = [step, -step].map(|shift| {
                let (mut values, (mut point, mut noise)) = (before.clone(), start.clone());
                values[i] += shift;
                let (coordinates, reals) = values.split_at(values.len() - noise.reals.len());
                point.set_coordinates(coordinates);
                noise.reals.copy_from_slice(reals);
                flatten(&apply(jump, target, (point, noise)).0)
            });
            let slope = |j| Some((above.get(j)? - below.get(j)?) / (2.0 * step));
            (0..after.len()).map(|j: usize| slope(j).unwrap_or(f64::NAN)).collect()
        };
        let found = ln_abs_determinant((0..before.len()).map(slopes).collect());
        if (found - stated).abs() <= 1e-4 {
            return Ok(());
        }
        if nearest.is_nan() || (found - stated).abs() < (nearest - stated).abs() {
            nearest = found;
        }
    }
    Err(format!("the log Jacobian is given as {stated}, but differences make it {nearest}"))
}

fn ln_abs_determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut sum = 0.0;
    for column in 0..rows.len() {
        let size = |&i: &usize| rows[i][column].abs();
        let largest = (0..rows.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
        let pivot = rows.swap_remove(largest);
        sum += pivot[column].abs().ln();
        for row in &mut rows {
            let factor = row[column] / pivot[column];
            row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
    }
    sum
}
