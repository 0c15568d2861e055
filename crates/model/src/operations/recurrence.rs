use super::Operation;

/// `x[t] = factor[t] x[t - 1] + term[t]`, from the factors, the terms and the first `x`.
pub(crate) struct LinearRecurrence;

/// Two steps, of which the second does not wait for the first.
#[inline(always)]
fn two_steps(x: f64, factors: [f64; 2], terms: [f64; 2]) -> [f64; 2] {
    [factors[0] * x + terms[0], factors[1] * factors[0] * x + (factors[1] * terms[0] + terms[1])]
}

impl Operation for LinearRecurrence {
    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        let len = output.len();
        let (factors, terms, mut x) = (&input[..len], &input[len..2 * len], input[2 * len]);
        let (pairs, odd) = output.as_chunks_mut();
        for ((pair, &factors), &terms) in
            pairs.iter_mut().zip(factors.as_chunks().0).zip(terms.as_chunks().0)
        {
            *pair = two_steps(x, factors, terms);
            x = pair[1];
        }
        odd.fill(factors[len - 1] * x + terms[len - 1]);
    }

    fn backward(
        &self,
        input: &[f64],
        output: &[f64],
        output_gradient: &[f64],
        input_gradient: &mut [f64],
        _: &mut [f64],
    ) {
        let len = output.len();
        let (by_factor, rest) = input_gradient.split_at_mut(len);
        let (by_term, by_start) = rest.split_at_mut(len);
        // The slope in each term follows the same kind of recurrence, backwards.
        let (factors, terms, mut slope) =
            (&input[1..len], &output_gradient[..len - 1], output_gradient[len - 1]);
        by_term[len - 1] = slope;
        let (odd, pairs) = by_term[..len - 1].as_rchunks_mut();
        for ((pair, &[f0, f1]), &[t0, t1]) in
            pairs.iter_mut().zip(factors.as_rchunks().1).zip(terms.as_rchunks().1).rev()
        {
            let [later, earlier] = two_steps(slope, [f1, f0], [t1, t0]);
            (*pair, slope) = ([earlier, later], earlier);
        }
        if let [first] = odd {
            *first = factors[0] * slope + terms[0];
        }
        by_start[0] = by_term[0] * input[0];
        by_factor[0] = by_term[0] * input[2 * len];
        by_factor[1..]
            .iter_mut()
            .zip(&by_term[1..])
            .zip(output)
            .for_each(|((out, slope), x)| *out = slope * x);
    }
}
