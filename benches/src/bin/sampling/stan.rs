//! Stan's own sampler, in stanli and in CmdStan.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use posterity::diagnostics::files;
use posterity_benches::{Foreign, Posterior, Program, Result, Stan, seconds_per_call};
use serde_json::json;

use crate::measure::{CHAINS, Sampled};

/// The faster of two gradients of one program.
pub fn faster(compiled: Foreign, stanli: Option<Foreign>) -> Foreign {
    let (x, mut slopes) = (vec![0.1; compiled.dim], vec![0.0; compiled.dim]);
    let mut cost = |gradient: &Foreign| seconds_per_call(|| gradient.call(&x, &mut slopes));
    stanli.filter(|stanli| cost(stanli) < cost(&compiled)).unwrap_or(compiled)
}

pub fn stanli(
    stan: &Stan,
    program: &Program,
    posterior: &Posterior,
    names: &[String],
    metric: &str,
    seed: u64,
    limit: f64,
) -> Result<Option<Sampled>> {
    let output = tempfile::NamedTempFile::new()?;
    let request = json!({
        "source": program.source, "data": posterior.data.json, "columns": names,
        "metric": metric, "seed": seed, "limit": limit, "output": output.path(),
    });
    let Some(seconds) = stan.python.call("stanli_peer.py", &request)? else { return Ok(None) };
    let values =
        fs::read(output)?.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
    Sampled::from_values(names, values, seconds).map(Some)
}

/// The time is what CmdStan itself reports for warm-up and sampling.
pub fn cmdstan(
    program: &Program,
    posterior: &Posterior,
    metric: &str,
    seed: u64,
    limit: f64,
) -> Result<Option<Sampled>> {
    /// Allows for starting the process and reading the data, which are not counted.
    const GRACE: f64 = 0.2;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("data.json"), &posterior.data.json)?;
    let arguments = format!(
        "sample num_chains={CHAINS} algorithm=hmc metric={metric} data file=data.json random seed={seed} output file=chain.csv refresh=0"
    );
    let mut command = Command::new(&program.executable);
    let mut child = command
        .args(arguments.split(' '))
        .current_dir(&folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed().as_secs_f64() > limit + GRACE {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let paths: Vec<_> =
        (1..=CHAINS).map(|chain| folder.path().join(format!("chain_{chain}.csv"))).collect();
    let mut seconds = 0.0;
    for path in &paths {
        let text = fs::read_to_string(path)?;
        let total = text.lines().find_map(|line| line.strip_suffix("seconds (Total)"));
        seconds +=
            total.ok_or("CmdStan did not finish")?.trim_matches(['#', ' ']).parse::<f64>()?;
    }
    Ok(Some(Sampled { draws: files::read(&paths)?.draws, seconds }))
}
