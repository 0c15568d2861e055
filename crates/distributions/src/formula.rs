//! How a family is defined in this crate: one [`Formula`], from which [`family!`] derives the rest.

use posterity_core::Result;
use posterity_math::Real;

use crate::Support;

/// A log density in two parts: `K` terms that depend on the `N` parameters alone, which a member of
/// the family computes once, and their combination with a value.
pub(crate) trait Formula<const N: usize, const K: usize> {
    /// The positions of the location and the scale among the parameters.
    const AFFINE: Option<(usize, usize)> = None;

    fn range<T: Real>(parameters: [T; N]) -> Support<T>;

    fn terms<T: Real>(parameters: [T; N]) -> [T; K];

    fn join<T: Real>(terms: [T; K], x: T) -> T;

    /// The log survival function, if it is elementary.
    fn ln_beyond<T: Real>(_parameters: [T; N], _x: T) -> Option<T> {
        None
    }

    /// Any condition that ties the parameters together.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the formula loses digits at these parameters.
    fn cancels(&self) -> bool {
        false
    }

    /// Other terms with the same meaning, where the usual ones cancel and these do not.
    fn steadier_terms(&self) -> Option<[f64; K]> {
        None
    }

    /// The log density where the formula [cancels](Self::cancels), or is not finite although `x`
    /// is in the support: at a bound, or after an overflow on the way.
    fn careful(&self, _x: f64) -> f64 {
        f64::NEG_INFINITY
    }
}

/// Above this count or shape, terms of the size `x ln x` cost more than three digits.
pub(crate) const LARGE: f64 = 500.0;

/// `ln x` for `x ≥ 0`, with a finite derivative at zero.
#[inline(always)]
pub(crate) fn guarded_ln<T: Real>(x: T) -> T {
    x.if_positive(x.if_positive(x, x.constant(1.0)).ln(), x.constant(f64::NEG_INFINITY))
}

/// `count * ln`, but zero for no count even where `ln` is `-inf`.
#[inline(always)]
pub(crate) fn repeated<T: Real>(count: T, ln: T) -> T {
    count * count.if_positive(ln, count.constant(0.0))
}

/// Declares a family's type, with its checked constructor, accessors, serde and `Family`.
macro_rules! family {
    (
        $(#[$attribute:meta])*
        $type:ident($($parameter:ident: $domain:ident),+): Formula<$n:literal, $k:literal> = $name:literal
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, serde::Serialize)]
        pub struct $type {
            $($parameter: f64,)+
            /// NaN where the formula must cancel, which sends every value down the careful path.
            #[serde(skip)]
            terms: [f64; $k],
        }

        impl $type {
            /// The member with these parameters, or an error that names the invalid one.
            #[inline]
            pub fn new($($parameter: f64),+) -> posterity_core::Result<Self> {
                $($crate::Domain::$domain.check($parameter, || {
                    concat!("`", stringify!($parameter), "` of the ", $name, " distribution").into()
                })?;)+
                let member = Self::unchecked($($parameter),+);
                $crate::formula::Formula::check(&member)?;
                Ok(member)
            }

            #[inline]
            pub(crate) fn unchecked($($parameter: f64),+) -> Self {
                let terms = <Self as $crate::formula::Formula<$n, $k>>::terms([$($parameter),+]);
                let member = Self { $($parameter,)+ terms };
                let cancels = $crate::formula::Formula::cancels(&member);
                if !cancels {
                    return member;
                }
                let terms = $crate::formula::Formula::steadier_terms(&member);
                Self { terms: terms.unwrap_or([f64::NAN; $k]), ..member }
            }

            $(
                #[doc = concat!("The parameter `", stringify!($parameter), "`.")]
                #[inline]
                pub fn $parameter(&self) -> f64 {
                    self.$parameter
                }
            )+

            /// The parameters, in the order of [`new`](Self::new).
            #[inline]
            pub fn parameters(&self) -> [f64; $n] {
                [$(self.$parameter),+]
            }
        }

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.parameters() == other.parameters()
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($type))
                    $(.field(stringify!($parameter), &self.$parameter))+
                    .finish()
            }
        }

        $crate::formula::load_through_new!($type { $($parameter: f64),+ });

        impl $crate::Family<$n> for $type {
            const NAME: &'static str = $name;
            const PARAMETERS: [(&'static str, $crate::Domain); $n] =
                [$((stringify!($parameter), $crate::Domain::$domain)),+];
            const LOCATION_AND_SCALE: Option<(usize, usize)> =
                <Self as $crate::formula::Formula<$n, $k>>::AFFINE;

            #[inline(always)]
            fn support<T: posterity_math::Real>(parameters: [T; $n]) -> $crate::Support<T> {
                <Self as $crate::formula::Formula<$n, $k>>::range(parameters)
            }

            #[inline(always)]
            fn formula<T: posterity_math::Real>(parameters: [T; $n], x: T) -> T {
                let terms = <Self as $crate::formula::Formula<$n, $k>>::terms(parameters);
                <Self as $crate::formula::Formula<$n, $k>>::join(terms, x)
            }

            fn survival_formula<T: posterity_math::Real>(parameters: [T; $n], x: T) -> Option<T> {
                <Self as $crate::formula::Formula<$n, $k>>::ln_beyond(parameters, x)
            }

            fn from_parameters([$($parameter),+]: [f64; $n]) -> posterity_core::Result<Self> {
                Self::new($($parameter),+)
            }

            #[inline]
            fn draw<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> f64 {
                rand::distr::Distribution::sample(self, rng)
            }
        }
    };
}

/// Implements `Deserialize` by passing the stored fields to `new`, so that both check alike.
macro_rules! load_through_new {
    ($type:ident { $($fields:tt)+ }) => {
        $crate::formula::load_through_new!($type::new { $($fields)+ });
    };
    ($type:ident::$new:ident { $($field:ident: $field_type:ty),+ }) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(deny_unknown_fields)]
                struct Stored {
                    $($field: $field_type),+
                }
                let stored = Stored::deserialize(from)?;
                Self::$new($(stored.$field),+).map_err(serde::de::Error::custom)
            }
        }
    };
}

/// Implements rand's `Distribution<f64>` by an expression in the member and the generator.
macro_rules! draws {
    ($type:ident, |$member:pat_param, $rng:ident| $draw:expr) => {
        impl rand::distr::Distribution<f64> for $type {
            #[inline]
            fn sample<R: rand::Rng + ?Sized>(&self, $rng: &mut R) -> f64 {
                let $member = self;
                $draw
            }
        }
    };
}

/// The methods of `Univariate` that a family's formula gives.
macro_rules! from_formula {
    () => {
        #[inline(always)]
        fn bounds(&self) -> $crate::Support<f64> {
            <Self as $crate::formula::Formula<_, _>>::range(self.parameters())
        }

        #[inline]
        fn ln_density(&self, x: f64) -> f64 {
            $crate::evaluation::one(self, self.terms, x)
        }

        // Inline so that only the families in use are compiled for every instruction set.
        #[inline]
        fn ln_densities(&self, values: &[f64], output: &mut [f64]) {
            $crate::evaluation::many(self, self.terms, values, output);
        }
    };
}

/// The other methods of `Univariate`, taken from the equal distribution that `$equal` returns.
macro_rules! same_as {
    ($equal:ident) => {
        fn interior_tail(&self, x: f64) -> $crate::Tail {
            self.$equal().tail(x)
        }

        fn interior_quantile(&self, tail: $crate::Tail) -> f64 {
            self.$equal().invert(tail)
        }

        fn moments(&self) -> $crate::Moments {
            self.$equal().moments()
        }

        fn mode(&self) -> f64 {
            self.$equal().mode()
        }

        fn entropy(&self) -> f64 {
            self.$equal().entropy()
        }
    };
}

/// Implements `KullbackLeibler` by an expression in the two members.
macro_rules! divergence {
    ($type:ident, |$p:ident, $q:ident| $divergence:expr) => {
        impl $crate::KullbackLeibler for $type {
            fn kl_divergence(&self, $q: &Self) -> f64 {
                let $p = self;
                $divergence
            }
        }
    };
}

pub(crate) use {divergence, draws, family, from_formula, load_through_new, same_as};
