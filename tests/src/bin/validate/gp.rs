//! Gaussian processes, against scikit-learn and one method against another.

#[path = "../../../../crates/nonparametric/tests/gp/oracles.rs"]
mod oracles;

use posterity_validate::{Checks, Method, enrol};

enrol! { Method::new("gp", gp) }

fn gp(checks: &mut Checks) {
    checks.exact("regression matches scikit-learn", 1e-8, oracles::regression_by_scikit_learn);
    checks.exact(
        "classification matches scikit-learn",
        1e-8,
        oracles::classification_by_scikit_learn,
    );
    checks.exact("a batch equals single points", 1e-10, oracles::batch_by_single_points);
    checks.exact("state space equals dense", 1e-8, oracles::state_space_by_dense);
    checks.exact("inducing points at the data equal dense", 1e-8, oracles::inducing_by_dense);
}
