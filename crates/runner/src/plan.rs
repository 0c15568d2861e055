use std::collections::HashSet;

use posterity_core::{Column, Error, Result};

/// Which steps and columns the chains of a run keep.
pub(crate) struct Plan {
    pub warmup: usize,
    pub thin: usize,
    /// The kept columns.
    pub columns: Vec<Column>,
    /// Their places among the target's, unless all are kept.
    pub places: Option<Vec<usize>>,
    /// The number of the target's columns.
    pub full_width: usize,
    pub in_memory: bool,
}

impl Plan {
    /// Keeps the columns among `all` that `variables` names, singly or by array.
    pub fn select(all: Vec<Column>, variables: Option<&[String]>) -> Result<Selection> {
        let Some(variables) = variables else {
            return Ok((all, None));
        };
        let known: HashSet<&str> = all.iter().flat_map(names).collect();
        if let Some(name) = variables.iter().find(|name| !known.contains(name.as_str())) {
            let mut arrays: Vec<&str> = all.iter().map(|column| names(column)[1]).collect();
            arrays.dedup();
            return Err(Error::unknown("variable", name, arrays));
        }
        let wanted: HashSet<&str> = variables.iter().map(String::as_str).collect();
        let (columns, places) = (all.into_iter().zip(0..))
            .filter(|(column, _)| names(column).iter().any(|name| wanted.contains(name)))
            .unzip();
        Ok((columns, Some(places)))
    }

    /// How many steps give `draws`, warm-up included.
    pub fn steps_for(&self, draws: usize) -> usize {
        self.warmup.saturating_add(draws.saturating_mul(self.thin))
    }

    /// How many draws `steps` give.
    pub fn draws_in(&self, steps: usize) -> usize {
        steps.saturating_sub(self.warmup) / self.thin
    }
}

type Selection = (Vec<Column>, Option<Vec<usize>>);

/// A column's own name, and that of its array.
fn names(column: &Column) -> [&str; 2] {
    let name = column.name.as_str();
    [name, name.split_once('[').map_or(name, |(array, _)| array)]
}
