//! Twelve models of posteriordb.

use posterity::ndarray::{Array2, Axis, s};
use posterity::prelude::*;

use super::{Data, Describe};

/// Each model's name, and that of its data.
pub(super) const MODELS: [(&str, &str, Describe); 12] = [
    ("eight_schools", "eight_schools", eight_schools),
    ("kidiq", "kidiq", kidiq),
    ("diamonds", "diamonds", diamonds),
    ("arK", "arK", autoregression),
    ("wells", "wells_data", wells),
    ("GLMM_Poisson", "GLMM_Poisson_data", poisson_trend),
    ("irt_2pl", "irt_2pl", item_response),
    ("radon", "radon_all", radon),
    ("low_dim_gauss_mix", "low_dim_gauss_mix", normal_mixture),
    ("garch", "garch", garch),
    ("hmm", "hmm_example", hidden_markov),
    ("gp_pois_regr", "gp_pois_regr", latent_gaussian_process),
];

fn eight_schools(m: &Builder, data: &Data) {
    let mu = m.param("mu", normal(0.0, 5.0));
    let tau = m.param("tau", half_cauchy(5.0));
    let z = m.params("z", data.count("J"), normal(0.0, 1.0));
    let theta = m.derived("theta", mu + tau * z);
    m.observe("y", &data["y"], normal(theta, &data["sigma"]));
}

fn kidiq(m: &Builder, data: &Data) {
    let (school, iq) = (&data["mom_hs"], &data["mom_iq"]);
    let beta = m.params("beta", 4, flat());
    let sigma = m.param("sigma", half_cauchy(2.5));
    let mean = beta.at(0) + beta.at(1) * school + beta.at(2) * iq + beta.at(3) * school * iq;
    m.observe("kid_score", &data["kid_score"], normal(mean, sigma));
}

fn diamonds(m: &Builder, data: &Data) {
    let x = data.matrix("X").slice_move(s![.., 1..]);
    let centred = &x - x.sum_axis(Axis(0)) / x.nrows() as f64;
    let b = m.params("b", x.ncols(), normal(0.0, 1.0));
    let intercept = m.param("Intercept", student_t(3.0, 8.0, 10.0));
    let sigma = m.param("sigma", half_student_t(3.0, 10.0));
    m.observe("Y", &data["Y"], normal(intercept + m.data(&centred).dot(b), sigma));
}

fn autoregression(m: &Builder, data: &Data) {
    let (y, lags) = (&data["y"], data.count("K"));
    let alpha = m.param("alpha", normal(0.0, 10.0));
    let beta = m.params("beta", lags, normal(0.0, 10.0));
    let sigma = m.param("sigma", half_cauchy(2.5));
    let mut mean = alpha;
    for lag in 1..=lags {
        mean += beta.at(lag - 1) * &y[lags - lag..y.len() - lag];
    }
    m.observe("y", &y[lags..], normal(mean, sigma));
}

fn wells(m: &Builder, data: &Data) {
    let [distance, arsenic, association, education] =
        ["dist", "arsenic", "assoc", "educ"].map(|name| m.data(&data[name]));
    let (distance, arsenic) = ((distance - distance.mean()) / 100.0, arsenic - arsenic.mean());
    let x = m.columns([distance, arsenic, distance * arsenic, association, education / 4.0]);
    let alpha = m.param("alpha", flat());
    let beta = m.params("beta", 5, flat());
    m.observe("switched", &data["switched"], bernoulli_logit(alpha + x.dot(beta)));
}

fn poisson_trend(m: &Builder, data: &Data) {
    let year = m.data(&data["year"]);
    let alpha = m.param("alpha", uniform(-20.0, 20.0));
    let [beta1, beta2, beta3] =
        ["beta1", "beta2", "beta3"].map(|name| m.param(name, uniform(-10.0, 10.0)));
    let sigma = m.param("sigma", uniform(0.0, 5.0));
    let eps = m.params("eps", year.len(), normal(0.0, sigma));
    let ln_rate = alpha + beta1 * year + beta2 * year.powi(2) + beta3 * year.powi(3) + eps;
    m.observe("C", &data["C"], poisson_log(ln_rate));
}

fn item_response(m: &Builder, data: &Data) {
    let (items, people) = (data.count("I"), data.count("J"));
    let (item, person): (Vec<_>, Vec<_>) =
        data.matrix("y").indexed_iter().map(|(place, _)| place).unzip();
    let [sigma_theta, sigma_a, sigma_b] =
        ["sigma_theta", "sigma_a", "sigma_b"].map(|name| m.param(name, half_cauchy(2.0)));
    let mu_b = m.param("mu_b", normal(0.0, 5.0));
    let theta = m.params("theta", people, normal(0.0, sigma_theta));
    let a = m.params("a", items, log_normal(0.0, sigma_a));
    let b = m.params("b", items, normal(mu_b, sigma_b));
    m.observe(
        "y",
        &data["y"],
        bernoulli_logit(a.index(&item) * (theta.index(&person) - b.index(&item))),
    );
}

fn radon(m: &Builder, data: &Data) {
    let (counties, county) = (data.count("J"), data.indices("county_idx"));
    let sigma_y = m.param("sigma_y", half_normal(1.0));
    let [alpha, beta] = ["alpha", "beta"].map(|name| {
        let mu = m.param(&format!("mu_{name}"), normal(0.0, 10.0));
        let sigma = m.param(&format!("sigma_{name}"), half_normal(1.0));
        mu + sigma * m.params(&format!("{name}_raw"), counties, normal(0.0, 1.0))
    });
    let mean = alpha.index(&county) + beta.index(&county) * &data["floor_measure"];
    m.observe("log_radon", &data["log_radon"], normal(mean, sigma_y));
}

fn normal_mixture(m: &Builder, data: &Data) {
    let mu = m.params("mu", 2, normal(0.0, 2.0).ordered());
    let sigma = m.params("sigma", 2, half_normal(2.0));
    let theta = m.param("theta", beta(5.0, 5.0));
    let component = |k| normal(mu.at(k), sigma.at(k));
    m.observe("y", &data["y"], mixture([(theta, component(0)), (1.0 - theta, component(1))]));
}

fn garch(m: &Builder, data: &Data) {
    let y = &data["y"];
    let mu = m.param("mu", flat());
    let alpha0 = m.param("alpha0", flat().above(0.0));
    let alpha1 = m.param("alpha1", flat().above(0.0).below(1.0));
    let beta1 = m.param("beta1", flat().above(0.0).below(1.0 - alpha1));
    let mut variances = vec![m.data(data["sigma1"][0]).square()];
    for t in 1..y.len() {
        variances.push(alpha0 + alpha1 * (y[t - 1] - mu).square() + beta1 * variances[t - 1]);
    }
    m.observe("y", y, normal(mu, m.concat(variances).sqrt()));
}

fn hidden_markov(m: &Builder, data: &Data) {
    let y = m.data(&data["y"]);
    let transition = m.rows(["theta1", "theta2"].map(|name| m.params(name, 2, dirichlet(1.0))));
    let mu = m.params("mu", 2, flat().above(0.0).ordered());
    m.add_ln_density(normal([3.0, 10.0], 1.0).ln_density(mu));
    let ln_emissions = m.rows([0, 1].map(|state| normal(mu.at(state), 1.0).ln_density(y)));
    m.add_ln_density(m.hidden_markov([0.5, 0.5], transition, ln_emissions));
}

fn latent_gaussian_process(m: &Builder, data: &Data) {
    let (x, size) = (&data["x"], data.count("N"));
    let squared_distances = Array2::from_shape_fn((size, size), |(i, j)| (x[i] - x[j]).powi(2));
    let rho = m.param("rho", gamma(25.0, 4.0));
    let alpha = m.param("alpha", half_normal(2.0));
    let z = m.params("z", size, normal(0.0, 1.0));
    let kernel = alpha.square() * (-0.5 / rho.square() * &squared_distances).exp();
    let f = m.derived("f", (kernel + &(Array2::<f64>::eye(size) * 1e-10)).cholesky().dot(z));
    m.observe("k", &data["k"], poisson_log(f));
}
