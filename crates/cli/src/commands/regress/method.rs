//! `regress --method`: from a regression to its estimates, by chains or otherwise.

use posterity::core::{LogDensity, registry};

use posterity::mcmc::Nuts;
use posterity::regression::Regression;
use posterity::smc::Smc;
use posterity::variational::{self, Approximation, Estimator};
use posterity::{Error, Fit, Result};
use serde::Deserialize;

use crate::outcome::Outcome;
use crate::sampling::Sampling;

/// The methods that are not in the registry of samplers.
const OTHERS: [&str; 7] = ["advi", "exact", "laplace", "map", "mle", "pathfinder", "smc"];

/// SMC starts with this many particles, and takes four times as many until they are trusted.
const PARTICLES: [usize; 3] = [8000, 32_000, 128_000];
const APPROXIMATE_DRAWS: usize = 4000;

/// Refuses an unknown method, before any file is read.
pub fn check(name: &str) -> Result<()> {
    let samplers = registry::entries()?.into_iter().map(|entry| entry.name());
    let known: Vec<&str> = samplers.chain(OTHERS).collect();
    if known.contains(&name) {
        return Ok(());
    }
    let hint = format!("known: {}. {}", known.join(", "), registry::LINKING_HINT);
    Err(Error::Unknown { kind: "method", name: name.into(), hint })
}

/// What every method gives.
pub struct Inference {
    /// What was done, for the heading.
    pub description: String,
    pub fit: Fit,
    /// Keys, paragraphs and warnings of the method's own.
    pub details: Outcome,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Search {
    restarts: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AdviSettings {
    restarts: Option<usize>,
    full_rank: Option<bool>,
    tolerance: Option<f64>,
    minibatches: bool,
}

/// Applies `setting` to a builder if a value was given.
fn with<B, V>(builder: B, value: Option<V>, setting: fn(B, V) -> B) -> B {
    value.into_iter().fold(builder, setting)
}

pub fn infer(regression: &Regression, sampling: &Sampling) -> Result<Inference> {
    if OTHERS.contains(&sampling.method.as_str()) {
        sampling.without_chains(|| by_other_method(regression, sampling))
    } else {
        by_chains(regression, sampling)
    }
}

fn by_other_method(regression: &Regression, sampling: &Sampling) -> Result<Inference> {
    let (method, seed) = (sampling.method.as_str(), sampling.seed);
    let mut target = regression.clone();
    sampling.threads.iter().for_each(|&threads| target.limit_threads(threads));
    let (target, count) = (&target, sampling.total_draws().unwrap_or(APPROXIMATE_DRAWS));
    let restarts = || sampling.settings().map(|search: Search| search.restarts);
    match method {
        "smc" => by_particles(target, sampling),
        "mle" | "map" if regression.design().has_groups() => Err(Error::Invalid(format!(
            "`{method}` has no peak to find with a group term: the density grows without bound as the groups' sd goes to zero; `laplace` is as quick, and allows for that"
        ))),
        "mle" | "map" => {
            let estimator =
                if method == "mle" { variational::mle(target) } else { variational::map(target) };
            point_estimate(
                with(estimator.seed(seed), restarts()?, Estimator::restarts),
                method,
                count,
            )
        }
        "laplace" => {
            let laplace = with(
                variational::laplace(target).seed(seed),
                restarts()?,
                variational::Laplace::restarts,
            );
            approximate(&laplace.run()?, ("Laplace's approximation", "ln_evidence"), count)
        }
        "pathfinder" => {
            let paths = with(
                variational::pathfinder(target).seed(seed),
                restarts()?,
                variational::Pathfinder::paths,
            );
            approximate(&paths.run()?, ("Pathfinder", "elbo"), count)
        }
        _ => {
            let AdviSettings { restarts, full_rank, tolerance, minibatches } =
                sampling.settings()?;
            let advi =
                with(variational::advi(target).seed(seed), restarts, variational::Advi::restarts);
            let advi = with(advi, tolerance, variational::Advi::tolerance);
            let advi = with(
                advi,
                full_rank,
                |advi, is| if is { advi.full_rank() } else { advi.mean_field() },
            );
            let fitted = if minibatches { advi.run_on_minibatches() } else { advi.run() };
            approximate(&fitted?, ("ADVI", "elbo"), count)
        }
    }
}

fn by_chains(regression: &Regression, sampling: &Sampling) -> Result<Inference> {
    let (fit, bias) = sampling.fit(regression)?;
    let mut details = Outcome::default();
    details.warn((bias > 0.0).then(|| {
        format!("`{}` is approximate: an estimate may be off by {bias} sd, which no check here can see.", sampling.method)
    }));
    let description = format!("{} × {} draws", fit.draws().chains(), fit.draws().draws_per_chain());
    Ok(Inference { description, fit, details })
}

fn by_particles(target: &Regression, sampling: &Sampling) -> Result<Inference> {
    let nuts: Nuts = sampling.settings()?;
    let run = |particles: usize| -> Result<Inference> {
        let smc = Smc::new(target, &nuts).seed(sampling.seed).particles(particles);
        let found =
            with(with(smc, sampling.threads, Smc::threads), sampling.warmup, Smc::warmup).run()?;
        let (particles, stages) =
            (found.draws.chains() * found.draws.draws_per_chain(), found.stages.len());
        let mut details = Outcome::default();
        details
            .paragraph(format!(
                "Log evidence {:.2} ± {:.2}",
                found.ln_evidence, found.ln_evidence_se
            ))
            .key("ln_evidence", found.ln_evidence)
            .key("ln_evidence_se", found.ln_evidence_se);
        let description = format!("SMC with {particles} particles in {stages} stages");
        Ok(Inference { description, fit: found.draws.into(), details })
    };
    if let Some(particles) = sampling.total_draws() {
        return run(particles);
    }
    PARTICLES[1..].iter().try_fold(run(PARTICLES[0])?, |so_far, &more| {
        if so_far.fit.verdict().needs_only_more_draws() { run(more) } else { Ok(so_far) }
    })
}

fn approximate(
    approximation: &Approximation<Regression>,
    (name, key): (&str, &str),
    count: usize,
) -> Result<Inference> {
    let (fit, value) = (Fit::from(approximation.resampled(count)?), approximation.ln_evidence());
    let label = if key == "elbo" { "Log evidence at least (ELBO)" } else { "Log evidence about" };
    let mut details = Outcome::default();
    details
        .paragraph(format!("{label} {value:.2}"))
        .key(key, value)
        .key("pareto_k", fit.verdict().pareto_k());
    Ok(Inference { description: format!("{name}, {count} resampled draws"), fit, details })
}

fn point_estimate(
    estimator: Estimator<Regression>,
    method: &str,
    count: usize,
) -> Result<Inference> {
    let estimate = estimator.run()?;
    let mut details = Outcome::default();
    details.paragraph(
        "`mean` is the estimate and `sd` its standard error; the quantiles are a normal's.",
    );
    if method == "mle" {
        let maximum = estimate.ln_maximum();
        details.paragraph(format!("Log likelihood {maximum:.3}")).key("ln_likelihood", maximum);
    }
    let description = if method == "mle" { "maximum likelihood" } else { "posterior mode" };
    Ok(Inference {
        description: description.into(),
        fit: Fit::of_estimate(&estimate, count)?,
        details,
    })
}
