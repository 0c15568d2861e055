use posterity_nonparametric::*;
use rand::RngExt;

use crate::{all_partitions, in_order_of_appearance};

/// Each loss from its definition over pairs of rows.
fn distance(draw: &[u32], labels: &[usize], loss: Loss) -> f64 {
    let rows = labels.len();
    let of_row = |i: usize| {
        let tally = |both: &dyn Fn(bool, bool) -> bool| {
            (0..rows).filter(|&j| both(draw[i] == draw[j], labels[i] == labels[j])).count() as f64
        };
        match loss {
            Loss::Binder => tally(&|a, b| a != b) / rows as f64,
            Loss::VariationOfInformation => {
                (tally(&|a, _| a) * tally(&|_, b| b) / tally(&|a, b| a && b).powi(2)).ln()
            }
        }
    };
    (0..rows).map(of_row).sum::<f64>() / rows as f64
}

#[test]
fn the_best_partition_is_the_best_of_all() -> Result<()> {
    let (rng, all) = (&mut ChainRng::new(1, 0), all_partitions(7));
    for _ in 0..10 {
        let mut noisy = || {
            [0, 0, 0, 1, 1, 2, 2]
                .map(|k| if rng.random_bool(0.3) { rng.random_range(0..5) } else { k })
        };
        let draws: Vec<Vec<u32>> = (0..30)
            .map(|_| in_order_of_appearance(&noisy()).iter().map(|&k| k as u32).collect())
            .collect();
        let partitions = Partitions::new(draws.iter().map(Vec::as_slice))?;
        for loss in [Loss::VariationOfInformation, Loss::Binder] {
            let mean = |labels: &Vec<usize>| {
                draws.iter().map(|draw| distance(draw, labels, loss)).sum::<f64>() / 30.0
            };
            let (best, least) =
                (partitions.best(loss), all.iter().map(mean).fold(f64::INFINITY, f64::min));
            assert!((mean(&best) - least).abs() < 1e-12, "{loss:?}: {}, not {least}", mean(&best));
            assert!((partitions.expected_loss(&best, loss)? - least).abs() < 1e-12);
        }
    }
    Ok(())
}

#[test]
fn summaries_ignore_the_numbering_of_clusters() -> Result<()> {
    let draws = [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [2, 2, 1, 0, 0]];
    let partitions = Partitions::new(draws.iter().map(|draw| &draw[..]))?;
    assert_eq!(partitions.cluster_counts(), [0.0, 0.0, 0.75, 0.25]);
    assert_eq!(partitions.confidence(&[5, 5, 5, 3, 3])?, [1.0, 1.0, 0.5, 1.0, 1.0]);
    assert_eq!(partitions.co_clustering(&[2, 3])?, ndarray::array![[1.0, 0.25], [0.25, 1.0]]);
    assert!(partitions.co_clustering(&[5]).is_err() && Partitions::new([&[0, 2, 2][..]]).is_err());
    // Of 6 pairs, 1 is together in both, 2 in the first and 1 in the second: (1 - 1/3) / (3/2 - 1/3).
    assert!((adjusted_rand_index(&[0, 0, 1, 1], &[0, 0, 1, 2])? - 4.0 / 7.0).abs() < 1e-15);
    Ok(())
}
