//! Six models of other shapes, each on data simulated from it.

use posterity::core::ChainRng;
use posterity::prelude::*;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal, StudentT};
use serde_json::{Value, json};

use super::{Data, Describe};

type Simulate = fn(&mut ChainRng) -> Value;

pub(super) const MODELS: [(&str, Simulate, Describe); 6] = [
    ("crossed", crossed_data, crossed),
    ("survival", survival_data, survival),
    ("horseshoe", horseshoe_data, horseshoe),
    ("softmax", softmax_data, softmax),
    ("volatility", volatility_data, volatility),
    ("scalar_loop", dose_data, scalar_loop),
];

pub(super) fn data(simulate: Simulate) -> Data {
    Data::new(&simulate(&mut ChainRng::new(1, 0)))
}

fn noise(rng: &mut ChainRng) -> f64 {
    rng.sample(StandardNormal)
}

fn noises(rng: &mut ChainRng, count: usize) -> Vec<f64> {
    (0..count).map(|_| noise(rng)).collect()
}

/// Rows whose columns have a correlation of 0.2.
fn design(rng: &mut ChainRng, rows: usize, columns: usize) -> Vec<Vec<f64>> {
    let shared = noises(rng, rows);
    shared.iter().map(|shared| (0..columns).map(|_| 0.5 * shared + noise(rng)).collect()).collect()
}

fn dot(row: &[f64], coefficients: &[f64]) -> f64 {
    row.iter().zip(coefficients).map(|(x, coefficient)| x * coefficient).sum()
}

fn crossed_data(rng: &mut ChainRng) -> Value {
    let (rows, u, w) = (2000, noises(rng, 100), noises(rng, 40));
    let [subject, item] = [&u, &w]
        .map(|effects| (0..rows).map(|_| rng.random_range(1..=effects.len())).collect::<Vec<_>>());
    let x = noises(rng, rows);
    let y: Vec<f64> = (0..rows)
        .map(|i| 1.0 + 0.5 * x[i] + 0.8 * u[subject[i] - 1] + 0.15 * w[item[i] - 1] + noise(rng))
        .collect();
    json!({ "N": rows, "S": u.len(), "I": w.len(), "subject": subject, "item": item, "x": x, "y": y })
}

fn crossed(m: &Builder, data: &Data) {
    let [alpha, beta] = ["alpha", "beta"].map(|name| m.param(name, normal(0.0, 5.0)));
    let [sigma, sigma_subject, sigma_item] =
        ["sigma", "sigma_subject", "sigma_item"].map(|name| m.param(name, half_normal(1.0)));
    let u = m.params("u", data.count("S"), normal(0.0, sigma_subject));
    let w = m.params("w", data.count("I"), normal(0.0, sigma_item));
    let mean = alpha
        + beta * &data["x"]
        + u.index(&data.indices("subject"))
        + w.index(&data.indices("item"));
    m.observe("y", &data["y"], normal(mean, sigma));
}

fn survival_data(rng: &mut ChainRng) -> Value {
    let x = design(rng, 800, 5);
    let (time, event): (Vec<f64>, Vec<u8>) = x
        .iter()
        .map(|row| {
            let failure = (rng.sample::<f64, _>(Exp1)
                / (dot(row, &[0.5, -0.3, 0.0, 0.2, 0.8]) - 4.0).exp())
            .powf(1.0 / 1.5);
            let follow_up = rng.random_range(5.0..30.0);
            (failure.min(follow_up), u8::from(failure <= follow_up))
        })
        .unzip();
    json!({ "N": x.len(), "K": 5, "X": x, "time": time, "event": event })
}

/// Weibull proportional hazards. A censored row contributes only its survival.
fn survival(m: &Builder, data: &Data) {
    let alpha = m.param("alpha", normal(0.0, 5.0));
    let beta = m.params("beta", data.count("K"), normal(0.0, 2.0));
    let shape = m.param("shape", gamma(2.0, 1.0));
    let ln_cumulative_hazard =
        alpha + m.data(data.matrix("X")).dot(beta) + shape * m.data(&data["time"]).ln();
    m.add_ln_density(
        (shape.ln() + ln_cumulative_hazard) * &data["event"] - ln_cumulative_hazard.exp(),
    );
}

fn horseshoe_data(rng: &mut ChainRng) -> Value {
    let x = design(rng, 120, 30);
    let y: Vec<f64> = x.iter().map(|row| dot(row, &[2.0, -1.5, 1.0, 0.4]) + noise(rng)).collect();
    json!({ "N": x.len(), "K": 30, "X": x, "y": y })
}

fn horseshoe(m: &Builder, data: &Data) {
    let sigma = m.param("sigma", half_normal(2.0));
    let tau = m.param("tau", half_cauchy(0.1));
    let lambda = m.params("lambda", data.count("K"), half_cauchy(1.0));
    let beta = m.params("beta", data.count("K"), normal(0.0, tau * lambda));
    m.observe("y", &data["y"], normal(m.data(data.matrix("X")).dot(beta), sigma));
}

fn softmax_data(rng: &mut ChainRng) -> Value {
    let (x, mut coefficients) = (design(rng, 600, 5), design(rng, 4, 5));
    coefficients[0].fill(0.0);
    let choose = |row: &Vec<f64>| {
        let utilities =
            coefficients.iter().map(|class| dot(row, class) - rng.sample::<f64, _>(Exp1).ln());
        utilities.zip(1..).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, class)| class)
    };
    let y: Vec<usize> = x.iter().map(choose).collect();
    json!({ "N": x.len(), "K": 5, "C": 4, "X": x, "y": y })
}

/// The first class is the reference.
fn softmax(m: &Builder, data: &Data) {
    let (x, classes) = (m.data(data.matrix("X")), data.count("C"));
    let beta = m.params("beta", (data.count("K"), classes - 1), normal(0.0, 2.0));
    let logits = m.columns((0..classes).map(|class| match class {
        0 => m.data(0.0).broadcast(data.count("N")),
        _ => x.dot(beta.column(class - 1)),
    }));
    let chosen: Vec<usize> =
        data.indices("y").iter().enumerate().map(|(row, class)| row * classes + class).collect();
    m.add_ln_density(logits.reshape(logits.len()).index(&chosen) - logits.ln_sum_exp());
}

fn volatility_data(rng: &mut ChainRng) -> Value {
    let mut level = 0.0;
    let draw = |_| {
        level = 0.95 * level + 0.25 * noise(rng);
        (0.5 * (level - 1.0)).exp() * noise(rng)
    };
    json!({ "T": 300, "y": (0..300).map(draw).collect::<Vec<_>>() })
}

fn volatility(m: &Builder, data: &Data) {
    let mu = m.param("mu", normal(0.0, 5.0));
    let phi = m.param("phi", uniform(-1.0, 1.0));
    let sigma = m.param("sigma", half_normal(1.0));
    let shocks = sigma * m.params("z", data.count("T"), normal(0.0, 1.0));
    let mut levels = vec![shocks.at(0) / (1.0 - phi.square()).sqrt()];
    for t in 1..shocks.len() {
        levels.push(phi * levels[t - 1] + shocks.at(t));
    }
    m.observe("y", &data["y"], normal(0.0, (0.5 * (mu + m.concat(levels))).exp()));
}

fn dose_data(rng: &mut ChainRng) -> Value {
    let outliers = StudentT::new(4.0).expect("valid degrees");
    let dose: Vec<f64> = (0..400).map(|_| (1.0 + 1.5 * noise(rng)).exp()).collect();
    let y: Vec<f64> = dose
        .iter()
        .map(|dose| 2.0 + 6.0 / (1.0 + (3.0 / dose).powf(1.3)) + 0.7 * rng.sample(outliers))
        .collect();
    json!({ "N": dose.len(), "dose": dose, "y": y })
}

/// A dose-response curve with outliers, one observation at a time.
fn scalar_loop(m: &Builder, data: &Data) {
    let [base, effect] = ["base", "effect"].map(|name| m.param(name, normal(0.0, 10.0)));
    let ln_half_dose = m.param("ln_half_dose", normal(0.0, 2.0));
    let hill = m.param("hill", log_normal(0.0, 0.5));
    let sigma = m.param("sigma", half_normal(2.0));
    for (i, (dose, &y)) in data["dose"].iter().zip(&data["y"]).enumerate() {
        let mean = base + effect * (hill * (dose.ln() - ln_half_dose)).sigmoid();
        m.observe(&format!("y[{}]", i + 1), y, student_t(4.0, mean, sigma));
    }
}
