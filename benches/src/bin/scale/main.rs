//! Threads, ranks, minibatches and streaming, each beside the plain way of doing the same. Times
//! are by the wall clock. Peak memory is read from `/proc`, in a process of its own.

mod data;

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use posterity::core::Gradient;
use posterity::mcmc::Sghmc;
use posterity::regression::{Exact, ReadOptions};
use posterity::variational::advi;
use posterity::{Fit, FitBuilder};
use posterity_benches::{Case, Group, Result, Suite, median, peak_bytes};

use data::{COLUMNS, logistic};

const MILLION: usize = 1_000_000;
const ADVI_DRAWS: usize = 400;
/// The variable that tells a copy of this program what to do.
const JOB: &str = "POSTERITY_SCALE_JOB";

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (black_box(work()), start.elapsed().as_secs_f64())
}

fn milliseconds<T>(mut work: impl FnMut() -> T) -> f64 {
    1e3 * median((0..101).map(|_| timed(&mut work).1))
}

fn gradient_milliseconds(mut target: impl Gradient, threads: usize) -> f64 {
    target.limit_threads(threads);
    let mut gradient = [0.0; COLUMNS];
    milliseconds(|| target.ln_density_and_gradient(&[0.1; COLUMNS], &mut gradient))
}

fn main() -> Result {
    if let Ok(job) = std::env::var(JOB) {
        return do_job(&job);
    }
    let mut suite = Suite::start();
    for (rows, group) in [(MILLION, Group::Headline), (100_000, Group::Untuned)] {
        suite.case(&format!("gradient of {rows} rows on two threads"), group, || {
            let model = logistic(0..rows)?;
            let [one, two] = [1, 2].map(|threads| gradient_milliseconds(model.clone(), threads));
            Ok(Case::cost("ms", two).peer("one thread", one))
        })?;
    }
    #[cfg(feature = "mpi")]
    suite.case("gradient of 1000000 rows on two ranks", Group::Headline, || {
        let on = |ranks| {
            let mut command = Command::new("mpirun");
            command.args("-launcher fork -localhost 127.0.0.1 -hosts 127.0.0.1 -n".split(' '));
            run_job(
                command.arg(ranks).arg(std::env::current_exe()?).env("UCX_TLS", "self,sm"),
                "ranks ",
            )
        };
        Ok(Case::cost("ms", on("2")?[0]).peer("one rank", on("1")?[0]))
    })?;
    suite.case("reading as many bytes on two threads", Group::Reference, || {
        let words: Vec<u64> = (0..(MILLION * COLUMNS) as u64).collect();
        let [one, two] = [1, 2].map(|threads| {
            milliseconds(|| {
                std::thread::scope(|scope| {
                    for part in words.chunks(words.len() / threads) {
                        scope.spawn(|| black_box(part.iter().fold(0, |all, word| all ^ word)));
                    }
                })
            })
        });
        Ok(Case::cost("ms", two).peer("one thread", one))
    })?;
    minibatches(&mut suite)?;

    let alone = |job: String| run_job(&mut Command::new(std::env::current_exe()?), &job);
    for rows in [MILLION / 10, MILLION, 10 * MILLION] {
        suite.case(&format!("streaming {rows} rows"), Group::Reference, || {
            let file = data::file(rows)?;
            let [seconds, megabytes] = alone(format!("stream {}", file.path().display()))?;
            Ok(Case::cost("s", seconds).note(format!("peak {megabytes:.0} MB")))
        })?;
    }
    for rows in [MILLION / 10, MILLION] {
        suite.case(
            &format!("simulating, building and fitting {rows} rows"),
            Group::Reference,
            || {
                let [seconds, megabytes] = alone(format!("fit {rows}"))?;
                Ok(Case::cost("s", seconds).note(format!("by sghmc; peak {megabytes:.0} MB")))
            },
        )?;
    }
    suite.finish()
}

fn minibatches(suite: &mut Suite) -> Result {
    let mut reference: Option<(Fit, f64)> = None;
    type Method = fn(&posterity::model::Model) -> posterity::Result<Fit>;
    let methods: [(&str, Method); 2] = [
        ("sghmc", |model| FitBuilder::new(model, &Sghmc::default()).run()),
        // Each draw's ratio takes a pass over the data, and most of this time.
        ("advi", |model| Ok(advi(model).run_on_minibatches()?.draws(ADVI_DRAWS)?.into())),
    ];
    for (name, method) in methods {
        suite.case(&format!("minibatches of 1000000 rows by {name}"), Group::Headline, || {
            // Each method pays for its own compilation.
            let fresh = |method: Method| -> Result<(Fit, f64)> {
                let model = logistic(0..MILLION)?;
                let (fit, seconds) = timed(|| method(&model));
                Ok((fit?, seconds))
            };
            if reference.is_none() {
                reference = Some(fresh(|model| posterity::fit(model).run())?);
            }
            let ((nuts, nuts_seconds), (fit, seconds)) =
                (reference.as_ref().ok_or("just set")?, fresh(method)?);
            let (mut mean_error, mut sd_error) = (0f64, 0f64);
            for (found, exact) in fit.summary().rows().iter().zip(nuts.summary().rows()) {
                mean_error = mean_error.max((found.mean - exact.mean).abs() / exact.sd);
                sd_error = sd_error.max(100.0 * (found.sd / exact.sd - 1.0).abs());
            }
            let note = format!("means within {mean_error:.3} sd, sds within {sd_error:.1}%");
            Ok(Case::cost("s", seconds).peer("NUTS", *nuts_seconds).note(note))
        })?;
    }
    Ok(())
}

/// The time and the peak megabytes that `command`, a copy of this program, reports for `job`.
fn run_job(command: &mut Command, job: &str) -> Result<[f64; 2]> {
    let output = command.env(JOB, job).output()?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| String::from_utf8_lossy_owned(output.stderr).into())
}

fn do_job(job: &str) -> Result {
    let (outcome, seconds) = timed(|| -> Result<Option<f64>> {
        match job.split_once(' ') {
            Some(("stream", path)) => {
                Exact::read("y ~ .", std::fs::File::open(path)?, &ReadOptions::default())?;
            }
            Some(("fit", rows)) => {
                FitBuilder::new(&logistic(0..rows.parse()?)?, &Sghmc::default()).run()?;
            }
            #[cfg(feature = "mpi")]
            Some(("ranks", _)) => {
                let time = posterity::mpi::run(|ranks| {
                    let shard = logistic(ranks.share(MILLION))?;
                    ranks.lead(shard, |target| Ok(gradient_milliseconds(target.clone(), 1)))
                })?;
                // Only the first rank reports.
                return Ok(Some(time.unwrap_or_else(|| std::process::exit(0))));
            }
            _ => return Err(format!("unknown job `{job}`").into()),
        }
        Ok(None)
    });
    println!("{:?}", [outcome?.unwrap_or(seconds), peak_bytes() / 1e6]);
    Ok(())
}
