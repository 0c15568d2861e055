use ndarray::{Array2, ArrayView2};
use posterity_math::Real;
use posterity_math::simd::{Buffer, Lanes, PackedMatrix, Simd};
use serde::{Deserialize, Serialize};

/// The map `x = diag(scale) S z` from whitened coordinates, where `S` is symmetric.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Metric {
    scale: Buffer,
    shape: Shape,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Shape {
    Identity,
    /// `I + U diag(excess) Uᵀ`, for orthonormal directions `U`.
    LowRank {
        directions: PackedMatrix,
        excess: Vec<f64>,
    },
    Dense(PackedMatrix),
}

impl Metric {
    pub fn diagonal(scale: &[f64]) -> Self {
        Self { scale: scale.into(), shape: Shape::Identity }
    }

    /// A diagonal metric that is then stretched by a factor along each column of `directions`.
    pub fn stretched(scale: &[f64], directions: ArrayView2<f64>, stretches: &[f64]) -> Self {
        let (dim, rank) = directions.dim();
        let excess: Vec<f64> = stretches.iter().map(|stretch| stretch - 1.0).collect();
        let shape = if rank == 0 {
            Shape::Identity
        } else if dim <= 16 || 3 * rank > dim {
            let dense = Array2::<f64>::eye(dim)
                + (&directions * &ndarray::aview1(&excess)).dot(&directions.t());
            Shape::Dense(PackedMatrix::from_fn(dim, dim, |i, j| dense[[i.min(j), i.max(j)]]))
        } else {
            Shape::LowRank {
                directions: PackedMatrix::from_fn(dim, rank, |i, j| directions[[i, j]]),
                excess,
            }
        };
        Self { scale: scale.into(), shape }
    }

    pub fn scale(&self) -> &Buffer {
        &self.scale
    }

    #[inline(always)]
    pub fn is_diagonal(&self) -> bool {
        matches!(self.shape, Shape::Identity)
    }

    /// Writes `S input` to `output`. `weights` is scratch space as long as either.
    #[inline(always)]
    pub fn reshape<S: Simd>(
        &self,
        simd: S,
        input: &Buffer,
        output: &mut Buffer,
        weights: &mut [f64],
    ) {
        match &self.shape {
            Shape::Identity => output.copy_from_slice(input),
            Shape::Dense(matrix) => matrix.times(simd, input, 0, output.packs_mut()),
            Shape::LowRank { directions, excess } => {
                let weights = &mut weights[..excess.len()];
                directions.transposed_times(simd, input.packs(), 0, weights);
                for (weight, excess) in weights.iter_mut().zip(excess) {
                    *weight *= excess;
                }
                directions.times(simd, weights, 0, output.packs_mut());
                for (output, input) in output.packs_mut().iter_mut().zip(input.packs()) {
                    *output = (Lanes::new(simd, *output) + Lanes::new(simd, *input)).pack();
                }
            }
        }
    }

    /// Writes the gradient in whitened coordinates to `force`.
    #[inline(always)]
    pub fn whiten<S: Simd>(
        &self,
        simd: S,
        gradient: &Buffer,
        force: &mut Buffer,
        scratch: &mut [Buffer; 2],
    ) {
        let [scaled, weights] = scratch;
        let first = if self.is_diagonal() { &mut *force } else { &mut *scaled };
        for ((first, gradient), scale) in
            first.packs_mut().iter_mut().zip(gradient.packs()).zip(self.scale.packs())
        {
            *first = (Lanes::new(simd, *gradient) * Lanes::new(simd, *scale)).pack();
        }
        if !self.is_diagonal() {
            self.reshape(simd, scaled, force, weights);
        }
    }

    /// Writes to `to` the point reached from `from` in `time` at the whitened `momentum`.
    #[inline(always)]
    pub fn drift<S: Simd>(
        &self,
        simd: S,
        (from, to): (&Buffer, &mut Buffer),
        momentum: &Buffer,
        time: f64,
        scratch: &mut [Buffer; 2],
    ) {
        let [reshaped, weights] = scratch;
        let velocity = if self.is_diagonal() {
            momentum
        } else {
            self.reshape(simd, momentum, reshaped, weights);
            reshaped
        };
        let inputs = from.packs().iter().zip(velocity.packs()).zip(self.scale.packs());
        for (to, ((from, velocity), scale)) in to.packs_mut().iter_mut().zip(inputs) {
            *to = Lanes::new(simd, *velocity)
                .times_plus(Lanes::new(simd, *scale) * time, Lanes::new(simd, *from))
                .pack();
        }
    }
}
