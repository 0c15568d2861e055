//! Why a function has no regular maximum, in terms of the target's own variables.

use ndarray::{Array1, aview1};
use posterity_core::{ChainRng, Error, Gradient, Objective, Result, Role};
use posterity_math::lbfgs::{Maximum, Stop};

use crate::normal::{as_row, standard_scores};
use crate::probe::Probe;

/// The error for the end of a climb, where the function is no parabola along `step`.
pub(super) fn explain<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    top: &Maximum,
    step: &Array1<f64>,
    scales: &Array1<f64>,
) -> Result<Error> {
    let function = match probe.objective {
        Some(Objective::Likelihood) => "likelihood",
        _ => "posterior density",
    };
    let x = aview1(&top.x);
    let runaways = if top.stop == Stop::Converged { None } else { runaways(probe, top)? };
    let names = match runaways {
        // Out there a transform may have underflowed.
        Some(direction) => {
            moved_by(probe, &vec![0.0; x.len()], &direction, &Array1::ones(x.len()))?
        }
        None => moved_by(probe, &top.x, step, scales)?,
    };
    let mut drop_at = |point: Array1<f64>| -> Result<f64> {
        Ok(top.value - probe.ln_densities(as_row(&point.to_vec()))?[0])
    };
    let (ahead, behind) = (drop_at(step * 10.0 + x)?, drop_at(step * -10.0 + x)?);
    let is_one_sided =
        ahead.max(behind) > 1e-5 && ahead.min(behind).abs() < 1e-2 * ahead.max(behind).min(0.01);
    let levels_off = is_one_sided || is_on_a_ray(probe, top)?;
    Ok(Error::Numerical(
        if top.stop != Stop::Converged && !(levels_off && top.value.abs() < 1e-6) {
            format!(
                "the {function} was still rising in {names} when its logarithm reached {:.4e}, so it is unbounded there, or has an edge or a kink; use a prior that keeps away from there, or a sampler",
                top.value
            )
        } else if levels_off {
            format!(
                "the {function} has no maximum: it levels off as {names} goes to infinity or to a bound, as when a predictor separates the outcomes; use a proper prior that keeps away from there"
            )
        } else {
            format!(
                "the Hessian of the {function} is singular or undefined in {names}: the maximum is not a single smooth peak, as when parameters are not identified; remove one, or give it a proper prior"
            )
        },
    ))
}

/// Refuses a density that does not fall far along `step`, since it then has no finite integral.
pub(crate) fn check_proper<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    top: &Maximum,
    step: &Array1<f64>,
    scales: &Array1<f64>,
) -> Result<()> {
    let reach = (step / scales).fold(0.0, |most: f64, along| most.max(along.abs()));
    let far = ndarray::array![[1e3], [-1e3]] * (step / reach) + aview1(&top.x);
    let is_level = |value: &f64| (value - top.value).abs() < 1e-3;
    if probe.ln_densities(far.view())?.iter().any(is_level) {
        return Err(Error::Numerical(format!(
            "the posterior is improper: its density does not fall away in {}; use a proper prior",
            moved_by(probe, &top.x, step, scales)?
        )));
    }
    Ok(())
}

/// The coordinates, if any, in which the function has been rising steadily on the way out to `top`.
fn runaways<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    top: &Maximum,
) -> Result<Option<Array1<f64>>> {
    let mut marks = Array1::zeros(top.x.len());
    for (i, mark) in marks.iter_mut().enumerate() {
        let mut points = ndarray::Array2::zeros((2, top.x.len())) + aview1(&top.x);
        (points[[0, i]], points[[1, i]]) = (0.9 * top.x[i], 0.8 * top.x[i]);
        let values = probe.ln_densities(points.view())?;
        let (near, far) = (top.value - values[0], top.value - values[1]);
        *mark = f64::from(near > 0.1 && (1.5..2.5).contains(&(far / near)));
    }
    Ok((marks.sum() > 0.0).then_some(marks))
}

/// Whether the function rises from the origin to `top`, and is no lower at twice that point.
pub(super) fn is_on_a_ray<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    top: &Maximum,
) -> Result<bool> {
    let multiples = ndarray::array![[0.0], [2.0]] * as_row(&top.x);
    let values = probe.ln_densities(multiples.view())?;
    Ok(values[0] < top.value - 1e-3 && values[1] > top.value - 1e-6)
}

/// The parameters that `step` changes by much, compared with steps as long in other directions.
fn moved_by<T: Gradient + Clone>(
    probe: &mut Probe<T>,
    x: &[f64],
    step: &Array1<f64>,
    scales: &Array1<f64>,
) -> Result<String> {
    const SHOWN: usize = 6;
    let columns = probe.target.outputs();
    let mut row_at = |offset: Array1<f64>| -> Result<Array1<f64>> {
        let mut row = vec![0.0; columns.len()];
        probe.target.constrain(&(offset + aview1(x)).to_vec(), &mut row)?;
        Ok(row.into())
    };
    let relative = step / scales;
    let largest = relative.fold(f64::MIN_POSITIVE, |most, along| most.max(along.abs()));
    let here = row_at(Array1::zeros(x.len()))?;
    let change = (row_at(relative / largest * scales * 1e-3)? - &here).abs();
    let mut usual = Array1::zeros(columns.len());
    for other in standard_scores(4, x.len(), &mut ChainRng::new(0, 0)).outer_iter() {
        usual += &((row_at(&other * scales * 1e-3)? - &here).abs() / 4.0);
    }
    let is_moved = |&i: &usize| columns[i].role == Role::Parameter && change[i] > 0.05 * usual[i];
    let mut names: Vec<String> =
        (0..columns.len()).filter(is_moved).map(|i| format!("`{}`", columns[i].name)).collect();
    if names.len() > SHOWN {
        let others = format!("{} others", names.len() - SHOWN + 1);
        names.splice(SHOWN - 1.., [others]);
    }
    Ok(if names.is_empty() { "some parameter".into() } else { names.join(", ") })
}
