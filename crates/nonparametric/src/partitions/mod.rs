//! Summaries of a sample of partitions, none of which depends on how clusters are numbered.

mod labels;
mod search;

pub(crate) use labels::{close_gaps, count_clusters, members_of, renumbered, sizes_of};
use ndarray::Array2;
use posterity_core::{Error, Result, check};
pub use search::Loss;

/// A matrix of more rows than this would take over 3 GB.
const MOST_MATRIX_ROWS: usize = 20_000;

/// Partitions of the same rows, drawn from a posterior.
#[derive(Clone, Debug)]
pub struct Partitions<'a> {
    draws: Vec<&'a [u32]>,
    clusters: Vec<usize>,
}

impl<'a> Partitions<'a> {
    /// From the labels of each draw, which count from 0 without gaps.
    pub fn new(draws: impl IntoIterator<Item = &'a [u32]>) -> Result<Self> {
        let draws: Vec<_> = draws.into_iter().collect();
        if draws.first().is_none_or(|first| first.is_empty()) {
            return Err(Error::Invalid("there is no partition to summarise".into()));
        }
        let clusters = draws.iter().map(|draw| count_clusters(draw)).collect::<Result<_>>()?;
        let partitions = Self { draws, clusters };
        partitions.draws.iter().try_for_each(|draw| partitions.check_length(draw.len()))?;
        Ok(partitions)
    }

    fn rows(&self) -> usize {
        self.draws[0].len()
    }

    fn check_length(&self, length: usize) -> Result<()> {
        if length == self.rows() {
            return Ok(());
        }
        Err(Error::Shape(format!("{length} labels for {} rows", self.rows())))
    }

    /// The posterior probability of each number of clusters, from 0.
    pub fn cluster_counts(&self) -> Vec<f64> {
        let counts: Vec<u32> = self.clusters.iter().map(|&count| count as u32).collect();
        sizes_of(&counts).iter().map(|&times| times as f64 / counts.len() as f64).collect()
    }

    /// A partition whose expected `loss` no move of a row and no merge would lower. Its labels
    /// count from 0, the largest cluster first.
    pub fn best(&self, loss: Loss) -> Vec<usize> {
        let labels = search::minimise(self, loss);
        let mut members = members_of(&labels);
        members.sort_by_key(|rows| (std::cmp::Reverse(rows.len()), rows[0]));
        let mut ordered = vec![0; labels.len()];
        for (k, rows) in members.iter().enumerate() {
            rows.iter().for_each(|&row| ordered[row as usize] = k);
        }
        ordered
    }

    /// The mean `loss` between the draws and `labels`: in nats, or as a share of ordered pairs.
    pub fn expected_loss(&self, labels: &[usize], loss: Loss) -> Result<f64> {
        self.check_length(labels.len())?;
        Ok(search::expected_loss(self, &renumbered(labels), loss))
    }

    /// For each row, the share of draws that agree with its label. A draw agrees if it puts the row
    /// in a cluster that has more rows in common with the labelled one than either has with another.
    pub fn confidence(&self, labels: &[usize]) -> Result<Vec<f64>> {
        self.check_length(labels.len())?;
        let labels = renumbered(labels);
        let (count, mut agreeing) = (sizes_of(&labels).len(), vec![0.0; labels.len()]);
        for (draw, &clusters) in self.draws.iter().zip(&self.clusters) {
            let table = overlaps((draw, clusters), (&labels, count));
            let most = |line: ndarray::ArrayView1<u32>| line.iter().copied().max().unwrap_or(0);
            let of_draw: Vec<u32> = table.rows().into_iter().map(most).collect();
            let of_label: Vec<u32> = table.columns().into_iter().map(most).collect();
            for ((&drawn, &label), agreeing) in draw.iter().zip(&labels).zip(&mut agreeing) {
                let (drawn, label) = (drawn as usize, label as usize);
                *agreeing +=
                    f64::from(table[[drawn, label]] == of_draw[drawn].max(of_label[label]));
            }
        }
        Ok(agreeing.into_iter().map(|times| times / self.draws.len() as f64).collect())
    }

    /// The probability that each two of `rows`, counted from 0 and at most 20,000, share a cluster.
    pub fn co_clustering(&self, rows: &[usize]) -> Result<Array2<f64>> {
        check::count("the number of rows", rows.len(), ..=MOST_MATRIX_ROWS)?;
        rows.iter().try_for_each(|&row| check::count("a row's index", row, ..self.rows()))?;
        let histories: Vec<Vec<u32>> =
            rows.iter().map(|&row| self.draws.iter().map(|draw| draw[row]).collect()).collect();
        Ok(Array2::from_shape_fn((rows.len(), rows.len()), |(i, j)| {
            let same = histories[i].iter().zip(&histories[j]).filter(|(a, b)| a == b).count();
            same as f64 / self.draws.len() as f64
        }))
    }
}

/// The number of rows in each cluster of one partition and each of another, given their counts.
fn overlaps(first: (&[u32], usize), second: (&[u32], usize)) -> Array2<u32> {
    let mut table = Array2::zeros((first.1, second.1));
    first.0.iter().zip(second.0).for_each(|(&a, &b)| table[[a as usize, b as usize]] += 1);
    table
}

/// How well two labellings agree on which pairs are together (Hubert and Arabie, 1985): 1 if they
/// are the same partition, and about 0 by chance.
pub fn adjusted_rand_index(first: &[usize], second: &[usize]) -> Result<f64> {
    if first.len() != second.len() {
        return Err(Error::Shape(format!("{} labels beside {}", first.len(), second.len())));
    }
    fn together<T: Ord>(mut labels: Vec<T>) -> f64 {
        labels.sort_unstable();
        labels.chunk_by(|a, b| a == b).map(|run| run.len() as f64 * (run.len() as f64 - 1.0)).sum()
    }
    let (in_first, in_second) = (together(first.to_vec()), together(second.to_vec()));
    let in_both = together(first.iter().zip(second).collect());
    if in_both == in_first && in_both == in_second {
        return Ok(1.0);
    }
    let by_chance = in_first * in_second / together(vec![(); first.len()]);
    Ok((in_both - by_chance) / (in_first.midpoint(in_second) - by_chance))
}
