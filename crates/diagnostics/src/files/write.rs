use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ndarray::Axis;
use posterity_core::{Draws, Error, Origin, Result, Role};
use serde_json::json;

use super::{FORMAT, names, reports};

/// The file of the chain numbered `id`, from 1.
pub fn chain_path(folder: impl AsRef<Path>, id: usize) -> PathBuf {
    folder.as_ref().join(format!("chain-{id}.csv"))
}

/// Writes each chain to `folder` as `chain-ID.csv`, numbered from `first_id`, with the
/// `chain-ID_config.json` that cmdstanpy looks for. A file of that name is replaced, whole or not at
/// all.
pub fn write(draws: &Draws, folder: impl AsRef<Path>, first_id: usize) -> Result<()> {
    let folder = folder.as_ref();
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    for (chain, id) in (0..draws.chains()).zip(first_id..) {
        let path = chain_path(folder, id);
        let unfinished = path.with_extension("part");
        let written =
            File::create(&unfinished).and_then(|file| write_chain(draws, chain, id, file));
        written.and_then(|()| fs::rename(&unfinished, &path)).map_err(Error::io(&path))?;

        let sample = json!({
            "algorithm": algorithm(draws),
            "num_samples": draws.draws_per_chain(),
            "num_warmup": 0,
            "max_depth": max_depth(draws),
        });
        let config = json!({
            "model_name": "posterity",
            "stan_major_version": "2",
            "stan_minor_version": "39",
            "stan_patch_version": "0",
            "id": id,
            "method": { "value": "sample", "sample": sample },
            "output": { "file": format!("chain-{id}.csv") },
        });
        let path = folder.join(format!("chain-{id}_config.json"));
        fs::write(&path, format!("{config}\n")).map_err(Error::io(&path))?;
    }
    Ok(())
}

/// Stan's readers expect the columns of a sampler's reports under the one, and none under the other.
fn algorithm(draws: &Draws) -> &'static str {
    if draws.transitions().is_some() { "hmc" } else { "fixed_param" }
}

/// A limit on tree depth that only truncated orbits reach.
fn max_depth(draws: &Draws) -> u32 {
    let orbits = || draws.transitions().into_iter().flatten().filter_map(|step| step.orbit);
    let truncated = orbits().filter(|orbit| orbit.truncated).map(|orbit| orbit.depth).max();
    truncated
        .unwrap_or_else(|| orbits().map(|orbit| orbit.depth.saturating_add(1)).fold(10, u32::max))
}

/// Writes the chain at position `chain` of `draws`, from 0, under the number `id`. Every value reads
/// back to the same bits.
pub fn write_chain(draws: &Draws, chain: usize, id: usize, writer: impl Write) -> io::Result<()> {
    let (origin, extra) = match draws.origin() {
        _ if chain >= draws.chains() => {
            return Err(io::Error::other(format!("there is no chain {}", chain + 1)));
        }
        Origin::MarkovChain { .. } => ("markov-chain", None),
        Origin::Exact => ("exact", None),
        Origin::Approximation { ln_ratios, converged: true } => {
            ("approximation", Some((reports::LN_RATIO, ln_ratios)))
        }
        Origin::Approximation { ln_ratios, .. } => {
            ("unconverged-approximation", Some((reports::LN_RATIO, ln_ratios)))
        }
        Origin::Resampled { ln_ratios, converged } => {
            let name = if *converged { "resampled" } else { "unconverged-resampled" };
            (name, Some((reports::LN_RATIO, ln_ratios)))
        }
        Origin::Particles { ln_weights, .. } => {
            ("particles", Some((reports::LN_WEIGHT, ln_weights)))
        }
        _ => return Err(io::Error::other("the format has no place for draws of this origin")),
    };
    let (headings, transitions) = (names::encode(draws.columns()), draws.transitions());
    let roles: Vec<Role> = headings.iter().map(|&(at, _)| draws.columns()[at].role).collect();
    let roles: Vec<String> =
        roles.chunk_by(Role::eq).map(|run| format!("{}{}", run.len(), letter(run[0]))).collect();
    let (roles, length, algorithm, max_depth) =
        (roles.join("/"), draws.draws_per_chain(), algorithm(draws), max_depth(draws));

    let mut out = BufWriter::with_capacity(1 << 16, writer);
    writeln!(
        out,
        "# posterity_format = {FORMAT}\n# posterity_origin = {origin}\n# posterity_roles = {roles}"
    )?;
    if let Origin::Particles { divergences, .. } = draws.origin() {
        writeln!(out, "# posterity_divergences = {divergences}")?;
    }
    writeln!(
        out,
        "# Stan's readers need what follows. Its version, algorithm, metric and times are placeholders."
    )?;
    writeln!(out, "# stan_version_major = 2\n# stan_version_minor = 39\n# stan_version_patch = 0")?;
    writeln!(
        out,
        "# model = posterity\n# method = sample\n# num_samples = {length}\n# num_warmup = 0"
    )?;
    writeln!(out, "# save_warmup = 0\n# thin = 1\n# algorithm = {algorithm}\n# engine = nuts")?;
    writeln!(out, "# max_depth = {max_depth}\n# metric = unit_e\n# id = {id}")?;
    let reported =
        &reports::HEADINGS[..if transitions.is_some() { reports::HEADINGS.len() } else { 1 }];
    let header = reported
        .iter()
        .copied()
        .chain(extra.map(|extra| extra.0))
        .chain(headings.iter().map(|(_, name)| name.as_str()));
    writeln!(out, "{}", header.collect::<Vec<_>>().join(","))?;
    if let Some(transitions) = transitions {
        let step_size = transitions
            .row(chain)
            .last()
            .and_then(|step| step.orbit)
            .map_or(0.0, |orbit| orbit.step_size);
        writeln!(
            out,
            "# Adaptation terminated\n# Step size = {step_size}\n# No free parameters for unit metric"
        )?;
    }
    let mut digits = ryu::Buffer::new();
    for (draw, row) in draws.values().index_axis(Axis(0), chain).outer_iter().enumerate() {
        let report =
            transitions.map_or([f64::NAN; 9], |all| reports::to_cells(&all[[chain, draw]]));
        let report =
            report.into_iter().take(reported.len()).chain(extra.map(|(_, all)| all[[chain, draw]]));
        for (index, value) in report.chain(headings.iter().map(|&(at, _)| row[at])).enumerate() {
            let text = digits.format(value);
            out.write_all(if index == 0 { b"" } else { b"," })?;
            out.write_all(text.trim_suffix(".0").as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    writeln!(
        out,
        "# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)"
    )?;
    writeln!(out, "#                0 seconds (Total)\n# ")?;
    out.flush()
}

pub(super) fn letter(role: Role) -> char {
    match role {
        Role::Parameter => 'p',
        Role::Derived => 'd',
        Role::LnLikelihood => 'l',
    }
}
