//! `cargo xtask validate`: every registered sampler, and one module of checks for each crate with
//! other methods.

mod conjugate;
mod distributions;
mod gp;
mod mcmc;
mod nonparametric;
mod smc;
mod variational;

use posterity_mcmc as _;

fn main() -> std::process::ExitCode {
    posterity_validate::main()
}
