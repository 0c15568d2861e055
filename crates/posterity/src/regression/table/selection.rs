//! Some rows and columns of a file that is too long to keep.

use std::collections::HashMap;

use posterity_core::Result;

use super::field::present;
use super::{Cells, Table, end_at};

/// Some columns of the rows that are copied to it from a file's blocks.
#[derive(Clone)]
pub(in crate::regression) struct Selection {
    pub table: Table,
    /// Where a block has those columns.
    sources: Vec<usize>,
}

impl Selection {
    pub fn new<'a>(block: &Table, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let sources = names.into_iter().map(|name| block.position(name));
        let mut sources = sources.collect::<Result<Vec<_>>>()?;
        sources.sort_unstable();
        sources.dedup();
        let stride = sources.len();
        let table = Table {
            names: sources.iter().map(|&source| block.names[source].clone()).collect(),
            columns: (0..stride).map(|first| Cells::Text { first, stride }).collect(),
            titles: block.titles.clone(),
            options: block.options.clone(),
            usual_mark: block.usual_mark,
            ..Table::default()
        };
        Ok(Self { table, sources })
    }

    pub fn push(&mut self, block: &Table, row: usize) -> Result<()> {
        for cell in cells(block, row, &self.sources) {
            self.table.text.push_str(cell);
            self.table.ends.push(end_at(self.table.text.len())?);
        }
        self.table.places.push(block.places[row]);
        self.table.rows += 1;
        Ok(())
    }
}

fn cells<'a>(block: &'a Table, row: usize, sources: &[usize]) -> impl Iterator<Item = &'a str> {
    sources.iter().map(move |source| block.cell(row * block.names.len() + source))
}

impl Table {
    /// Keeps the first `rows` rows of a table that came from a file.
    pub(in crate::regression) fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows * self.names.len());
        self.text.truncate(self.ends.last().map_or(0, |&end| end as usize));
        self.places.truncate(rows);
        self.rows = self.places.len();
    }
}

/// Complete rows that show what each column of a file is: every level of a factor, and enough
/// different numbers or dates to tell how they are written.
pub(in crate::regression) struct Witnesses {
    pub selection: Selection,
    /// How often each column's values have been seen.
    seen: Vec<HashMap<String, usize>>,
    most_levels: usize,
}

impl Witnesses {
    /// So many rows are always kept, and each value up to so many times, so that a stray word
    /// stands out and a factor is not taken for an identifier.
    const FIRST_ROWS: usize = 1000;
    const REPEATS: usize = 3;

    pub fn new(selection: Selection, most_levels: usize) -> Self {
        Self { seen: vec![HashMap::new(); selection.sources.len()], selection, most_levels }
    }

    /// Takes what is new in `block`. Returns whether later rows could still show anything.
    pub fn hear(&mut self, block: &Table) -> Result<bool> {
        for row in 0..block.rows {
            let cells = || cells(block, row, &self.selection.sources);
            let is_open = |seen: &HashMap<_, _>| seen.len() <= self.most_levels;
            let is_new = |(cell, seen): (&str, &HashMap<String, usize>)| {
                is_open(seen) && seen.get(cell).is_none_or(|&count| count < Self::REPEATS)
            };
            let is_early = self.selection.table.rows < Self::FIRST_ROWS;
            if (is_early || cells().zip(&self.seen).any(is_new))
                && cells().all(|cell| present(cell).is_some())
            {
                for (cell, seen) in cells().zip(&mut self.seen).filter(|(_, seen)| is_open(seen)) {
                    *seen.entry(cell.into()).or_default() += 1;
                }
                self.selection.push(block, row)?;
            }
        }
        Ok(self.seen.iter().any(|seen| seen.len() <= self.most_levels))
    }
}
