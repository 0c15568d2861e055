//! Carbon dioxide at Mauna Loa as a trend, a season that may drift, swings and noise. It is
//! fitted to the years before 1997, and tried on those after.

use posterity::nonparametric::gp::{Gp, matern32, periodic, rational_quadratic, rbf};
use posterity::regression::Table;

/// The first of January 1997, in days since 1970.
const CUT: f64 = 9862.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/data/co2.csv");
    let table: Table = std::fs::read_to_string(path)?.parse()?;
    let weeks = table.numbers("date")?.into_iter().zip(table.numbers("co2")?);
    let (days, co2): (Vec<f64>, Vec<f64>) = weeks.filter(|(_, co2)| !co2.is_nan()).unzip();
    let cut = days.partition_point(|&day| day < CUT);

    let gp = Gp::new(rbf() + periodic() * rbf() + rational_quadratic() + matern32())
        .input_names(["day"]);
    let fit = gp.fit(&days[..cut], &co2[..cut])?;
    fit.hyperparameters().iter().for_each(|(name, value)| println!("{name:22}{value:12.3}"));
    println!("log evidence {:.1}\n\nyear     seen   forecast", fit.ln_evidence());
    for (i, at) in (cut..).zip(fit.predict(&days[cut..])?).step_by(26) {
        let year = 1970.0 + days[i] / 365.2425;
        println!("{year:.1}  {:.1}  {:.1} ± {:.1}", co2[i], at.mean, at.observation_sd);
    }
    Ok(())
}
