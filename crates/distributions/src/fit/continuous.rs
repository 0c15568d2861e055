use posterity_math::Real;
use posterity_math::roots::root_between;
use posterity_math::special::{
    bessel_ratio_complement, digamma, exp_excess, ln_minus_digamma, ln_ratio,
};
use posterity_math::sums::{mean, mean_of, median, root_mean_square};

use super::*;
use crate::{Dirichlet, Family, Gamma, Gumbel, Normal};

fit!(Normal, |data| {
    check_spread(data, Support::REAL)?;
    let mean = mean(data);
    Self::new(mean, root_mean_square(data, mean))
});

fit!(HalfNormal, |data| {
    check_not_all_zero(data)?;
    Self::new(root_mean_square(data, 0.0))
});

pub(super) fn check_not_all_zero(data: &[f64]) -> Result<()> {
    check(data, NON_NEGATIVE)?;
    if data.iter().any(|&x| x > 0.0) { Ok(()) } else { Err(no_maximum("every value is 0")) }
}

fit!(LogNormal, |data| {
    let (unit, _) = check_spread(data, POSITIVE)?;
    let logs = Normal::fit(&data.iter().map(|&x| ln_ratio(x, unit)).collect::<Vec<_>>())?;
    Self::new(logs.mean() + unit.ln(), logs.sd())
});

fit!(Laplace, |data| {
    check_spread(data, Support::REAL)?;
    let median = median(data.to_vec());
    Self::new(median, mean_of(data, |x| (x - median).abs()))
});

fit!(Logistic, |data| {
    let normal = Normal::fit(data)?;
    let standard: Vec<f64> = data.iter().map(|x| (x - normal.mean()) / normal.sd()).collect();
    let location = |scale: f64| {
        let balance = |at: f64| mean_of(&standard, |x| (0.5 * (x - at) / scale).tanh());
        // The location lies among the central quantiles, which are within two sds of the mean.
        let reach = 2.0 + 2.0 * scale;
        root_between(balance, (-reach, balance(-reach)), (reach, balance(reach)))
    };
    let slope = |scale: f64| {
        let at = location(scale);
        mean_of(&standard, |x| (x - at) * (0.5 * (x - at) / scale).tanh()) - scale
    };
    let scale = solve(slope, 0.55);
    Self::new(normal.mean() + normal.sd() * location(scale), normal.sd() * scale)
});

fit!(Uniform, |data| {
    let (lower, upper) = check_spread(data, Support::REAL)?;
    Self::new(lower, upper)
});

fit!(Exponential, |data| {
    check_not_all_zero(data)?;
    Self::new(mean(data).recip())
});

fit!(Gamma, |data| {
    check_spread(data, POSITIVE)?;
    let mean = mean(data);
    // The log of the mean less the mean of the logs, as a sum of positive terms.
    let spread = mean_of(data, |x| exp_excess(ln_ratio(x, mean)));
    let shape = solve(|shape| ln_minus_digamma(shape) - spread, 0.5 / spread);
    Self::new(shape, shape / mean)
});

fit!(InverseGamma, |data| {
    check_spread(data, POSITIVE)?;
    Self::from_parameters(
        Gamma::fit(&data.iter().map(|x| x.recip()).collect::<Vec<_>>())?.parameters(),
    )
});

fit!(ChiSquared, |data| {
    check(data, POSITIVE)?;
    let mean_ln = mean_of(data, |x| (0.5 * x).ln());
    Self::new(2.0 * solve(|shape| mean_ln - digamma(shape), mean_ln.exp() + 0.5))
});

fit!(Beta, |data| {
    check_spread(data, Support::between(0.0, 1.0))?;
    if let Some(i) = data.iter().position(|&x| x == 0.0 || x == 1.0) {
        let expected = "strictly between 0 and 1";
        return Err(Error::out_of_range(format!("data[{}]", i + 1), data[i], expected));
    }
    let fitted =
        Dirichlet::with_mean_logs(&[mean_of(data, f64::ln), mean_of(data, |x| (-x).ln_1p())])?;
    Self::new(fitted.concentrations()[0], fitted.concentrations()[1])
});

fit!(Gumbel, |data| {
    let (lowest, _) = check_spread(data, Support::REAL)?;
    let unit = mean_of(data, |x| x - lowest);
    let excess: Vec<f64> = data.iter().map(|x| (x - lowest) / unit).collect();
    let weight = |scale: f64| mean_of(&excess, |x| (-x / scale).exp());
    let slope =
        |scale: f64| 1.0 - scale - mean_of(&excess, |x| x * (-x / scale).exp()) / weight(scale);
    let scale = solve(slope, 0.5);
    Self::new(lowest - unit * scale * weight(scale).ln(), unit * scale)
});

fit!(Weibull, |data| {
    let (_, unit) = check_spread(data, POSITIVE)?;
    let logs = Gumbel::fit(&data.iter().map(|&x| ln_ratio(unit, x)).collect::<Vec<_>>())?;
    Self::new(logs.scale().recip(), unit * (-logs.location()).exp())
});

fit!(Pareto, |data| {
    let (minimum, _) = check_spread(data, POSITIVE)?;
    Self::new(minimum, mean_of(data, |x| ln_ratio(x, minimum)).recip())
});

fit!(VonMises, |data| {
    check_spread(data, Support::REAL)?;
    let location = mean_of(data, f64::sin).atan2(mean_of(data, f64::cos));
    let spread = mean_of(data, |x| 2.0 * (0.5 * (x - location)).sin().square());
    if spread < 1e-30 {
        return Err(no_maximum("every angle is the same"));
    }
    let slope = |concentration| bessel_ratio_complement(concentration) - spread;
    Self::new(location, if spread < 1.0 { solve(slope, 0.5 / spread) } else { 0.0 })
});
