//! The partition of least expected loss, by greedy descent on the tables of its overlaps with each
//! draw (Rastelli and Friel, 2018). No matrix of pairs of rows is formed.

use super::{Partitions, close_gaps, overlaps, sizes_of};

/// The descent starts from the best of this many draws.
const CANDIDATES: usize = 8;
const MOST_PASSES: usize = 50;
/// A change of the loss, in units of one row, below which only rounding may be at work.
const LEAST_GAIN: f64 = 1e-7;

/// A distance between two partitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loss {
    /// Meilă's variation of information, which keeps doubtful rows in the large clusters.
    #[default]
    VariationOfInformation,
    /// Binder's count of pairs that are together in only one, which sets doubtful rows apart.
    Binder,
}

impl Loss {
    /// The distance is the sum of this over the clusters of both, less twice that over their overlaps.
    fn term(self, size: usize) -> f64 {
        match self {
            Self::VariationOfInformation => size as f64 * (size.max(1) as f64).ln(),
            Self::Binder => (size as f64).powi(2),
        }
    }
}

pub(super) fn expected_loss(sample: &Partitions, labels: &[u32], loss: Loss) -> f64 {
    let sizes = sizes_of(labels);
    let to_draw = |(draw, &clusters): (&&[u32], &usize)| {
        let table = overlaps((draw, clusters), (labels, sizes.len()));
        let own: f64 = table.rows().into_iter().map(|row| loss.term(row.sum() as usize)).sum();
        own - 2.0 * table.iter().map(|&shared| loss.term(shared as usize)).sum::<f64>()
    };
    let mean = sample.draws.iter().zip(&sample.clusters).map(to_draw).sum::<f64>()
        / sample.draws.len() as f64;
    let unit = (labels.len() as f64).powi(if loss == Loss::Binder { 2 } else { 1 });
    (mean + sizes.iter().map(|&size| loss.term(size)).sum::<f64>()).max(0.0) / unit
}

pub(super) fn minimise(sample: &Partitions, loss: Loss) -> Vec<u32> {
    let together = vec![0; sample.rows()];
    let spaced = sample.draws.iter().copied().step_by(sample.draws.len().div_ceil(CANDIDATES));
    let scored =
        spaced.chain([&together[..]]).map(|labels| (expected_loss(sample, labels, loss), labels));
    let mut labels =
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&together[..], |best| best.1).to_vec();
    let terms: Vec<f64> = (0..=labels.len() + 1).map(|size| loss.term(size)).collect();
    for _ in 0..MOST_PASSES {
        let mut descent = Descent::new(sample, &labels, &terms);
        let has_changed = descent.move_rows(&mut labels) | descent.merge_clusters(&mut labels);
        close_gaps(&mut labels, descent.sizes.len());
        if !has_changed {
            break;
        }
    }
    labels
}

struct Descent<'a> {
    draws: &'a [&'a [u32]],
    terms: &'a [f64],
    /// The size of each cluster. A few at the end start empty.
    sizes: Vec<usize>,
    /// For each draw, its clusters' overlaps with these, by rows.
    tables: Vec<Vec<u32>>,
}

impl<'a> Descent<'a> {
    fn new(sample: &'a Partitions, labels: &[u32], terms: &'a [f64]) -> Self {
        let mut sizes = sizes_of(labels);
        sizes.resize(sizes.len() + 1 + sizes.len() / 4, 0);
        let table = |(draw, &clusters): (&&[u32], &usize)| {
            overlaps((draw, clusters), (labels, sizes.len())).into_iter().collect()
        };
        let tables = sample.draws.iter().zip(&sample.clusters).map(table).collect();
        Self { draws: &sample.draws, terms, sizes, tables }
    }

    fn move_rows(&mut self, labels: &mut [u32]) -> bool {
        let Self { draws, terms, sizes, tables } = self;
        let (width, share) = (sizes.len(), 2.0 / draws.len() as f64);
        let rise = |size: usize| terms[size + 1] - terms[size];
        let (mut pulls, mut has_moved) = (vec![0.0; width], false);
        // Rows that no draw tells apart get the same answer, until some row moves.
        let mut content: Vec<Option<usize>> = vec![None; width];
        for (row, label) in labels.iter_mut().enumerate() {
            let own = *label as usize;
            if content[own].is_some_and(|other| draws.iter().all(|draw| draw[row] == draw[other])) {
                continue;
            }
            pulls.fill(0.0);
            for (draw, table) in draws.iter().zip(&*tables) {
                let shared = &table[draw[row] as usize * width..][..width];
                for (k, (pull, &shared)) in pulls.iter_mut().zip(shared).enumerate() {
                    *pull += rise(shared as usize - usize::from(k == own));
                }
            }
            let cost = |k: usize| rise(sizes[k] - usize::from(k == own)) - share * pulls[k];
            let best = (0..width).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(own);
            if cost(best) > cost(own) - LEAST_GAIN {
                content[own] = Some(row);
                continue;
            }
            for (draw, table) in draws.iter().zip(&mut *tables) {
                table[draw[row] as usize * width + own] -= 1;
                table[draw[row] as usize * width + best] += 1;
            }
            sizes[own] -= 1;
            sizes[best] += 1;
            content.fill(None);
            (*label, has_moved) = (best as u32, true);
        }
        has_moved
    }

    fn merge_clusters(&mut self, labels: &mut [u32]) -> bool {
        let Self { draws, terms, sizes, tables } = self;
        let (width, share, mut has_merged) = (sizes.len(), 2.0 / draws.len() as f64, false);
        let rise = |a: usize, b: usize| terms[a + b] - terms[a] - terms[b];
        for (a, b) in (0..width).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if sizes[a] == 0 || sizes[b] == 0 {
                continue;
            }
            let lines = tables.iter().flat_map(|table| table.chunks(width));
            let pull: f64 = lines.map(|line| rise(line[a] as usize, line[b] as usize)).sum();
            if rise(sizes[a], sizes[b]) - share * pull < -LEAST_GAIN {
                for line in tables.iter_mut().flat_map(|table| table.chunks_mut(width)) {
                    line[b] += std::mem::take(&mut line[a]);
                }
                sizes[b] += std::mem::take(&mut sizes[a]);
                labels
                    .iter_mut()
                    .filter(|label| **label == a as u32)
                    .for_each(|label| *label = b as u32);
                has_merged = true;
            }
        }
        has_merged
    }
}
