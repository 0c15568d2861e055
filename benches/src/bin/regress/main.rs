//! Effective draws per CPU second: the whole process of `posterity regress`, from file to table,
//! beside the best peer's sampling alone.

mod data;
#[allow(dead_code, reason = "shared with the sampling suite")]
#[path = "../sampling/measure.rs"]
mod measure;
#[allow(dead_code, reason = "shared with the sampling suite")]
#[path = "../sampling/nutpie.rs"]
mod nutpie;
#[allow(dead_code, reason = "shared with the sampling suite")]
#[path = "../sampling/stan.rs"]
mod stan;

use std::process::{Command, ExitCode};

use cpu_time::ProcessTime;
use posterity_benches::{Case, Group, Posterior, Program, Result, Stan, Suite, median, peak_bytes};

use data::Family::{Bernoulli, Gaussian, NegativeBinomial, Poisson};
use data::{Family, Shape};
use measure::Race;
use nutpie::Adaptation;

/// When this is set the suite's binary is the `posterity` command, and then reports its CPU time.
const AS_COMMAND: &str = "POSTERITY_BENCH_AS_COMMAND";

/// From this many rows a peer's run can take a minute, so it gets one seed and only the best sampler.
const LARGE: usize = 20_000;

struct Run {
    seconds: f64,
    ess: f64,
    megabytes: f64,
}

fn run(shape: &Shape, csv: &str, options: &[&str]) -> Result<Run> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, csv)?;
    let mut command = Command::new(std::env::current_exe()?);
    command.env(AS_COMMAND, "1").arg("regress").args(shape.arguments()).arg(file.path());
    let output = command.args(["--threads", "1"]).args(options).output()?;
    let (table, messages) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    if !output.status.success() && !options.contains(&"--draws") {
        return Err(messages.into());
    }
    let ess = table
        .split("smallest ESS ")
        .nth(1)
        .and_then(|rest| rest.split(',').next())
        .ok_or(&*messages)?;
    let (seconds, megabytes) = serde_json::from_str(messages.lines().last().unwrap_or(""))?;
    Ok(Run { seconds, ess: ess.parse()?, megabytes })
}

fn race(shape: &Shape, stan: &Stan, program: &Program) -> Result<Case> {
    let mut data = shape.simulate();
    let seeds = if shape.rows < LARGE { 3 } else { 1 };
    let rate = |seed: u64| {
        run(shape, &data.csv, &["--seed", &seed.to_string()]).map(|run| run.ess / run.seconds)
    };
    let ours = median((1..=seeds).map(rate).collect::<Result<Vec<_>>>()?);

    let mut entrants = Vec::new();
    // With a hundred rows in each group, the non-centred form is far behind.
    let forms = if shape.levels[0] == 0 || shape.rows >= 100 * shape.levels[0] { 1 } else { 2 };
    for (centred, label) in [(1, ""), (0, " (non-centred)")].into_iter().take(forms) {
        data.stan["centred"] = centred.into();
        let posterior = Posterior::for_peers("regress", &data.stan);
        entrants.push((
            stan.stanli(program, &posterior)?.ok_or("stanli cannot run the program")?,
            posterior,
            label,
        ));
    }
    let mut race = Race::with_rate(entrants[0].0.columns.clone(), ours, seeds);
    for (stanli, posterior, label) in &entrants {
        let gradient = stan::faster(program.compiled(posterior)?, Some(stanli.gradient));
        for adaptation in Adaptation::ALL {
            race.enter(format!("nutpie {adaptation}{label}"), |seed, limit| {
                let sampler = || move |x: &[f64], slopes: &mut [f64]| gradient.call(x, slopes);
                let run = nutpie::sample(adaptation, gradient.dim, sampler, seed, limit)?;
                run.map(|run| run.report(&stanli.columns, |x| Ok(stanli.row(x)))).transpose()
            })?;
        }
    }
    // Without groups, a Gaussian likelihood collapses, and takes no longer for its rows.
    let is_quick = shape.rows < LARGE || (shape.family == Gaussian && shape.levels[0] == 0);
    for (stanli, posterior, label) in entrants.iter().filter(|_| is_quick) {
        let (name, metric) =
            if shape.levels[0] == 0 { ("dense", "dense_e") } else { ("diagonal", "diag_e") };
        race.enter(format!("stanli {name}{label}"), |seed, limit| {
            stan::stanli(stan, program, posterior, &stanli.columns, metric, seed, limit)
        })?;
    }
    Ok(race.finish())
}

fn suite() -> Result {
    let stan = Stan::install()?;
    let programs = stan.programs(&Posterior::for_peers("regress", &().into()))?;
    let mut suite = Suite::start();
    let plain = |family: Family, rows, columns| Shape {
        family,
        rows,
        columns,
        levels: [0, 0],
        slopes: false,
    };
    let grouped = |family, rows, levels, slopes| Shape { levels, slopes, ..plain(family, rows, 3) };
    let cases = [
        ("Gaussian, 100 × 3", plain(Gaussian, 100, 3)),
        ("Gaussian, 3,000 × 20", plain(Gaussian, 3000, 20)),
        ("Gaussian, 100,000 × 5", plain(Gaussian, 100_000, 5)),
        ("logistic, 100 × 3", plain(Bernoulli, 100, 3)),
        ("logistic, 3,000 × 10", plain(Bernoulli, 3000, 10)),
        ("logistic, 100,000 × 3", plain(Bernoulli, 100_000, 3)),
        ("Poisson, 100 × 3", plain(Poisson, 100, 3)),
        ("negative binomial, 1,000 × 5", plain(NegativeBinomial, 1000, 5)),
        ("Poisson, 30,000 × 5", plain(Poisson, 30_000, 5)),
        ("slopes, 200 rows in 20 groups", grouped(Gaussian, 200, [20, 0], true)),
        (
            "crossed logistic, 1,000 rows in 50 × 20 groups",
            grouped(Bernoulli, 1000, [50, 20], false),
        ),
        ("intercepts, 10,000 rows in 100 groups", grouped(Gaussian, 10_000, [100, 0], false)),
        ("intercepts, 100,000 rows in 500 groups", grouped(Gaussian, 100_000, [500, 0], false)),
    ];
    for (name, shape) in cases {
        suite.case(name, Group::Headline, || race(&shape, &stan, &programs[0]))?;
    }
    suite.case("crossed growth, 20,000 to 80,000 rows", Group::Reference, || {
        let [small, large] = [20_000, 80_000].map(|rows| {
            let shape = grouped(Gaussian, rows, [rows / 20, rows / 40], false);
            run(&shape, &shape.simulate().csv, &["--draws", "1000"])
        });
        let (small, large) = (small?, large?);
        let note = format!(
            "peak memory {:.0} and {:.0} MB; ESS {} and {}",
            small.megabytes, large.megabytes, small.ess, large.ess
        );
        Ok(Case::cost("s", large.seconds).peer("linear growth", 4.0 * small.seconds).note(note))
    })?;
    suite.finish()
}

fn main() -> Result<ExitCode> {
    if std::env::var_os(AS_COMMAND).is_none() {
        return suite().map(|()| ExitCode::SUCCESS);
    }
    let status = posterity_cli::main();
    let seconds = ProcessTime::now().as_duration().as_secs_f64();
    eprintln!("[{seconds}, {}]", peak_bytes().max(0.0) / 1e6);
    Ok(status)
}
