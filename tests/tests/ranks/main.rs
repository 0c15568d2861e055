//! Two MPI ranks against one process. Each test starts this binary again under `mpirun`, and the
//! copies run that test's job.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use posterity::conjugate::LinearData;
use posterity::core::{ChainRng, Gradient, LogDensity, Split};
use posterity::mpi::Ranks;
use posterity::prelude::*;
use posterity::runner::Checkpoint;
use posterity::{Error, Result};
use rand::RngExt;

const ROWS: usize = 2001;
const ARGUMENT: &str = "POSTERITY_TEST_JOB";

/// Runs `job` on two ranks with `argument`; or, as one of those ranks, runs it and exits.
fn on_two_ranks(argument: &str, job: impl FnOnce(&Ranks, &str) -> Result<()>) -> Output {
    if let Ok(argument) = std::env::var(ARGUMENT) {
        if let Err(error) = posterity::mpi::run(|ranks| job(ranks, &argument)) {
            // Both ranks have MPI behind them, so neither is killed for the other's exit.
            // It is one write, so that their lines do not mix.
            let line = format!("ended: {error}\n");
            eprint!("{line}");
        }
        std::process::exit(0);
    }
    let mut command = Command::new("mpirun");
    command.args("-launcher fork -localhost 127.0.0.1 -hosts 127.0.0.1 -n 2".split(' '));
    command.arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command.envs([(ARGUMENT, argument), ("UCX_TLS", "self,sm"), ("MPIEXEC_TIMEOUT", "240")]);
    command.output().unwrap()
}

#[track_caller]
fn assert_ended_with(output: &Output, reason: Option<&str>) {
    let text = String::from_utf8_lossy(&output.stderr);
    let ended: Vec<&str> = text.lines().filter(|line| line.contains("ended: ")).collect();
    let is_right = reason.map_or(ended.is_empty(), |reason| {
        ended.len() == 2 && ended.iter().all(|line| line.contains(reason))
    });
    assert!(output.status.success() && is_right, "{}: {text}", output.status);
}

fn data() -> (Vec<f64>, Vec<f64>) {
    let mut rng = ChainRng::new(5, 0);
    (0..ROWS)
        .map(|row| row as f64 / 1000.0)
        .map(|x| (x, 1.0 + 2.0 * x + rng.random::<f64>()))
        .unzip()
}

fn model(rows: std::ops::Range<usize>, prior_sd: f64) -> Result<Model> {
    let (x, y) = data();
    Model::build(|m| {
        let (line, sd) =
            (m.params("line", 2, normal(0.0, prior_sd)), m.param("sd", exponential(1.0)));
        m.observe("y", &y[rows.clone()], student_t(5.0, line.at(0) + line.at(1) * &x[rows], sd));
    })
}

#[test]
fn two_ranks_give_the_density_gradient_and_posterior_of_one_process() {
    let output = on_two_ranks("", |ranks, _| {
        ranks.lead(model(ranks.share(ROWS), 0.1)?, |sharded| {
            let (mut sharded, mut whole) = (sharded.clone(), model(0..ROWS, 0.1)?);
            let mut rng = ChainRng::new(1, 0);
            for _ in 0..20 {
                let x: Vec<f64> = (0..3).map(|_| rng.random_range(-2.0..2.0)).collect();
                fn all(target: &mut (impl Gradient + Split), x: &[f64]) -> Result<[f64; 6]> {
                    let mut all =
                        [0.0, 0.0, 0.0, 0.0, target.ln_density(x)?, target.ln_likelihood(x)?];
                    all[3] = target.ln_density_and_gradient(x, &mut all[..3])?;
                    Ok(all)
                }
                for (found, exact) in all(&mut sharded, &x)?.into_iter().zip(all(&mut whole, &x)?) {
                    assert!((found / exact - 1.0).abs() < 1e-12, "{found}, not {exact}");
                }
            }
            assert_eq!(sharded.dim(), 3);
            let fits =
                [posterity::fit(&sharded).threads(2).run()?, posterity::fit(&whole).seed(2).run()?];
            for (a, b) in fits[0].summary().rows().iter().zip(fits[1].summary().rows()) {
                assert!(
                    (a.mean - b.mean).abs()
                        < 4.0 * a.mcse_mean.unwrap().hypot(b.mcse_mean.unwrap())
                );
                assert!((a.sd / b.sd - 1.0).abs() < 0.1);
            }
            Ok(())
        })?;

        let (x, y) = data();
        let statistics = |mut rows: std::ops::Range<usize>| {
            let mut statistics = LinearData::with_intercept(["x"]);
            rows.try_for_each(|row| statistics.add(&[x[row]], y[row])).map(|()| statistics)
        };
        let merged = ranks.merge(&statistics(ranks.share(ROWS))?, LinearData::merge)?;
        for (found, exact) in
            merged.reference()?.mean().iter().zip(statistics(0..ROWS)?.reference()?.mean())
        {
            assert!((found / exact - 1.0).abs() < 1e-12, "{found}, not {exact}");
        }
        Ok(())
    });
    assert_ended_with(&output, None);
}

/// A model that fails once its gradients are used up.
#[derive(Clone)]
struct Failing(Model, usize);

impl LogDensity for Failing {
    fn dim(&self) -> usize {
        self.0.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.0.ln_density(x)
    }
}

impl Gradient for Failing {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.1 = self.1.checked_sub(1).ok_or_else(|| Error::Numerical("worn out".into()))?;
        self.0.ln_density_and_gradient(x, gradient)
    }

    fn objective_and_gradient(
        &mut self,
        _: posterity::core::Objective,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        self.ln_density_and_gradient(x, gradient)
    }
}

impl Split for Failing {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        self.0.ln_prior(x)
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        self.0.ln_likelihood(x)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        self.0.draw_prior(rng, x)
    }
}

#[test]
fn a_fault_on_one_rank_ends_both_with_its_message() {
    for (fault, reason) in [
        ("load", "no such shard"),
        ("panic", "out of luck"),
        ("leave", "rank 1 finished"),
        ("prior", "the prior differs"),
        ("gradient 0", "worn out"),
        ("gradient 1", "worn out"),
    ] {
        let output = on_two_ranks(fault, |ranks, fault| {
            let (mut prior_sd, mut gradients) = (1.0, usize::MAX);
            match (fault, ranks.rank()) {
                ("load", 1) => return Err(Error::Invalid("no such shard".into())),
                ("panic", 0) => panic!("out of luck"),
                ("leave", 1) => return Ok(()),
                ("prior", 1) => prior_sd = 2.0,
                ("gradient 0", 0) | ("gradient 1", 1) => gradients = 100,
                _ => {}
            }
            let shard = Failing(model(ranks.share(ROWS), prior_sd)?, gradients);
            ranks.lead(shard, |target| posterity::fit(target).run()).map(drop)
        });
        assert_ended_with(&output, Some(reason));
    }
}

#[test]
fn a_checkpoint_resumes_after_a_rank_is_killed() {
    let job = |ranks: &Ranks, argument: &str| {
        let (folder, is_doomed) =
            argument.strip_suffix('!').map_or((argument, false), |folder| (folder, true));
        let other = ranks.merge(&std::process::id(), |id, next| {
            *id = *next;
            Ok(())
        })?;
        let checkpoint = Checkpoint::new(folder).every(Duration::from_millis(1));
        let fit = ranks.lead(model(ranks.share(ROWS), 1.0)?, |target| {
            let fit = posterity::fit(target)
                .chains(1)
                .draws(600)
                .with_run(|run| run.checkpoint(checkpoint));
            let fit = fit.on_progress(|progress| {
                if is_doomed && progress.done == progress.total - 100 {
                    Command::new("sh")
                        .args(["-c", &format!("kill -KILL {other}")])
                        .status()
                        .unwrap();
                }
            });
            fit.run_unchecked()
        });
        fit.map(drop)
    };
    let draws = |folder: &Path| Checkpoint::new(folder).draws().unwrap().remove(&1).unwrap();
    let [whole, broken] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [whole, broken] = [whole.path(), broken.path()];
    assert_ended_with(&on_two_ranks(whole.to_str().unwrap(), job), None);
    assert!(!on_two_ranks(&format!("{}!", broken.display()), job).status.success());
    assert!((1..600).contains(&draws(broken).draws_per_chain()));
    assert_ended_with(&on_two_ranks(broken.to_str().unwrap(), job), None);
    assert_eq!(draws(broken), draws(whole));
}
