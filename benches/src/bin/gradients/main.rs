//! The cost of one gradient, beside stanli's fast mode and CmdStan.

mod by_hand;

use std::hint::black_box;

use posterity::core::{Gradient, LogDensity};
use posterity_benches::{Case, Group, Posterior, Result, Stan, Suite, seconds_per_call};

/// An arbitrary point at which every model is finite.
fn point(dim: usize) -> Vec<f64> {
    (0..dim).map(|i| 0.3 * (i as f64 + 1.0).sin()).collect()
}

fn microseconds(
    dim: usize,
    mut gradient_at: impl FnMut(&[f64], &mut [f64]) -> Option<f64>,
) -> Result<f64> {
    let (x, mut gradient) = (point(dim), vec![0.0; dim]);
    gradient_at(&x, &mut gradient)
        .filter(|value| value.is_finite())
        .ok_or("the density is not finite")?;
    Ok(1e6 * seconds_per_call(|| gradient_at(black_box(&x), &mut gradient)))
}

fn ours(posterior: &Posterior) -> Result<Case> {
    let mut model = posterior.model()?;
    Ok(Case::cost(
        "µs",
        microseconds(model.dim(), |x, gradient| model.ln_density_and_gradient(x, gradient).ok())?,
    ))
}

fn main() -> Result {
    let (posteriors, stan) = (Posterior::all()?, Stan::install()?);
    let programs =
        posteriors.iter().map(|posterior| stan.programs(posterior)).collect::<Result<Vec<_>>>()?;
    let mut suite = Suite::start();
    for (posterior, programs) in posteriors.iter().zip(&programs) {
        suite.case(posterior.name, posterior.group, || {
            let mut case = ours(posterior)?;
            for program in programs {
                let stanli =
                    stan.stanli(program, posterior)?.map(|stanli| ("stanli", stanli.gradient));
                for (name, peer) in
                    stanli.into_iter().chain([("CmdStan", program.compiled(posterior)?)])
                {
                    case = case.peer(
                        format!("{name}{}", program.variant),
                        microseconds(peer.dim, |x, gradient| peer.call(x, gradient))?,
                    );
                }
            }
            Ok(case)
        })?;
        let Some(mut by_hand) = by_hand::gradient(posterior) else { continue };
        suite.case(
            &format!("{} against hand-tuned code", posterior.name),
            Group::Reference,
            || {
                let mut model = posterior.model()?;
                let (x, mut expected, mut found) =
                    (point(model.dim()), vec![0.0; model.dim()], vec![0.0; model.dim()]);
                model.ln_density_and_gradient(&x, &mut expected)?;
                by_hand(&x, &mut found);
                if expected
                    .iter()
                    .zip(&found)
                    .any(|(expected, found)| (found / expected - 1.0).abs() > 1e-9)
                {
                    return Err(
                        format!("by hand the gradient is {found:?}, not {expected:?}").into()
                    );
                }
                Ok(ours(posterior)?.peer(
                    "by hand",
                    microseconds(x.len(), |x, gradient| Some(by_hand(x, gradient)))?,
                ))
            },
        )?;
    }
    suite.finish()
}
