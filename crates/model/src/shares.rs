//! The machines that compute a gradient between them.

use std::sync::Arc;

use posterity_core::cores;

use crate::program::{Machine, Program};

/// One machine for each share of the rows.
#[derive(Clone)]
pub(crate) struct Shares(Vec<Machine>);

impl Shares {
    pub fn new(programs: &[Arc<Program>], tuning: &[f64]) -> Self {
        Self(programs.iter().map(|program| Machine::new(Arc::clone(program), tuning)).collect())
    }

    pub fn tune(&mut self, tuning: &[f64]) {
        self.0.iter_mut().for_each(|machine| machine.tune(tuning));
    }

    /// The estimate of the log density and its gradient from one share.
    #[inline]
    pub fn one(&mut self, share: usize, x: &[f64], gradient: &mut [f64]) -> f64 {
        let machine = &mut self.0[share];
        machine.run(x);
        gradient.copy_from_slice(machine.output(1));
        machine.output(0)[0]
    }

    /// The mean over all shares, on at most `threads` threads or else on all cores.
    #[inline]
    pub fn mean(&mut self, x: &[f64], gradient: &mut [f64], threads: Option<usize>) -> f64 {
        if self.0.len() == 1 { self.one(0, x, gradient) } else { self.all(x, gradient, threads) }
    }

    fn all(&mut self, x: &[f64], gradient: &mut [f64], threads: Option<usize>) -> f64 {
        let count = self.0.len();
        let run = |machines: &mut [Machine]| machines.iter_mut().for_each(|machine| machine.run(x));
        let (own, others) =
            self.0.split_at_mut(count.div_ceil(threads.unwrap_or_else(cores).max(1)));
        if others.is_empty() {
            run(own);
        } else {
            rayon::in_place_scope(|scope| {
                others.chunks_mut(own.len()).for_each(|theirs| scope.spawn(move |_| run(theirs)));
                run(own);
            });
        }
        // The order of these sums is the same on any number of threads.
        let (weight, mut ln_density) = (1.0 / count as f64, 0.0);
        gradient.fill(0.0);
        for machine in &self.0 {
            ln_density += weight * machine.output(0)[0];
            gradient
                .iter_mut()
                .zip(machine.output(1))
                .for_each(|(sum, part)| *sum += weight * part);
        }
        ln_density
    }
}
