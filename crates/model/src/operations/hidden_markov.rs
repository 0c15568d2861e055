use posterity_core::Error;
use posterity_math::simd;
use posterity_math::sums::dot;
use posterity_math::{Real, vectorize};

use super::{Operation, add_scaled};
use crate::{Builder, Expr, Operand, Shape};

impl Builder {
    /// The log likelihood of a hidden Markov model with its states summed out.
    ///
    /// `initial` holds the probability of each of K first states, `transition` is K × K with a row
    /// for each state that is left, and `ln_emissions` is K × T: the log density of each of T
    /// observations under each state.
    pub fn hidden_markov<'m>(
        &'m self,
        initial: impl Into<Operand<'m>>,
        transition: impl Into<Operand<'m>>,
        ln_emissions: Expr<'m>,
    ) -> Expr<'m> {
        let (initial, transition) = (self.data(initial), self.data(transition));
        match (initial.shape, transition.shape, ln_emissions.shape) {
            (Shape::Vector(states @ 1..), square, Shape::Matrix(rows, steps @ 1..)) if rows == states && square == Shape::Matrix(states, states) => {
                self.call(ForwardAlgorithm { states, steps }, [initial, transition, ln_emissions], Shape::Scalar)
            }
            (initial, transition, emissions) => self.fail(Error::Shape(format!(
                "a hidden Markov model needs a vector of K, a K × K matrix and a K × T matrix, not {initial}, {transition} and {emissions}"
            ))),
        }
    }
}

struct ForwardAlgorithm {
    states: usize,
    steps: usize,
}

/// The scratch space, by time step and then state.
struct Tables<'a> {
    /// Emission densities, each step's times a factor that keeps `filtered` in range.
    emissions: &'a mut [f64],
    /// In proportion to the probability of each state given the observations so far.
    filtered: &'a mut [f64],
    vectors: &'a mut [f64],
}

impl ForwardAlgorithm {
    fn tables<'a>(&self, scratch: &'a mut [f64]) -> Tables<'a> {
        let (emissions, rest) = scratch.split_at_mut(self.states * self.steps);
        let (filtered, vectors) = rest.split_at_mut(self.states * self.steps);
        Tables { emissions, filtered, vectors }
    }
}

/// Calls a method with the number of states as a constant where it is small, so that loops unroll.
macro_rules! unrolled {
    ($self:ident . $method:ident ($($arg:expr),*)) => {
        match $self.states {
            2 => $self.$method(2, $($arg),*),
            3 => $self.$method(3, $($arg),*),
            4 => $self.$method(4, $($arg),*),
            states => $self.$method(states, $($arg),*),
        }
    };
}

impl Operation for ForwardAlgorithm {
    fn forward(&self, input: &[f64], output: &mut [f64], scratch: &mut [f64]) {
        output[0] = unrolled!(self.filter(input, scratch));
    }

    fn backward(
        &self,
        input: &[f64],
        _: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        scratch: &mut [f64],
    ) {
        unrolled!(self.smooth(input, output_gradient[0], input_gradient, scratch));
    }

    fn scratch_len(&self) -> usize {
        2 * self.states * (self.steps + 1) + self.steps
    }
}

impl ForwardAlgorithm {
    #[inline(always)]
    fn filter(&self, states: usize, input: &[f64], scratch: &mut [f64]) -> f64 {
        const SMALL: f64 = 1e-60;
        let steps = self.steps;
        let (initial, rest) = input.split_at(states);
        let (transition, ln_emissions) = rest.split_at(states * states);
        let Tables { emissions, filtered, vectors } = self.tables(scratch);
        let (predicted, shifts) = vectors.split_at_mut(2 * states);
        let predicted = &mut predicted[..states];

        // Each step's densities are taken relative to its largest.
        shifts.fill(f64::MIN);
        for row in ln_emissions.chunks_exact(steps) {
            shifts
                .iter_mut()
                .zip(row)
                .for_each(|(shift, &value)| *shift = if value > *shift { value } else { *shift });
        }
        for (t, step) in filtered.chunks_exact_mut(states).enumerate() {
            step.iter_mut()
                .enumerate()
                .for_each(|(k, value)| *value = ln_emissions[k * steps + t] - shifts[t]);
        }
        vectorize!(s => simd::map(s, filtered, emissions, #[inline(always)] |x| x.exp()));

        let (mut ln_likelihood, mut total) = (0.0, 1.0);
        predicted.copy_from_slice(initial);
        for (t, (emission, filtered)) in
            emissions.chunks_exact_mut(states).zip(filtered.chunks_exact_mut(states)).enumerate()
        {
            total = dot(predicted, emission);
            if !(SMALL..1.0 / SMALL).contains(&total) {
                // Rescale, by the states that matter: the one that fits best may be ruled out.
                let at = |k: usize| ln_emissions[k * steps + t];
                shifts[t] = (0..states).map(|k| at(k) + predicted[k].ln()).fold(f64::MIN, f64::max);
                emission
                    .iter_mut()
                    .enumerate()
                    .for_each(|(k, value)| *value = (at(k) - shifts[t]).min(700.0).exp());
                total = dot(predicted, emission);
                if total == 0.0 {
                    return f64::NEG_INFINITY;
                }
            }
            ln_likelihood += shifts[t];
            for k in 0..states {
                filtered[k] = predicted[k] * emission[k];
            }
            for (k, predicted) in predicted.iter_mut().enumerate() {
                *predicted = filtered
                    .iter()
                    .zip(transition.chunks_exact(states))
                    .map(|(share, row)| share * row[k])
                    .sum();
            }
        }
        ln_likelihood + total.ln()
    }

    #[inline(always)]
    fn smooth(
        &self,
        states: usize,
        input: &[f64],
        slope: f64,
        input_gradient: &mut [f64],
        scratch: &mut [f64],
    ) {
        let steps = self.steps;
        let transition = &input[states..][..states * states];
        let (initial_gradient, rest) = input_gradient.split_at_mut(states);
        let (transition_gradient, emission_gradient) = rest.split_at_mut(states * states);
        let Tables { emissions, filtered, vectors } = self.tables(scratch);
        // The slopes of the output in one step's filtered and predicted probabilities.
        let (by_filtered, by_predicted) = vectors[..2 * states].split_at_mut(states);
        by_filtered.fill(slope / filtered[(steps - 1) * states..].iter().sum::<f64>());
        for (t, (emission, filtered)) in
            emissions.chunks_exact(states).zip(filtered.chunks_exact(states)).enumerate().rev()
        {
            if t + 1 < steps {
                for (k, (row, row_gradient)) in transition
                    .chunks_exact(states)
                    .zip(transition_gradient.chunks_exact_mut(states))
                    .enumerate()
                {
                    by_filtered[k] = dot(row, by_predicted);
                    add_scaled(row_gradient, filtered[k], by_predicted);
                }
            }
            for k in 0..states {
                emission_gradient[k * steps + t] = by_filtered[k] * filtered[k];
                by_predicted[k] = by_filtered[k] * emission[k];
            }
        }
        initial_gradient.copy_from_slice(by_predicted);
    }
}
