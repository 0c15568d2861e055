//! Simulated data sets, as a CSV file for us and as standardised JSON for Stan.

use std::fmt::Write;

use posterity::core::ChainRng;
use rand::RngExt;
use rand_distr::{Gamma, Poisson, StandardNormal};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Gaussian = 1,
    Bernoulli,
    Poisson,
    NegativeBinomial,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub family: Family,
    pub rows: usize,
    pub columns: usize,
    /// The levels of two crossed factors; zero for none.
    pub levels: [usize; 2],
    /// Whether the first column's slope varies by the first factor.
    pub slopes: bool,
}

pub struct Simulated {
    pub csv: String,
    pub stan: Value,
}

impl Shape {
    pub fn arguments(&self) -> [String; 3] {
        let mut terms: Vec<String> = (1..=self.columns).map(|k| format!("x{k}")).collect();
        terms.extend(
            (self.levels[0] > 0)
                .then(|| if self.slopes { "(1 + x1 | g)" } else { "(1 | g)" }.into()),
        );
        terms.extend((self.levels[1] > 0).then(|| "(1 | h)".into()));
        let family =
            ["gaussian", "bernoulli", "poisson", "negative-binomial"][self.family as usize - 1];
        [format!("y ~ {}", terms.join(" + ")), "--family".into(), family.into()]
    }

    /// Predictors have correlation 0.36, and units and origins of their own in the file.
    pub fn simulate(&self) -> Simulated {
        let mut rng = ChainRng::new(self.rows as u64, 0);
        let mut normals = |count: usize, sd: f64| -> Vec<f64> {
            (0..count).map(|_| sd * rng.sample::<f64, _>(StandardNormal)).collect()
        };
        let [first, second] = self.levels.map(|count| count.max(1));
        let size = |is_present: bool, sd: f64| if is_present { sd } else { 0.0 };
        let (u, v, w) = (
            normals(first, size(first > 1, 0.8)),
            normals(first, size(self.slopes, 0.4)),
            normals(second, size(second > 1, 0.5)),
        );
        let b = normals(self.columns, 0.6 / (self.columns as f64).sqrt());
        let (shared, own, noise) = (
            normals(self.rows, 0.6),
            normals(self.rows * self.columns, 0.8),
            normals(self.rows, 1.0),
        );

        let mut csv =
            (1..=self.columns).fold("y,g,h".to_owned(), |header, k| format!("{header},x{k}"));
        let (mut xs, mut ys, mut gs, mut hs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (row, own) in own.chunks(self.columns).enumerate() {
            let x: Vec<f64> =
                own.iter().map(|own| ((own + shared[row]) * 1e4).round() / 1e4).collect();
            let [g, h] = [first, second]
                .map(|count| if row < count { row } else { rng.random_range(0..count) });
            let eta = 0.5
                + x.iter().zip(&b).map(|(x, b)| x * b).sum::<f64>()
                + u[g]
                + (v[g] + 0.2 * u[g] * size(self.slopes, 1.0)) * x[0]
                + w[h];
            let spread = rng.sample(Gamma::new(2.0, 0.5).expect("positive"));
            let y = match self.family {
                Family::Gaussian => ((eta + noise[row]) * 1e4).round() / 1e4,
                Family::Bernoulli => f64::from(rng.random::<f64>() * (1.0 + (-eta).exp()) < 1.0),
                Family::Poisson => rng.sample(Poisson::new(eta.exp()).expect("positive")),
                Family::NegativeBinomial => {
                    rng.sample(Poisson::new(eta.exp() * spread).expect("positive"))
                }
            };
            _ = write!(csv, "\n{y},g{g},h{h}");
            (1..).zip(&x).for_each(|(k, x)| _ = write!(csv, ",{:.4}", f64::from(k) * (x + 5.0)));
            xs.push(x);
            ys.push(y);
            gs.push(g + 1);
            hs.push(h + 1);
        }
        let counts: Vec<i64> = ys.iter().map(|&y| y as i64).collect();
        let stan = json!({
            "N": self.rows, "K": self.columns, "J": self.levels[0], "M": self.levels[1],
            "family": self.family as u8, "slopes": u8::from(self.slopes),
            "X": xs, "y": ys, "count": counts, "g": gs, "h": hs,
        });
        Simulated { csv, stan }
    }
}
