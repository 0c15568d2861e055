//! ADVI and Pathfinder beside CmdStan's: the time from data to a file of 1,000 draws, and the error
//! of those draws against the reference moments.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use posterity::core::{Column, LogDensity, Origin, Role};
use posterity::diagnostics::{Summary, files, thin};
use posterity::ndarray::Array3;
use posterity::variational::{advi, laplace, pathfinder};
use posterity::{Draws, Fit};
use posterity_benches::{
    Case, CmdStan, Group, Posterior, Reference, Result, Suite, bracketed, median,
};

const SEEDS: [u64; 3] = [1, 2, 3];
const DRAWS: usize = 1000;
/// Makes CmdStan read its data and write only a header.
const IDLE: &str = "sample num_warmup=0 num_samples=0 algorithm=fixed_param";

type Output = csv::Reader<File>;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    MeanField,
    Pathfinder,
    FullRank,
    Laplace,
}

struct Run {
    seconds: f64,
    /// Infinite for a fit that failed.
    error: f64,
    is_trusted: bool,
}

/// The stored moments, or for simulated data those of NUTS's parameters.
fn reference(posterior: &Posterior) -> Result<Vec<Reference>> {
    if posterior.group == Group::Headline {
        return posterior.reference();
    }
    let fit = posterity::fit(&posterior.model()?).draws(1000).run_unchecked()?;
    let parameters = fit.summary().rows().iter().filter(|row| row.role == Role::Parameter);
    Ok(parameters
        .map(|row| Reference {
            variable: row.name.clone(),
            mean: row.mean,
            sd: row.sd,
            mcse_mean: f64::NAN,
            mcse_sd: f64::NAN,
        })
        .collect())
}

/// The root mean square over the variables of the errors of mean and sd, in reference sds.
fn error(reference: &[Reference], draws: &Draws) -> Result<f64> {
    let summary = Summary::of(draws);
    let mut squares = 0.0;
    for known in reference {
        let row = summary.get(&known.variable)?;
        squares += ((row.mean - known.mean).hypot(row.sd - known.sd) / known.sd).powi(2);
    }
    let error = (squares / reference.len() as f64).sqrt();
    Ok(if error.is_nan() { f64::INFINITY } else { error })
}

fn ours(
    posterior: &Posterior,
    reference: &[Reference],
    method: Method,
    seed: u64,
    folder: &Path,
) -> Result<Run> {
    let start = Instant::now();
    let mut model = posterior.model()?;
    model.limit_threads(1);
    // Like CmdStan's, Pathfinder's draws are chosen from four times as many.
    let (fitted, pool) = match method {
        Method::MeanField => (advi(&model).seed(seed).mean_field().run(), 1),
        Method::FullRank => (advi(&model).seed(seed).full_rank().run(), 1),
        Method::Pathfinder => (pathfinder(&model).seed(seed).run(), 4),
        Method::Laplace => (laplace(&model).seed(seed).run(), 1),
    };
    let Ok(all) = fitted.and_then(|fitted| fitted.resampled(pool * DRAWS)) else {
        return Ok(Run {
            seconds: start.elapsed().as_secs_f64(),
            error: f64::INFINITY,
            is_trusted: false,
        });
    };
    let draws = thin(&all, 0, pool)?;
    files::write_chain(&draws, 0, 1, File::create(folder.join("ours.csv"))?)?;
    let seconds = start.elapsed().as_secs_f64();
    Ok(Run {
        seconds,
        error: error(reference, &draws)?,
        is_trusted: Fit::from(all).verdict().is_trusted(),
    })
}

/// Runs CmdStan in `folder`. Gives the seconds, and its file if it succeeded.
fn run(program: &Path, method: &str, seed: u64, folder: &Path) -> Result<(f64, Option<Output>)> {
    let arguments =
        format!("{method} data file=data.json random seed={seed} output file=theirs.csv refresh=0");
    let (mut command, start) = (Command::new(program), Instant::now());
    command.args(arguments.split(' ')).current_dir(folder);
    let succeeded = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success();
    let seconds = start.elapsed().as_secs_f64();
    let mut reader = csv::ReaderBuilder::new();
    reader.comment(Some(b'#')).trim(csv::Trim::All);
    Ok((seconds, succeeded.then(|| reader.from_path(folder.join("theirs.csv"))).transpose()?))
}

/// CmdStan's draws, which `files::read` refuses since they are no Markov chain.
fn read(mut reader: Output) -> Result<Draws> {
    let columns: Vec<Column> =
        reader.headers()?.iter().map(bracketed).map(Column::parameter).collect();
    let rows = reader.deserialize().collect::<csv::Result<Vec<Vec<f64>>>>()?;
    let values = Array3::from_shape_vec((1, rows.len(), columns.len()), rows.concat())?;
    Ok(Draws::new(columns, values, Origin::Exact)?)
}

/// Starting the process and reading the data are not counted.
fn cmdstan(
    reference: &[Reference],
    program: &Path,
    method: &str,
    seed: u64,
    folder: &Path,
) -> Result<Run> {
    let (idle, _) = run(program, IDLE, seed, folder)?;
    let (seconds, output) = run(program, method, seed, folder)?;
    let error = output.map_or(Ok(f64::INFINITY), |output| error(reference, &read(output)?))?;
    Ok(Run { seconds: seconds - idle, error, is_trusted: false })
}

/// The median milliseconds and error.
fn typical(runs: &[Run]) -> (f64, f64) {
    (1e3 * median(runs.iter().map(|run| run.seconds)), median(runs.iter().map(|run| run.error)))
}

fn compare(posterior: &Posterior, programs: &[PathBuf], method: Method) -> Result<(bool, Case)> {
    let (folder, mut reference) = (tempfile::tempdir()?, reference(posterior)?);
    fs::write(folder.path().join("data.json"), &posterior.data.json)?;
    // Both sides are judged on the variables that every form of the program reports.
    for program in programs {
        let mut output = run(program, IDLE, 1, folder.path())?.1.ok_or("CmdStan did not start")?;
        let names: Vec<String> = output.headers()?.iter().map(bracketed).collect();
        reference.retain(|known| names.contains(&known.variable));
    }
    let runs = SEEDS
        .map(|seed| ours(posterior, &reference, method, seed, folder.path()))
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let (milliseconds, error) = typical(&runs);
    let flagged = runs.iter().filter(|run| !run.is_trusted).count();
    let (case, note) = (
        Case::cost("ms", milliseconds),
        format!("our error {error:.2}, flagged in {flagged} of {}", runs.len()),
    );
    // Where the defaults fail, the next settings are tried.
    let settings: &[&str] = match method {
        Method::MeanField => &["variational", "variational eta=0.1 adapt engaged=0"],
        Method::Pathfinder => &["pathfinder"],
        Method::FullRank | Method::Laplace => return Ok((false, case.note(note))),
    };
    let mut best = (f64::NAN, f64::INFINITY);
    for arguments in settings {
        // Of several ways to write the program, the peer gets the most accurate.
        for program in programs {
            let runs =
                SEEDS.map(|seed| cmdstan(&reference, program, arguments, seed, folder.path()));
            let theirs = typical(&runs.into_iter().collect::<Result<Vec<_>>>()?);
            best = if theirs.1 < best.1 { theirs } else { best };
        }
        if best.1.is_finite() {
            break;
        }
    }
    Ok(match best {
        (milliseconds, error) if error.is_finite() => {
            (true, case.peer("CmdStan", milliseconds).note(format!("its error {error:.2}; {note}")))
        }
        _ => (false, case.note(format!("CmdStan failed; {note}"))),
    })
}

fn main() -> Result {
    let (stan, mut posteriors) = (CmdStan::install()?, Vec::new());
    for posterior in Posterior::all()? {
        let sources = posterior.stan_sources()?;
        let programs = sources
            .iter()
            .map(|(name, source)| stan.compile(name, source))
            .collect::<Result<Vec<_>>>()?;
        posteriors.push((posterior, programs));
    }
    let mut suite = Suite::start();
    for (name, method) in [
        ("advi", Method::MeanField),
        ("pathfinder", Method::Pathfinder),
        ("full-rank", Method::FullRank),
        ("laplace", Method::Laplace),
    ] {
        for (posterior, programs) in &posteriors {
            if method == Method::FullRank && posterior.model()?.dim() > 200 {
                continue;
            }
            suite.case_in_any_group(&format!("{name} {}", posterior.name), || {
                let (has_peer, case) = compare(posterior, programs, method)?;
                Ok((if has_peer { posterior.group } else { Group::Reference }, case))
            })?;
        }
    }
    suite.finish()
}
