//! From parsed files to [`Draws`].

use std::collections::HashMap;

use ndarray::{Array2, Array3, s};
use posterity_core::{Column, Draws, Error, Origin, Result, Role};

use super::parse::{File, is_chain};
use super::write::letter;
use super::{Loaded, names, reports};

/// One chain: some rows of a file.
struct Chain<'a> {
    file: &'a File,
    rows: Vec<usize>,
    /// Where this file has each column of the first.
    places: Vec<usize>,
}

impl Chain<'_> {
    fn value(&self, draw: usize, column: usize) -> f64 {
        self.file.row(self.rows[draw])[self.places[column]]
    }

    fn end(&self) -> String {
        let line = self.file.lines[self.rows[self.rows.len() - 1]];
        format!("{}, line {line}", self.file.name)
    }
}

pub(super) fn assemble(files: Vec<File>) -> Result<Loaded> {
    let first =
        files.first().ok_or_else(|| Error::Invalid("there is no file of draws to read".into()))?;
    let mut warnings: Vec<String> = files.iter().flat_map(|file| file.warnings.clone()).collect();
    let mut chains = Vec::new();
    for file in &files {
        let places = align(file, first)?;
        chains.extend(split(file)?.into_iter().map(|rows| Chain {
            file,
            rows,
            places: places.clone(),
        }));
    }
    let shortest = chains.iter().min_by_key(|chain| chain.rows.len()).expect("a file has rows");
    let (length, total) =
        (shortest.rows.len(), chains.iter().map(|chain| chain.rows.len()).sum::<usize>());
    if total > length * chains.len() {
        let dropped = total - length * chains.len();
        warnings.push(format!(
            "The chains differ in length: the shortest ends after {length} draws ({}), so the last {dropped} draws of the others were dropped.",
            shortest.end()
        ));
    }

    let variables = variables(first);
    let mut values = Vec::with_capacity(chains.len() * length * variables.len());
    for chain in &chains {
        (0..length).for_each(|draw| {
            values.extend(variables.iter().map(|&column| chain.value(draw, column)))
        });
    }
    let values = Array3::from_shape_vec((chains.len(), length, variables.len()), values)
        .expect("filled in order");
    refuse_copies(&chains, &values)?;
    let columns = columns(first, &variables, &values)?;
    Ok(Loaded { draws: Draws::new(columns, values, origin(&chains, length)?)?, warnings })
}

/// Where `file` has each column of `first`, in any order.
fn align(file: &File, first: &File) -> Result<Vec<usize>> {
    let mut places = HashMap::new();
    for (place, heading) in file.header.iter().enumerate() {
        if places.insert(heading, place).is_some() && !heading.is_empty() {
            return Err(
                file.fault(file.header_line, &format!("the column `{heading}` appears twice"))
            );
        }
    }
    let differs = |what: String| {
        file.fault(
            file.header_line,
            &format!("the columns differ from those of {}: {what}", first.name),
        )
    };
    let found = first.header.iter().map(|heading| {
        places.get(heading).copied().ok_or_else(|| differs(format!("`{heading}` is missing")))
    });
    let found: Vec<usize> = found.collect::<Result<_>>()?;
    first.header.iter().for_each(|heading| _ = places.remove(heading));
    if let Some(extra) = places.keys().min() {
        return Err(differs(format!("`{extra}` is new")));
    }
    Ok(found)
}

fn chain_column(file: &File) -> Option<usize> {
    let is_written_by_sampler = file.setting("method").is_some();
    file.header.iter().position(|heading| is_chain(heading) && !is_written_by_sampler)
}

/// The columns that number the draws.
fn counters(file: &File) -> Vec<usize> {
    const NAMES: [&str; 7] =
        ["draw", ".draw", "draw__", "iter", "iter__", "iteration", ".iteration"];
    let counts = |&column: &usize| {
        file.setting("method").is_none()
            && NAMES.iter().any(|name| name.eq_ignore_ascii_case(&file.header[column]))
            && (0..file.lines.len()).all(|row| file.row(row)[column].fract() == 0.0)
    };
    (0..file.header.len()).filter(counts).collect()
}

/// The rows of each chain of `file`, in the order in which they were drawn.
fn split(file: &File) -> Result<Vec<Vec<usize>>> {
    let (chain, counter) = (chain_column(file), counters(file).first().copied());
    let key =
        |row: usize, column: Option<usize>| column.map_or(0.0, |column| file.row(row)[column]);
    let mut rows: Vec<usize> = (0..file.lines.len()).collect();
    if let Some(&row) = rows.iter().find(|&&row| key(row, chain).is_nan()) {
        return Err(file.fault(file.lines[row], "the chain is missing"));
    }
    rows.sort_by(|&a, &b| {
        key(a, chain).total_cmp(&key(b, chain)).then(key(a, counter).total_cmp(&key(b, counter)))
    });
    let repeats = |pair: &&[usize]| {
        [chain, counter].iter().all(|&column| key(pair[0], column) == key(pair[1], column))
    };
    if let Some(pair) = counter.and_then(|_| rows.windows(2).find(repeats)) {
        let message = format!(
            "draw {} is on line {} too; name the column of chains `chain`",
            key(pair[0], counter),
            file.lines[pair[0]]
        );
        return Err(file.fault(file.lines[pair[1]], &message));
    }
    Ok(rows.chunk_by(|&a, &b| key(a, chain) == key(b, chain)).map(<[usize]>::to_vec).collect())
}

/// The columns that are neither bookkeeping nor a sampler's reports.
fn variables(file: &File) -> Vec<usize> {
    let others: Vec<usize> = counters(file).into_iter().chain(chain_column(file)).collect();
    let is_variable = |(column, heading): &(usize, &String)| {
        !(heading.is_empty()
            || heading.ends_with("__")
            || *heading == ".log_weight"
            || others.contains(column))
    };
    file.header.iter().enumerate().filter(is_variable).map(|(column, _)| column).collect()
}

/// A chain given twice would agree with itself, and pass for convergence.
fn refuse_copies(chains: &[Chain], values: &Array3<f64>) -> Result<()> {
    let mut seen = HashMap::new();
    for (index, chain) in values.outer_iter().enumerate() {
        let moves = chain.outer_iter().any(|row| row != chain.row(0));
        let hash = chain.iter().fold(0u64, |hash, value| {
            (hash.rotate_left(5) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        // Short chains can be equal by chance, and are never trusted anyway.
        let earlier = seen.insert(hash, index).filter(|_| moves && chain.nrows() >= 50);
        if let Some(earlier) = earlier.filter(|&earlier| values.slice(s![earlier, .., ..]) == chain)
        {
            return Err(Error::Invalid(format!(
                "the chains that end at {} and at {} are the same draws; give each chain once, from its own seed",
                chains[earlier].end(),
                chains[index].end()
            )));
        }
    }
    Ok(())
}

fn columns(file: &File, variables: &[usize], values: &Array3<f64>) -> Result<Vec<Column>> {
    if variables.is_empty() {
        return Err(file.fault(file.header_line, "no column holds a variable"));
    }
    let stated = file.setting("posterity_roles").map(|runs| {
        roles(runs, variables.len()).ok_or_else(|| {
            file.fault(file.header_line, "the columns do not match `posterity_roles`")
        })
    });
    let (stated, is_stan, is_hamiltonian) =
        (stated.transpose()?, file.is_stan(), file.column("divergent__").is_some());
    let column = |(index, &place): (usize, &usize)| {
        let heading = &file.header[place];
        let name = if is_stan { names::decode(heading, stated.is_some()) } else { heading.clone() };
        let role = match &stated {
            Some(roles) => roles[index],
            None if heading.split(['.', '[']).next() == Some("log_lik") => Role::LnLikelihood,
            // A Hamiltonian step moves every parameter or none, so a lone constant is no parameter.
            None if is_hamiltonian
                && values.slice(s![.., .., index]).iter().all(|&x| x == values[[0, 0, index]]) =>
            {
                Role::Derived
            }
            None => Role::Parameter,
        };
        Column { name, role }
    };
    Ok(variables.iter().enumerate().map(column).collect())
}

/// Expands runs such as `3p/1d/20l`, which must add up to `count`.
fn roles(runs: &str, count: usize) -> Option<Vec<Role>> {
    let mut roles = Vec::new();
    for run in runs.split('/') {
        let role = [Role::Parameter, Role::Derived, Role::LnLikelihood]
            .into_iter()
            .find(|&role| run.ends_with(letter(role)))?;
        let length =
            run[..run.len() - 1].parse().ok().filter(|&length| length <= count - roles.len())?;
        roles.extend(std::iter::repeat_n(role, length));
    }
    (roles.len() == count).then_some(roles)
}

fn origin(chains: &[Chain], length: usize) -> Result<Origin> {
    let (first, shape) = (chains[0].file, (chains.len(), length));
    let stated = first.setting("posterity_origin");
    if let Some(Chain { file, .. }) =
        chains.iter().find(|chain| chain.file.setting("posterity_origin") != stated)
    {
        return Err(Error::Invalid(format!(
            "{} and {} were made by different methods",
            first.name, file.name
        )));
    }
    let gather =
        |column| Array2::from_shape_fn(shape, |(chain, draw)| chains[chain].value(draw, column));
    if let Some(column) = first.column(reports::LN_WEIGHT).or(first.column(".log_weight")) {
        let divergences = first.setting("posterity_divergences").map_or(Ok(0), str::parse);
        let divergences = divergences.map_err(|_| {
            first.fault(first.header_line, "`posterity_divergences` is not a count")
        })?;
        return Ok(Origin::Particles { ln_weights: gather(column), divergences });
    }
    if let Some(column) = first.column(reports::LN_RATIO) {
        let ln_ratios = gather(column);
        return Ok(match stated {
            Some("resampled") => Origin::Resampled { ln_ratios, converged: true },
            Some("unconverged-resampled") => Origin::Resampled { ln_ratios, converged: false },
            _ => Origin::Approximation { ln_ratios, converged: stated == Some("approximation") },
        });
    }
    if stated == Some("exact") {
        return Ok(Origin::Exact);
    }
    let columns = reports::HEADINGS.map(|heading| first.column(heading));
    let max_depth = first.setting("max_depth").and_then(|depth| depth.parse().ok());
    let transitions = first.column("divergent__").map(|_| {
        Array2::from_shape_fn(shape, |(chain, draw)| {
            reports::from_cells(
                columns.map(|column| {
                    column.map_or(f64::NAN, |column| chains[chain].value(draw, column))
                }),
                max_depth,
            )
        })
    });
    Ok(Origin::MarkovChain { transitions })
}
