//! The yearly flow of the Nile as a local level: exactly by Kalman, and by particles.

use posterity_smc::*;

const START: (f64, f64) = (1000.0, 300.0);
const STEP_SD: f64 = 38.3;
const NOISE_SD: f64 = 122.9;

struct LocalLevel;

impl StateSpace<1> for LocalLevel {
    type Observation = f64;

    #[inline(always)]
    fn initial<T: Real>(&self, noise: &mut impl Noise<T>) -> [T; 1] {
        [noise.normal() * START.1 + START.0]
    }

    #[inline(always)]
    fn transition<T: Real>(&self, _: usize, [level]: [T; 1], noise: &mut impl Noise<T>) -> [T; 1] {
        [level + noise.normal() * STEP_SD]
    }

    #[inline(always)]
    fn ln_observation<T: Real>(&self, _: usize, [level]: [T; 1], flow: &f64) -> T {
        ln_normal(level - *flow, NOISE_SD)
    }
}

impl StateDensity<1> for LocalLevel {
    #[inline(always)]
    fn ln_initial<T: Real>(&self, [level]: [T; 1]) -> T {
        ln_normal(level - START.0, START.1)
    }

    #[inline(always)]
    fn ln_transition<T: Real>(&self, _: usize, [before]: [T; 1], [level]: [T; 1]) -> T {
        ln_normal(level - before, STEP_SD)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/data/nile.csv"))?;
    let flows = text.lines().skip(1).filter_map(|line| Some(line.split_once(',')?.1.parse()));
    let flows = flows.collect::<Result<Vec<f64>, _>>()?;

    let mut kalman = Kalman::new(LinearGaussian::local_level(START.0, START.1, STEP_SD, NOISE_SD))?;
    let exact = kalman.smooth(flows.chunks(1))?;
    let mut filter = FilterBuilder::new(5000).bootstrap(LocalLevel)?;
    let paths = filter.smooth(&flows, 1000)?;

    println!(
        "log likelihood: {:.2} exactly, {:.2} by particles",
        kalman.ln_likelihood(),
        filter.ln_likelihood()
    );
    println!("year   flow   level, exactly   by particles");
    for time in (0..flows.len()).step_by(9) {
        let (level, draws) = (&exact[time], paths.get(&format!("state[{}]", time + 1))?);
        let (mean, sd) = (level.mean[0], level.covariance[[0, 0]].sqrt());
        let (drawn_mean, drawn_sd) = (draws.sum() / 1000.0, draws.std(1.0));
        println!(
            "{}  {:5}  {mean:10.0} ± {sd:.0}  {drawn_mean:8.0} ± {drawn_sd:.0}",
            1871 + time,
            flows[time]
        );
    }
    Ok(())
}
