//! Partitions as labels from 0 without gaps.

use posterity_core::{Error, Result};

/// Any labels, each replaced by its rank among the distinct ones.
pub(crate) fn renumbered(labels: &[usize]) -> Vec<u32> {
    let mut distinct = labels.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    labels.iter().map(|label| distinct.partition_point(|other| other < label) as u32).collect()
}

pub(crate) fn sizes_of(labels: &[u32]) -> Vec<usize> {
    let mut sizes = vec![0; labels.iter().copied().max().map_or(0, |last| last as usize + 1)];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    sizes
}

/// The rows of each cluster, in order.
pub(crate) fn members_of(labels: &[u32]) -> Vec<Vec<u32>> {
    let mut members: Vec<Vec<u32>> = sizes_of(labels).into_iter().map(Vec::with_capacity).collect();
    (0..).zip(labels).for_each(|(row, &label)| members[label as usize].push(row));
    members
}

/// Renumbers labels below `bound` to leave no gaps, and returns the old number of each new one.
pub(crate) fn close_gaps(labels: &mut [u32], bound: usize) -> Vec<usize> {
    let mut new = vec![None; bound];
    labels.iter().for_each(|&label| new[label as usize] = Some(0));
    new.iter_mut().flatten().zip(0..).for_each(|(slot, number)| *slot = number);
    labels.iter_mut().for_each(|label| *label = new[*label as usize].unwrap_or(0));
    (0..bound).filter(|&old| new[old].is_some()).collect()
}

/// The number of clusters, unless the labels have gaps.
pub(crate) fn count_clusters(labels: &[u32]) -> Result<usize> {
    let is_small = labels.iter().all(|&label| (label as usize) < labels.len());
    let sizes = is_small.then(|| sizes_of(labels)).filter(|sizes| !sizes.contains(&0));
    let rule = || Error::Invalid("labels must count from 0 without gaps".into());
    sizes.map(|sizes| sizes.len()).ok_or_else(rule)
}
