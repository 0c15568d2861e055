//! Fits the twelve posteriors with default settings, and compares every mean and standard deviation
//! with the reference.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use posterity_benches::{Posterior, Reference, Result};
use serde_json::json;

/// There are 2,102 comparisons. With normal errors, a correct sampler exceeds this in any of them
/// in 0.9% of runs.
const LIMIT: f64 = 4.6;
/// Large enough that the reference's error is most of the whole.
const TARGET_ESS: f64 = 10_000.0;

#[derive(Parser)]
struct Options {
    /// A checkout of posteriordb
    folder: PathBuf,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Fit only the posteriors whose name contains this
    #[arg(long, default_value = "")]
    only: String,
}

/// What was found, and whether it passes.
fn check(posterior: &Posterior, seed: u64) -> Result<(String, bool)> {
    let fit =
        posterity::fit(&posterior.model()?).seed(seed).target_ess(TARGET_ESS).run_unchecked()?;
    if !fit.verdict().is_trusted() {
        return Ok((fit.verdict().reasons().join(" "), false));
    }
    let mut errors = Vec::new();
    for Reference { variable, mean, sd, mcse_mean, mcse_sd } in posterior.reference()? {
        let ours = fit.summary().get(&variable)?;
        for (moment, difference, ours, theirs) in [
            ("mean", ours.mean - mean, ours.mcse_mean, mcse_mean),
            ("sd", ours.sd - sd, ours.mcse_sd, mcse_sd),
        ] {
            errors.push((
                difference.abs() / ours.unwrap_or(f64::NAN).hypot(theirs),
                format!("{moment} of {variable}"),
            ));
        }
    }
    let (worst, what) =
        errors.iter().max_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no reference moments")?;
    let typical =
        (errors.iter().map(|error| error.0.powi(2)).sum::<f64>() / errors.len() as f64).sqrt();
    let detail = format!(
        "{} moments are {typical:.2} standard errors off (rms); at worst {worst:.2}, the {what}",
        errors.len()
    );
    Ok((detail, *worst <= LIMIT))
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let (mut checks, mut all_passed) = (Vec::new(), true);
    let posteriors = Posterior::from_posteriordb(&options.folder)?;
    for posterior in posteriors.iter().filter(|posterior| posterior.name.contains(&options.only)) {
        let (detail, passed) = check(posterior, options.seed)?;
        if !options.json {
            println!("{:4}  {:18} {detail}", if passed { "ok" } else { "FAIL" }, posterior.name);
        }
        checks.push(json!({ "subject": "nuts", "check": posterior.name, "passed": passed, "detail": detail }));
        all_passed &= passed;
    }
    if options.json {
        println!("{}", json!({ "checks": checks }));
    } else {
        println!("The limit is {LIMIT} standard errors, for a false alarm in under 1% of runs.");
    }
    Ok(if all_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
