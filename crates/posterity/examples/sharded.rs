//! A logistic regression whose rows are spread over MPI ranks:
//!
//! ```sh
//! cargo build --release --example sharded --features mpi
//! mpirun -n 2 target/release/examples/sharded [CHECKPOINT_FOLDER]
//! ```

use posterity::core::ChainRng;
use posterity::core::rand::RngExt;
use posterity::ndarray::{Array2, aview1};
use posterity::prelude::*;

const ROWS: usize = 20_000;
const SLOPES: [f64; 3] = [1.0, -2.0, 0.5];

fn main() -> posterity::Result<()> {
    posterity::mpi::run(|ranks| {
        // A real job would read its own file here. No rank sees another's rows.
        let (rows, mut rng) = (ranks.share(ROWS).len(), ChainRng::new(1, ranks.rank()));
        let x = Array2::from_shape_fn((rows, SLOPES.len()), |_| rng.random_range(-1.0..1.0));
        let y: Vec<bool> =
            x.dot(&aview1(&SLOPES)).iter().map(|logit| rng.random_bool(logit.sigmoid())).collect();

        let shard = Model::build(|m| {
            let slopes = m.params("slope", SLOPES.len(), normal(0.0, 2.5));
            m.observe("y", &y, bernoulli_logit(m.data(&x).dot(slopes)));
        })?;
        ranks.lead(shard, |posterior| {
            let mut fit = posterity::fit(posterior).threads(1);
            if let Some(folder) = std::env::args_os().nth(1) {
                fit = fit.checkpoint(folder);
            }
            println!("{}", fit.run()?);
            Ok(())
        })?;
        Ok(())
    })
}
