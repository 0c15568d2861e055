//! Effective draws per CPU second: our one default beside the best configuration of any peer.

mod measure;
mod nutpie;
mod overheads;
mod stan;

use posterity::core::{Gradient, LogDensity, Role};
use posterity::mcmc::Nuts;
use posterity::runner::Run;
use posterity_benches::{Group, Posterior, Program, Result, Stan, Suite, cpu_seconds};

use measure::{DRAWS, Race, Sampled};
use nutpie::Adaptation;

/// Building and compiling the model is part of our time.
fn ours(posterior: &Posterior, seed: u64) -> Result<Option<Sampled>> {
    let run = || -> Result<_> {
        Ok(Run::new(&posterior.model()?, &Nuts::default()).seed(seed).threads(1).sample(DRAWS)?)
    };
    let (draws, seconds) = cpu_seconds(run);
    Ok(Some(Sampled { draws: draws?, seconds }))
}

fn against_all(
    posterior: &Posterior,
    programs: &[Program],
    stan: &Stan,
    race: &mut Race,
) -> Result {
    let mut entrants = Vec::new();
    for program in programs {
        entrants.push((program, stan.stanli(program, posterior)?));
    }
    // The likeliest winners go first, so that the others can be stopped early.
    for (program, stanli) in &entrants {
        let compiled = program.compiled(posterior)?;
        // Programs that stanli cannot run have the same parameters as the first.
        let reporter =
            stanli.as_ref().or(entrants[0].1.as_ref()).ok_or("stanli runs no program")?;
        let gradient = stan::faster(compiled, stanli.as_ref().map(|stanli| stanli.gradient));
        for adaptation in Adaptation::ALL {
            race.enter(format!("nutpie {adaptation}{}", program.variant), |seed, limit| {
                let sampler = || move |x: &[f64], slopes: &mut [f64]| gradient.call(x, slopes);
                let run = nutpie::sample(adaptation, gradient.dim, sampler, seed, limit)?;
                run.map(|run| run.report(&reporter.columns, |x| Ok(reporter.row(x)))).transpose()
            })?;
        }
    }
    let names = race.parameters.clone();
    for (program, stanli) in &entrants {
        for (label, metric) in [("diagonal", "diag_e"), ("dense", "dense_e")] {
            if stanli.is_some() {
                race.enter(format!("stanli {label}{}", program.variant), |seed, limit| {
                    stan::stanli(stan, program, posterior, &names, metric, seed, limit)
                })?;
            }
            race.enter(format!("CmdStan {label}{}", program.variant), |seed, limit| {
                stan::cmdstan(program, posterior, metric, seed, limit)
            })?;
        }
    }
    Ok(())
}

/// nuts-rs gets the model in the parameterisation that our warm-up chose, so that only the
/// samplers differ.
fn against_nuts_rs(posterior: &Posterior, race: &mut Race) -> Result {
    let mut model = posterior.model()?;
    drop(measure::warmed_up(&mut model, 0)?);
    let columns: Vec<String> = model.outputs().into_iter().map(|column| column.name).collect();
    for adaptation in Adaptation::ALL {
        race.enter(format!("nuts-rs {adaptation}"), |seed, limit| {
            let gradient = || {
                let mut model = model.clone();
                move |x: &[f64], slopes: &mut [f64]| model.ln_density_and_gradient(x, slopes).ok()
            };
            let run = nutpie::sample(adaptation, model.dim(), gradient, seed, limit)?;
            let mut row = vec![0.0; columns.len()];
            run.map(|run| {
                run.report(&columns, |x| Ok(model.constrain(x, &mut row).map(|()| row.clone())?))
            })
            .transpose()
        })?;
    }
    Ok(())
}

fn main() -> Result {
    let (posteriors, stan) = (Posterior::all()?, Stan::install()?);
    let programs =
        posteriors.iter().map(|posterior| stan.programs(posterior)).collect::<Result<Vec<_>>>()?;
    let mut suite = Suite::start();
    for (posterior, programs) in posteriors.iter().zip(&programs) {
        let columns = posterior.model()?.outputs().into_iter();
        let parameters: Vec<String> = columns
            .filter(|column| column.role == Role::Parameter)
            .map(|column| column.name)
            .collect();
        let race = || Race::new(parameters.clone(), |seed, _| ours(posterior, seed));
        suite.case_in_any_group(posterior.name, || {
            let mut race = race()?;
            against_all(posterior, programs, &stan, &mut race)?;
            Ok((
                if race.has_valid_peer() { posterior.group } else { Group::Reference },
                race.finish(),
            ))
        })?;
        if posterior.group == Group::Headline {
            suite.case(&format!("sampler alone: {}", posterior.name), Group::Reference, || {
                let mut race = race()?;
                against_nuts_rs(posterior, &mut race)?;
                Ok(race.finish())
            })?;
        }
    }
    overheads::leapfrog(&mut suite)?;
    overheads::threads(&mut suite, &posteriors)?;
    suite.finish()
}
