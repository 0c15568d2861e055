use clap::Args;
use posterity::Result;
use posterity::conjugate::{BetaBinomial, Posterior, compare_arms};
use posterity::diagnostics::text::{Precision, Table};
use posterity::distributions::Beta;

use crate::outcome::Outcome;

/// Compare the success rates of two or more arms, exactly
#[derive(Args)]
#[command(after_help = "Example:\n  posterity ab 120/1000 145/1000")]
pub struct Ab {
    /// The outcome of each arm
    #[arg(value_name = "SUCCESSES/TRIALS", required = true, num_args = 2.., value_parser = counts)]
    arms: Vec<(u64, u64)>,
    /// The shapes of the beta prior on each rate
    #[arg(long, value_name = "A,B", default_value = "1,1", value_parser = prior)]
    prior: Beta,
}

fn pair<T: std::str::FromStr>(text: &str, separator: char) -> Option<(T, T)> {
    let (first, second) = text.split_once(separator)?;
    first.trim().parse().ok().zip(second.trim().parse().ok())
}

fn counts(text: &str) -> Result<(u64, u64), String> {
    match pair(text, '/') {
        Some((successes, trials)) if successes <= trials => Ok((successes, trials)),
        Some(_) => Err("there are more successes than trials".into()),
        None => Err("expected two whole numbers, such as 120/1000".into()),
    }
}

fn prior(text: &str) -> Result<Beta, String> {
    let (alpha, beta) = pair(text, ',').ok_or("expected two numbers, such as 0.5,0.5")?;
    Beta::new(alpha, beta).map_err(|error| error.to_string())
}

impl Ab {
    pub fn run(self) -> Result<Outcome> {
        let rate = |counts| {
            let mut posterior = Posterior::new(BetaBinomial::new(self.prior))?;
            posterior.add(counts).and_then(|()| posterior.distribution())
        };
        let arms = compare_arms(&self.arms.iter().map(rate).collect::<Result<Vec<_>>>()?)?;
        let mut table = Table::new(["Arm", "mean", "5%", "95%", "P(best)", "expected loss"]);
        for ((arm, (successes, trials)), place) in arms.iter().zip(&self.arms).zip(1..) {
            let precision = Precision::for_spread(0.3 * (arm.q95 - arm.q5), arm.mean);
            let [mean, q5, q95] = [arm.mean, arm.q5, arm.q95].map(|x| precision.format(x));
            let [best, loss] = [arm.probability_best, arm.expected_loss]
                .map(|x| Precision::significant(x, 3).format(x));
            table.push([format!("{place}: {successes}/{trials}"), mean, q5, q95, best, loss]);
        }
        let mut outcome = Outcome::default();
        let [alpha, beta] = self.prior.parameters();
        outcome
            .paragraph(format!("Prior: beta({alpha}, {beta})"))
            .paragraph(table)
            .key("arms", arms);
        Ok(outcome)
    }
}
