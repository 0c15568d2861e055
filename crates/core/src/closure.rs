use crate::{ChainRng, Column, Error, Gradient, LogDensity, Objective, Result, find_start};

/// A target made from a closure.
#[derive(Clone, Debug)]
pub struct Density<F> {
    dim: usize,
    function: F,
    names: Option<Vec<String>>,
    start: Option<Vec<f64>>,
}

/// A closure that gives the log density alone.
#[derive(Clone, Debug)]
pub struct ValueOnly<F> {
    function: F,
    shifted: Vec<f64>,
}

/// A closure that gives the log density and writes its gradient.
#[derive(Clone, Debug)]
pub struct WithGradient<F> {
    function: F,
    unused_gradient: Vec<f64>,
}

/// What [`Density`] asks of either kind of closure.
pub trait Function {
    fn value(&mut self, x: &[f64]) -> f64;
    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;
}

impl<F: FnMut(&[f64]) -> f64> Density<ValueOnly<F>> {
    /// A target from its log density. The gradient comes from central differences, at `2 * dim`
    /// more calls. Hamiltonian samplers stay exact under an inexact gradient; they only slow down.
    pub fn new(dim: usize, ln_density: F) -> Self {
        let function = ValueOnly { function: ln_density, shifted: vec![0.0; dim] };
        Self { dim, function, names: None, start: None }
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> f64> Density<WithGradient<F>> {
    /// A target from a closure that returns the log density and writes the gradient to its second
    /// argument. [`check_gradient`](crate::check_gradient) tells whether the two agree.
    pub fn with_gradient(dim: usize, ln_density_and_gradient: F) -> Self {
        let function =
            WithGradient { function: ln_density_and_gradient, unused_gradient: vec![0.0; dim] };
        Self { dim, function, names: None, start: None }
    }
}

impl<F> Density<F> {
    /// Names the coordinates, in place of `x[1]`, `x[2]`, ….
    pub fn named<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        self.check_length("names", names.len())?;
        self.names = Some(names);
        Ok(self)
    }

    /// Starts every chain at `start`, in place of a random point.
    pub fn starting_at(mut self, start: &[f64]) -> Result<Self> {
        self.check_length("starting values", start.len())?;
        self.start = Some(start.to_vec());
        Ok(self)
    }

    fn check_length(&self, what: &str, length: usize) -> Result<()> {
        if length == self.dim {
            return Ok(());
        }
        Err(Error::Shape(format!("{length} {what} for a density of dimension {}", self.dim)))
    }
}

impl<F: FnMut(&[f64]) -> f64> Function for ValueOnly<F> {
    fn value(&mut self, x: &[f64]) -> f64 {
        (self.function)(x)
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        // The step is relative, since the unit is unknown. If rounding would swamp the difference
        // it widens, and if the density bends or ends within it, it narrows.
        const RESCALINGS: usize = 8;
        let value = (self.function)(x);
        if !value.is_finite() {
            return value;
        }
        let rounding = f64::EPSILON * value.abs().max(1.0);
        self.shifted.copy_from_slice(x);
        for (i, slope) in gradient.iter_mut().enumerate() {
            let mut step = if x[i] == 0.0 { 1e-6 } else { 1e-6 * x[i].abs() };
            for _ in 0..RESCALINGS {
                let (above, below) = (x[i] + step, x[i] - step);
                let [high, low] = [above, below].map(|shifted| {
                    self.shifted[i] = shifted;
                    (self.function)(&self.shifted) - value
                });
                *slope = (high - low) / (above - below);
                if !slope.is_finite() || (high + low).abs() > 1e-2 {
                    step /= 30.0;
                } else if high.abs().max(low.abs()) < 1e4 * rounding {
                    step *= 100.0;
                } else {
                    break;
                }
            }
            self.shifted[i] = x[i];
        }
        value
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> f64> Function for WithGradient<F> {
    fn value(&mut self, x: &[f64]) -> f64 {
        (self.function)(x, &mut self.unused_gradient)
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        (self.function)(x, gradient)
    }
}

impl<F: Function> LogDensity for Density<F> {
    fn dim(&self) -> usize {
        self.dim
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.check_length("coordinates", x.len())?;
        Ok(self.function.value(x))
    }

    fn outputs(&self) -> Vec<Column> {
        match &self.names {
            Some(names) => names.iter().map(Column::parameter).collect(),
            None => Column::numbered(self.dim),
        }
    }

    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        let Some(start) = self.start.clone() else {
            return find_start(self, rng);
        };
        match self.function.value(&start) {
            value if value.is_finite() => Ok(start),
            value => Err(Error::NoStart(format!("the log density is {value} at {start:?}"))),
        }
    }
}

impl<F: Function> Gradient for Density<F> {
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.check_length("coordinates", x.len())?;
        self.check_length("gradient entries", gradient.len())?;
        Ok(self.function.value_and_gradient(x, gradient))
    }

    /// A closure has no parts, so it is either objective.
    fn objective_and_gradient(&mut self, _: Objective, x: &[f64], to: &mut [f64]) -> Result<f64> {
        self.ln_density_and_gradient(x, to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_find_the_gradient_in_any_unit_and_origin() {
        for (mean, sd) in [(0.0, 1.0), (0.0, 1e-9), (0.0, 1e9), (1e9, 1.0)] {
            let mut target = Density::new(1, |x| -((x[0] - mean) / sd).cosh());
            let mut gradient = [0.0];
            target.ln_density_and_gradient(&[mean + 0.5 * sd], &mut gradient).unwrap();
            assert!(
                (gradient[0] * sd / 0.5f64.sinh() + 1.0).abs() < 1e-2,
                "{mean} {sd} {gradient:?}"
            );
        }
    }

    #[test]
    fn a_density_that_is_nowhere_finite_has_no_start() {
        let error =
            Density::new(2, |_| f64::NAN).starting_point(&mut ChainRng::new(1, 0)).unwrap_err();
        assert!(matches!(error, Error::NoStart(_)) && error.to_string().contains("NaN"));
    }
}
