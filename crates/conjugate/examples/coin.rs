//! Four heads in every five: the predictive probability approaches the maximum-likelihood estimate.

use posterity_conjugate::{BetaBernoulli, Posterior, Result};

fn main() -> Result<()> {
    println!("tosses  MLE  predictive");
    for rounds in [1, 10, 100, 1000] {
        let mut coin = Posterior::new(BetaBernoulli::flat())?;
        coin.extend(&[true, true, true, true, false].repeat(rounds))?;
        println!("{:6}  {}  {:.5}", 5 * rounds, coin.mle()?, coin.predictive()?.probability());
    }
    Ok(())
}
