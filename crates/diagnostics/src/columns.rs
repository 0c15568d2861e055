use ndarray::{ArrayView3, s};

/// Columns moved together, so that each cache line of a row is fetched once.
const BLOCK: usize = 32;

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
    for first in (0..width).step_by(BLOCK) {
        let band = values.slice(s![.., .., first..width.min(first + BLOCK)]);
        for (chain, rows) in band.outer_iter().enumerate() {
            for (draw, row) in rows.outer_iter().enumerate() {
                let start = chain * length + draw;
                for k in 0..row.len() {
                    block[start + k * stride] = row[k];
                }
            }
        }
        for (index, column) in (first..width).zip(block.chunks_mut(stride)) {
            visit(index, &mut column[..count])?;
        }
    }
    Ok(())
}
