//! Gradients derived on paper and fused into one pass over the data: the practical limit.
//! Constants of the density are dropped, and coordinates are those of the models.

use posterity_benches::{Data, Posterior};
use posterity_math::simd::{LANES, Lanes, Pack};
use posterity_math::{Real, vectorize};

pub type ByHand = Box<dyn FnMut(&[f64], &mut [f64]) -> f64>;

pub fn gradient(posterior: &Posterior) -> Option<ByHand> {
    match posterior.name {
        "eight_schools" => Some(eight_schools(&posterior.data)),
        "wells" => Some(wells(&posterior.data)),
        "low_dim_gauss_mix" => Some(normal_mixture(&posterior.data)),
        _ => None,
    }
}

fn eight_schools(data: &Data) -> ByHand {
    let y: Pack = std::array::from_fn(|j| data["y"][j]);
    let precision: Pack = std::array::from_fn(|j| data["sigma"][j].powi(-2));
    Box::new(move |x, gradient| {
        vectorize!(s => {
            let (mu, tau, z) = (x[0], x[1].exp(), Lanes::new(s, x[2..].as_chunks().0[0]));
            let residual = Lanes::new(s, y) - z * tau - mu;
            let (pull, ratio) = (residual * Lanes::new(s, precision), tau * tau / 25.0);
            gradient[0] = pull.sum() - mu / 25.0;
            gradient[1] = tau * (pull * z).sum() + (1.0 - ratio) / (1.0 + ratio);
            gradient[2..].copy_from_slice(&(pull * tau - z).pack());
            -0.5 * (pull * residual + z * z).sum() - mu * mu / 50.0 - ratio.ln_1p() + x[1]
        })
    })
}

/// The factors `1 + e^-|x|` of this many packs cannot overflow their product.
const PACKS_A_LOGARITHM: usize = 120;

fn wells(data: &Data) -> ByHand {
    let count = data.count("N");
    let centred = |name: &str| {
        let mean = data[name].iter().sum::<f64>() / count as f64;
        data[name].iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    let (distance, arsenic) = (centred("dist"), centred("arsenic"));
    // Each row carries the sign of its outcome, and rows of zeros pad the last pack.
    let mut rows = vec![[[0.0; LANES]; 6]; count.div_ceil(LANES)];
    for i in 0..count {
        let (d, a) = (distance[i] / 100.0, arsenic[i]);
        for (k, value) in
            [1.0, d, a, d * a, data["assoc"][i], data["educ"][i] / 4.0].into_iter().enumerate()
        {
            rows[i / LANES][k][i % LANES] = value * (1.0 - 2.0 * data["switched"][i]);
        }
    }
    Box::new(move |x, gradient| {
        vectorize!(s => {
            let zero = Lanes::splat(s, 0.0);
            let (mut slopes, mut positive, mut logarithms) = ([zero; 6], zero, 0.0);
            for block in rows.chunks(PACKS_A_LOGARITHM) {
                let mut product = zero + 1.0;
                for columns in block {
                    let mut logit = zero;
                    for k in 0..6 {
                        logit = Lanes::new(s, columns[k]).times_plus(zero.constant(x[k]), logit);
                    }
                    let decay = (-logit.abs()).exp();
                    let probability = logit.if_positive(zero + 1.0, decay) / (decay + 1.0);
                    positive = positive + logit.if_positive(logit, zero);
                    product = product.times_plus(decay, product);
                    for k in 0..6 {
                        slopes[k] = Lanes::new(s, columns[k]).times_plus(probability, slopes[k]);
                    }
                }
                logarithms += product.product().ln();
            }
            for k in 0..6 {
                gradient[k] = -slopes[k].sum();
            }
            -positive.sum() - logarithms
        })
    })
}

fn normal_mixture(data: &Data) -> ByHand {
    let (packs, rest) = data["y"].as_chunks::<LANES>();
    assert!(rest.is_empty());
    let (packs, count) = (packs.to_vec(), data["y"].len() as f64);
    Box::new(move |x, gradient| {
        vectorize!(s => {
            let (gap, theta) = (x[1].exp(), x[4].sigmoid());
            let (mu, sigma) = ([x[0], x[0] + gap], [x[2].exp(), x[3].exp()]);
            let ln_weights = [theta.ln(), (1.0 - theta).ln()];
            let zero = Lanes::splat(s, 0.0);
            let (mut share, mut larger, mut logarithms) = (zero, zero, 0.0);
            let (mut sums, mut squares) = ([zero; 2], [zero; 2]);
            for block in packs.chunks(PACKS_A_LOGARITHM) {
                let mut product = zero + 1.0;
                for y in block {
                    let z = [(Lanes::new(s, *y) - mu[0]) * sigma[0].recip(), (Lanes::new(s, *y) - mu[1]) * sigma[1].recip()];
                    let first = z[0].square() * -0.5 + (ln_weights[0] - x[2]);
                    let second = z[1].square() * -0.5 + (ln_weights[1] - x[3]);
                    let decay = (-(first - second).abs()).exp();
                    let weight = (first - second).if_positive(zero + 1.0, decay) / (decay + 1.0);
                    larger = larger + (first - second).if_positive(first, second);
                    product = product.times_plus(decay, product);
                    share = share + weight;
                    for (k, weight) in [weight, weight.complement()].into_iter().enumerate() {
                        sums[k] = z[k].times_plus(weight, sums[k]);
                        squares[k] = z[k].square().times_plus(weight, squares[k]);
                    }
                }
                logarithms += product.product().ln();
            }
            let (shares, mut by_mean, mut ln_prior) = ([share.sum(), count - share.sum()], [0.0; 2], x[1]);
            for k in 0..2 {
                by_mean[k] = sums[k].sum() / sigma[k] - mu[k] / 4.0;
                gradient[2 + k] = squares[k].sum() - shares[k] - sigma[k].square() / 4.0 + 1.0;
                ln_prior += x[2 + k] - (mu[k].square() + sigma[k].square()) / 8.0 + 5.0 * ln_weights[k];
            }
            gradient[0] = by_mean[0] + by_mean[1];
            gradient[1] = by_mean[1] * gap + 1.0;
            gradient[4] = shares[0] + 5.0 - (count + 10.0) * theta;
            ln_prior + larger.sum() + logarithms
        })
    })
}
