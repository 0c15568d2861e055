//! Gaussian processes, from fifty points to a million.
//!
//! A hyperparameter that is given is held, and the others are learnt from the evidence.
//!
//! ```
//! use posterity_nonparametric::gp::{Gp, matern52};
//!
//! let x: Vec<f64> = (0..50).map(|i| f64::from(i) / 5.0).collect();
//! let y: Vec<f64> = x.iter().map(|x| x.sin() + 0.1 * (40.0 * x * x).sin()).collect();
//! let fit = Gp::new(matern52()).fit(&x, &y)?;
//! let at = fit.predict(&[2.5])?[0];
//! assert!((at.mean - 2.5f64.sin()).abs() < 3.0 * at.latent_sd);
//! # Ok::<(), posterity_nonparametric::Error>(())
//! ```

mod classifier;
mod evidence;
mod fit;
mod kernel;
mod learn;
mod mean;
mod model;
mod periods;
mod points;
mod problem;
mod solver;
mod starts;
mod stored;

pub use classifier::{Classification, GpClassifier};
pub use evidence::Evidence;
pub use fit::{GpFit, Predicted};
pub use kernel::{
    Covariance, Kernel, Part, constant, custom, linear, matern12, matern32, matern52, periodic,
    rational_quadratic, rbf, white,
};
pub use mean::Mean;
pub use model::{Gp, Method, Noise};
pub use points::Inputs;
pub use problem::Solution;
pub use stored::SavedGp;
