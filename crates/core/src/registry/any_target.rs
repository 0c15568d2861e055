use std::any::Any;
use std::marker::PhantomData;

use crate::{ChainRng, Column, GaussianPrior, Gradient, LogDensity, Minibatch, Result, Split};

trait Object: LogDensity + Any + Send + Sync {
    fn clone_box(&self) -> Box<dyn Object>;
}

impl<T: LogDensity + Clone + Send + Sync + 'static> Object for T {
    fn clone_box(&self) -> Box<dyn Object> {
        Box::new(self.clone())
    }
}

type Cast<N> = Option<fn(&mut dyn Any) -> Option<&mut N>>;

#[derive(Clone, Copy, Default)]
struct Casts {
    gradient: Cast<dyn Gradient>,
    minibatch: Cast<dyn Minibatch>,
    split: Cast<dyn Split>,
    gaussian_prior: Cast<dyn GaussianPrior>,
}

/// A target whose type is erased, for a sampler chosen at run time. It remembers what it offers:
/// `AnyTarget::of(model).gradient().build()`.
pub struct AnyTarget {
    object: Box<dyn Object>,
    casts: Casts,
}

/// An [`AnyTarget`] in the making. Each method offers one more trait of `T`.
pub struct Offer<T>(AnyTarget, PhantomData<T>);

impl AnyTarget {
    /// Starts from a target that offers its density.
    pub fn of<T: LogDensity + Clone + Send + Sync + 'static>(target: T) -> Offer<T> {
        Offer(Self { object: Box::new(target), casts: Casts::default() }, PhantomData)
    }

    /// The target that was erased, if it is a `T`.
    pub fn downcast_mut<T: 'static>(&mut self) -> Option<&mut T> {
        (&mut *self.object as &mut dyn Any).downcast_mut()
    }
}

impl<T: 'static> Offer<T> {
    /// Offers [`Gradient`].
    #[must_use]
    pub fn gradient(mut self) -> Self
    where
        T: Gradient,
    {
        self.0.casts.gradient = Some(|object| Some(object.downcast_mut::<T>()?));
        self
    }

    /// Offers [`Minibatch`], and with it [`Gradient`].
    #[must_use]
    pub fn minibatch(mut self) -> Self
    where
        T: Minibatch,
    {
        self.0.casts.minibatch = Some(|object| Some(object.downcast_mut::<T>()?));
        self.gradient()
    }

    /// Offers [`Split`].
    #[must_use]
    pub fn split(mut self) -> Self
    where
        T: Split,
    {
        self.0.casts.split = Some(|object| Some(object.downcast_mut::<T>()?));
        self
    }

    /// Offers [`GaussianPrior`], and with it [`Split`].
    #[must_use]
    pub fn gaussian_prior(mut self) -> Self
    where
        T: GaussianPrior,
    {
        self.0.casts.gaussian_prior = Some(|object| Some(object.downcast_mut::<T>()?));
        self.split()
    }

    /// The finished target.
    pub fn build(self) -> AnyTarget {
        self.0
    }
}

/// A trait object that a registered sampler can ask of its target.
pub trait Need: 'static {
    /// The word for this need in listings and messages.
    const NAME: &'static str;

    /// The target as this trait object, if it offers it.
    fn view(target: &mut AnyTarget) -> Option<&mut Self>;
}

impl Need for dyn LogDensity {
    const NAME: &'static str = "density";

    fn view(target: &mut AnyTarget) -> Option<&mut Self> {
        Some(&mut *target.object)
    }
}

macro_rules! need {
    ($trait:ident, $name:literal, $cast:ident) => {
        impl Need for dyn $trait {
            const NAME: &'static str = $name;

            fn view(target: &mut AnyTarget) -> Option<&mut Self> {
                target.casts.$cast?(&mut *target.object)
            }
        }
    };
}

need!(Gradient, "gradient", gradient);
need!(Minibatch, "minibatch gradient", minibatch);
need!(Split, "prior and likelihood", split);
need!(GaussianPrior, "Gaussian prior", gaussian_prior);

impl Clone for AnyTarget {
    fn clone(&self) -> Self {
        Self { object: self.object.clone_box(), casts: self.casts }
    }
}

impl LogDensity for AnyTarget {
    fn dim(&self) -> usize {
        self.object.dim()
    }

    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.object.ln_density(x)
    }

    fn outputs(&self) -> Vec<Column> {
        self.object.outputs()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        self.object.constrain(x, row)
    }

    fn limit_threads(&mut self, threads: usize) {
        self.object.limit_threads(threads);
    }

    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        self.object.starting_point(rng)
    }

    fn parameterisation(&self) -> Vec<f64> {
        self.object.parameterisation()
    }

    fn set_parameterisation(&mut self, parameterisation: &[f64]) -> Result<()> {
        self.object.set_parameterisation(parameterisation)
    }
}
