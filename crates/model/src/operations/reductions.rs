use posterity_math::sums::ln_sum_exp;

use super::Operation;

pub(crate) struct CumulativeSum;

fn accumulate<'a>(pairs: impl Iterator<Item = (&'a mut f64, &'a f64)>) {
    let mut sum = 0.0;
    for (out, value) in pairs {
        sum += value;
        *out = sum;
    }
}

impl Operation for CumulativeSum {
    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        accumulate(output.iter_mut().zip(input));
    }

    fn backward(
        &self,
        _: &[f64],
        _: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        _: &mut [f64],
    ) {
        accumulate(input_gradient.iter_mut().zip(output_gradient).rev());
    }
}

pub(crate) struct LnSumExp;

impl Operation for LnSumExp {
    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        output[0] = ln_sum_exp(input);
    }

    fn backward(
        &self,
        input: &[f64],
        output: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        _: &mut [f64],
    ) {
        if output[0].is_finite() {
            input_gradient
                .iter_mut()
                .zip(input)
                .for_each(|(slope, x)| *slope = output_gradient[0] * (x - output[0]).exp());
        }
    }
}
