//! The design of a file of any length, a chunk of rows at a time.
//!
//! The coding is learnt from a few witness rows. They lead every chunk, so that each column is
//! read in the same way in all of them.

use std::io::{Read, Seek};

use ndarray::{ArrayView2, Axis};
use posterity_core::{Error, Result};

use super::coding::MAX_COLUMNS;
use super::frame::{Frame, Missing};
use super::{Design, response};
use crate::regression::formula::{Expression, Spread};
use crate::regression::table::{Reader, Selection, Witnesses};
use crate::regression::{Family, Formula, ReadOptions, Table};

/// A chunk has about this many cells in its table or its matrix.
const CHUNK_CELLS: usize = 1 << 19;

/// Some complete rows.
pub(in crate::regression) struct Chunk<'a> {
    pub matrix: ArrayView2<'a, f64>,
    pub response: &'a [f64],
    pub offset: Option<&'a [f64]>,
}

impl Design {
    pub(in crate::regression) fn chunk(&self) -> Chunk<'_> {
        Chunk { matrix: self.matrix(), response: &self.response, offset: self.offset() }
    }
}

pub(in crate::regression) struct Stream<'a, R> {
    /// The design of the witnesses.
    pub design: Design,
    file: File<'a, R>,
}

struct File<'a, R> {
    source: R,
    options: &'a ReadOptions,
    /// The witnesses, or none for a file so short that the design is that of all its rows.
    witnesses: Option<Selection>,
}

impl<'a, R: Read + Seek> Stream<'a, R> {
    /// Learns the coding of a Gaussian regression.
    pub fn new(formula: &str, mut source: R, options: &'a ReadOptions) -> Result<Self> {
        let mut reader = Reader::new(rewound(&mut source)?, options)?;
        let (mut block, mut has_more) = (reader.blank(), true);
        while has_more && block.rows() * block.names().len() < CHUNK_CELLS {
            has_more = reader.read_into(&mut block)?;
        }
        let mut formula = Formula::with_columns(formula, &block)?;
        if !has_more {
            let design = Design::new(&formula, &block, Family::Gaussian)?;
            return Ok(Self { design, file: File { source, options, witnesses: None } });
        }
        let mut witnesses =
            Witnesses::new(Selection::new(&block, formula.columns())?, MAX_COLUMNS + 1);
        while witnesses.hear(&block)? && has_more {
            block.truncate(0);
            has_more = reader.read_into(&mut block)?;
        }
        if witnesses.selection.table.rows() == 0 {
            // Every row misses a value, and the last ones show where.
            Design::new(&formula, &block, Family::Gaussian)?;
        }
        drop(block);
        let mut file = File { source, options, witnesses: Some(witnesses.selection) };
        loop {
            let witnesses = &file.witnesses.as_ref().expect("just set").table;
            let design = Design::new(&formula, witnesses, Family::Gaussian)?;
            if !file.standardise(&mut formula, &design)? {
                return Ok(Self { design, file });
            }
        }
    }

    /// Hands all complete rows to `take`. Returns the witnesses' design, with the warnings and the
    /// count of dropped rows of the whole file.
    pub fn read(self, mut take: impl FnMut(Chunk) -> Result<()>) -> Result<Design> {
        let Self { mut design, mut file } = self;
        if file.witnesses.is_none() {
            take(design.chunk())?;
            return Ok(design);
        }
        let (first, mut coding) = (design.rows_used(), design.coding.clone());
        let (mut missing, mut used, mut dropped) = (Missing::default(), 0, 0);
        file.frames(&design, |frame| {
            let rows = coding.apply(frame)?;
            let response = response::read(&design.formula, frame, design.family, None, &mut Vec::new())?;
            let (known, matrix) = rows.matrix().split_at(Axis(0), first);
            if known != design.matrix() || response[..first] != design.response {
                return Err(Error::Invalid(format!(
                    "numbers or dates are written in another way from about {} on; use `--decimal` or `--dates`",
                    frame.place(first)
                )));
            }
            (used, dropped) = (used + matrix.nrows(), dropped + rows.dropped);
            for (name, count) in &frame.missing.0 {
                *missing.0.entry(name.clone()).or_default() += count;
            }
            let offset = rows.offset().map(|offset| &offset[first..]);
            take(Chunk { matrix, response: &response[first..], offset })
        })?;

        design.warnings.extend(missing.note(used, dropped));
        design.rows.dropped = dropped;
        Ok(design)
    }
}

impl<R: Read + Seek> File<'_, R> {
    /// Fixes the constants of the innermost `scale` and `center` that are still free, from all
    /// rows. Returns whether there were any.
    fn standardise(&mut self, formula: &mut Formula, design: &Design) -> Result<bool> {
        let mut free: Vec<_> =
            formula.next_to_learn().into_iter().map(|e| (e, Spread::default())).collect();
        if free.is_empty() {
            return Ok(false);
        }
        self.frames(design, |frame| {
            for (expression, spread) in &mut free {
                if let Expression::Standardised { inner, .. } = expression {
                    *spread = spread.with(&frame.evaluate(inner)?[design.rows_used()..]);
                }
            }
            Ok(())
        })?;
        for (expression, spread) in free {
            if let Expression::Standardised { is_scaled, learnt, .. } = expression {
                *learnt = Some(spread.constants(*is_scaled));
            }
        }
        Ok(true)
    }

    /// Goes through the file. Each frame has the witnesses, and then further rows.
    fn frames(
        &mut self,
        design: &Design,
        mut take: impl FnMut(&Frame) -> Result<()>,
    ) -> Result<()> {
        let mut reader = Reader::new(rewound(&mut self.source)?, self.options)?;
        let (mut chunk, mut block) = (self.witnesses.clone().expect("a long file"), reader.blank());
        let first = chunk.table.rows();
        let width = design.names().len().max(chunk.table.names().len());
        let mut flush = |table: &mut Table| -> Result<()> {
            take(&Frame::with_response(&design.formula, table, design.coding.readings())?)?;
            table.truncate(first);
            Ok(())
        };
        let mut has_more = true;
        while has_more {
            block.truncate(0);
            has_more = reader.read_into(&mut block)?;
            for row in 0..block.rows() {
                if chunk.table.rows() - first >= (CHUNK_CELLS / width).max(2 * first) {
                    flush(&mut chunk.table)?;
                }
                chunk.push(&block, row)?;
            }
        }
        flush(&mut chunk.table)
    }
}

fn rewound<R: Seek>(source: &mut R) -> Result<&mut R> {
    source.rewind().map(|()| source).map_err(|error| Error::Invalid(error.to_string()))
}
