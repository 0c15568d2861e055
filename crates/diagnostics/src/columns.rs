use ndarray::{ArrayView3, Axis, aview_mut1, s};

/// Columns moved together, so that each cache line of a row is fetched once.
const BLOCK: usize = 32;

/// Rows moved together, so that each cache line of a column is written once.
const TILE: usize = 64;

/// Calls `visit` with the position and the draws, chain after chain, of each column of `values`,
/// which is indexed by chain, draw and column.
pub(crate) fn for_each_column<E>(
    values: ArrayView3<f64>,
    mut visit: impl FnMut(usize, &mut [f64]) -> Result<(), E>,
) -> Result<(), E> {
    let (chains, length, width) = values.dim();
    let count = chains * length;
    // An odd number of cache lines apart, the columns do not evict one another.
    let stride = (count.div_ceil(8) | 1) * 8;
    let mut block = vec![0.0; stride * BLOCK.min(width)];
    let mut copies = [[0.0; BLOCK]; TILE];
    for first in (0..width).step_by(BLOCK) {
        let band = values.slice(s![.., .., first..width.min(first + BLOCK)]);
        for (chain, rows) in band.outer_iter().enumerate() {
            for (tile, rows) in rows.axis_chunks_iter(Axis(0), TILE).enumerate() {
                // Copying whole rows first lets their loads from memory overlap.
                for (copy, row) in copies.iter_mut().zip(rows.outer_iter()) {
                    aview_mut1(&mut copy[..row.len()]).assign(&row);
                }
                let start = chain * length + tile * TILE;
                for (k, column) in block.chunks_mut(stride).enumerate() {
                    let cells = column[start..][..rows.nrows()].iter_mut();
                    cells.zip(&copies).for_each(|(cell, copy)| *cell = copy[k % BLOCK]);
                }
            }
        }
        for (index, column) in (first..width).zip(block.chunks_mut(stride)) {
            visit(index, &mut column[..count])?;
        }
    }
    Ok(())
}
