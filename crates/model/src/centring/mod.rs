//! Automatic centring of hierarchies.
//!
//! Let a parameter θ have a prior with location μ and an unknown scale σ, and let everything else
//! act on it about as `exp(b θ - q θ² / 2)`. Given μ and σ it is then about normal, with precision
//! `1 / σ² + q`, and it is sampled through its standard score under that normal. With q = b = 0
//! this is the non-centred form, and for large q the centred one. Unlike a fixed blend of the two,
//! it is right both in the neck of a funnel and in its mouth. Any q and b give the same posterior;
//! warm-up measures good ones for each element.

mod measure;
mod written_out;

use std::ops::Range;

use posterity_math::Real;

use crate::graph::Id;
use crate::laws::BoundLaw;
use crate::recording::{POSITION, TUNING};
use crate::{Expr, Shape};
pub(crate) use measure::Recentring;
pub(crate) use written_out::adopt_non_centred;

/// One parameter that can be re-centred.
pub(crate) struct Hierarchy {
    position: Range<usize>,
    /// Each element's q, then each one's b, then each one's nudge.
    tuning: Range<usize>,
    /// μ, σ and θ - μ.
    pub nodes: [Id; 3],
}

impl Hierarchy {
    /// Where the tuning holds numbers that are added to θ everywhere but in its own prior. They
    /// are zero except while q and b are measured.
    pub fn nudges(&self) -> Range<usize> {
        self.tuning.end - self.position.len()..self.tuning.end
    }
}

/// The normal approximation to θ - μ, given μ and σ.
#[derive(Clone, Copy)]
struct Conditional<T> {
    /// σ² over its variance.
    narrowing: T,
    width: T,
    /// Its mean over its variance.
    pull: T,
}

impl<T: Real> Conditional<T> {
    fn new(location: T, scale: T, precision: T, slope: T) -> Self {
        let narrowing = precision * scale.square() + 1.0;
        Self { narrowing, width: scale / narrowing.sqrt(), pull: precision * -location + slope }
    }

    fn deviation(self, score: T) -> T {
        self.width * (self.width * self.pull + score)
    }

    fn score(self, deviation: T) -> T {
        deviation / self.width - self.width * self.pull
    }
}

/// The expressions of a new hierarchy.
struct Declared<'m> {
    conditional: Conditional<Expr<'m>>,
    deviation: Expr<'m>,
    nudge: Expr<'m>,
    /// The log Jacobian of the map from the score to `deviation / scale`.
    ln_jacobian: Expr<'m>,
}

fn add_hierarchy<'m>(
    score: Expr<'m>,
    position: Range<usize>,
    location: Expr<'m>,
    scale: Expr<'m>,
) -> Declared<'m> {
    let m = score.builder;
    let [precision, slope, nudge] =
        [(); 3].map(|()| m.extend_input(TUNING, score.len()).reshape(score.shape));
    let conditional = Conditional::new(location, scale, precision, slope);
    let deviation = conditional.deviation(score);
    let ln_jacobian = conditional.narrowing.ln() * -0.5;
    let mut recording = m.recording.borrow_mut();
    let end = recording.graph[TUNING].len;
    recording.hierarchies.push(Hierarchy {
        tuning: end - 3 * position.len()..end,
        position,
        nodes: [location.id, scale.id, deviation.id],
    });
    Declared { conditional, deviation, nudge, ln_jacobian }
}

/// If `law` is hierarchical, the parameter's value, `raw` as a function of that value, and its
/// log prior with the Jacobian. `raw` must be the newest part of the position.
pub(crate) fn declare<'m>(
    law: &BoundLaw<'m>,
    raw: Expr<'m>,
    shape: Shape,
) -> Option<(Expr<'m>, Expr<'m>, Expr<'m>)> {
    let prior =
        law.split_location().filter(|prior| prior.scale.values().is_none() && !raw.is_empty())?;
    let end = raw.builder.recording.borrow().graph[POSITION].len;
    let new = add_hierarchy(raw.reshape(shape), end - raw.len()..end, prior.location, prior.scale);
    let ln_prior =
        prior.deviation.ln_density_inside(new.deviation) + prior.scale.ln() + new.ln_jacobian;
    let shifted = new.deviation + new.nudge + prior.location;
    let value = if prior.on_log_scale { shifted.exp() } else { shifted };
    let ln_jacobian = prior.scale.ln() + new.ln_jacobian;
    raw.builder.note_jacobian(if prior.on_log_scale { ln_jacobian + shifted } else { ln_jacobian });
    let unconstrained =
        new.conditional.score(if prior.on_log_scale { value.ln() } else { value } - prior.location);
    Some((value, unconstrained, ln_prior))
}
