use std::fmt;

use ndarray::ArrayView2;
use posterity_core::{Draws, Origin, Role};
use posterity_math::pareto::{self, RELIABLE_K};

use crate::text::list;
use crate::weighted::Weights;
use crate::{Health, Row, Summary, Undefined};

const LEAST_E_BFMI: f64 = 0.3;
const LEAST_RATIO_ESS: f64 = 50.0;

/// Whether draws can be trusted and, if not, which variables are at fault and what to do.
///
/// | Origin | Trusted when |
/// |---|---|
/// | Markov chains | R-hat is at most 1.01, bulk and tail ESS reach the target, and no step diverged |
/// | approximation, resampled or not | it converged, and Pareto k is at most 0.7 on at least 50 effective draws |
/// | particles | bulk and tail ESS reach the target, half the chains carry weight, and no last move diverged; for one chain, Pareto k is at most 0.7 |
/// | exact | always |
///
/// In every case a draw that is not finite fails, and so does a parameter that never moves unless
/// the draws are exact. A constant derived quantity fails nothing, and log likelihoods are not judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    reasons: Vec<String>,
    notes: Vec<String>,
    min_ess: Option<f64>,
    max_rhat: Option<f64>,
    pareto_k: Option<f64>,
    divergences: Option<usize>,
    health: Option<Health>,
    is_beyond_more_draws: bool,
}

impl Verdict {
    /// The least effective sample size that is trusted by default.
    pub const ESS_TARGET: f64 = 400.0;

    /// The largest R-hat that is trusted.
    pub const RHAT_LIMIT: f64 = 1.01;

    /// Judges `draws`, given their `summary`.
    pub fn of(draws: &Draws, summary: &Summary) -> Self {
        Self::with_ess_target(draws, summary, Self::ESS_TARGET)
    }

    /// As [`of`](Self::of), asking for an effective sample size of `target`.
    pub fn with_ess_target(draws: &Draws, summary: &Summary, target: f64) -> Self {
        let rows: Vec<&Row> =
            summary.rows().iter().filter(|row| row.role != Role::LnLikelihood).collect();
        let mut verdict = Self {
            min_ess: rows.iter().filter_map(|row| row.ess()).reduce(f64::min),
            max_rhat: rows.iter().filter_map(|row| row.rhat).reduce(f64::max),
            ..Self::default()
        };
        verdict.check_defined(&rows, *draws.origin() == Origin::Exact);
        match draws.origin() {
            Origin::MarkovChain { transitions } => {
                verdict.check_mixing(&rows, target);
                if let Some(transitions) = transitions {
                    verdict.check_health(Health::of(transitions.view()));
                }
                if draws.chains() == 1 {
                    verdict
                        .notes
                        .push("One chain cannot show a mode that it missed. Run several.".into());
                }
            }
            Origin::Approximation { ln_ratios, converged }
            | Origin::Resampled { ln_ratios, converged } => {
                verdict.check_approximation(ln_ratios.view(), *converged);
            }
            Origin::Particles { ln_weights, divergences } => {
                verdict.check_mixing(&rows, target);
                verdict.check_weights(ln_weights.view());
                verdict.check_divergences(*divergences, "of the last moves");
            }
            Origin::Exact => {}
            _ => verdict.fail("There is no check for draws of this origin.".into()),
        }
        verdict
    }

    /// Judges a point estimate, which has no draws: it is trusted if its optimiser `converged`.
    pub fn of_optimiser(converged: bool) -> Self {
        let mut verdict = Self::default();
        if !converged {
            verdict.fail(
                "The optimiser did not converge, so the estimate is only the best point that it reached. Use a sampler instead.".into(),
            );
        }
        verdict
    }

    /// Whether every check passed.
    pub fn is_trusted(&self) -> bool {
        self.reasons.is_empty()
    }

    /// Whether the draws failed, but only in ways that a longer run can mend.
    pub fn needs_only_more_draws(&self) -> bool {
        !self.is_trusted() && !self.is_beyond_more_draws
    }

    /// What failed and what to do about it, in whole sentences.
    pub fn reasons(&self) -> &[String] {
        &self.reasons
    }

    /// What is worth knowing but fails nothing.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The least bulk or tail effective sample size of a judged variable.
    pub fn min_ess(&self) -> Option<f64> {
        self.min_ess
    }

    /// The largest R-hat of a judged variable.
    pub fn max_rhat(&self) -> Option<f64> {
        self.max_rhat
    }

    /// The Pareto k of an approximation, or of one chain of particles.
    pub fn pareto_k(&self) -> Option<f64> {
        self.pareto_k
    }

    /// The sampler's own reports, where the draws carry them.
    pub fn health(&self) -> Option<&Health> {
        self.health.as_ref()
    }

    /// The number of divergent steps, where the draws tell.
    pub fn divergences(&self) -> Option<usize> {
        self.divergences
    }

    fn fail(&mut self, reason: String) {
        self.reasons.push(reason);
        self.is_beyond_more_draws = true;
    }

    fn check_defined(&mut self, rows: &[&Row], is_exact: bool) {
        let (mut stuck, mut broken, mut short) = (Vec::new(), Vec::new(), None);
        let nothing_moves = rows.iter().all(|row| row.undefined == Some(Undefined::Constant));
        for row in rows {
            match row.undefined {
                None => {}
                Some(Undefined::Constant) if is_exact => {}
                Some(Undefined::Constant) if row.role == Role::Derived && !nothing_moves => {}
                Some(Undefined::Constant) => stuck.push(row.name.clone()),
                Some(reason @ Undefined::TooFewDraws { .. }) => short = Some(reason),
                Some(reason) => broken.push(format!("{} ({reason})", row.name)),
            }
        }
        if rows.is_empty() {
            self.fail("There is no parameter to check.".into());
        }
        if let Some(reason) = short {
            self.reasons.push(format!("The diagnostics are undefined: {reason}. Draw more."));
        }
        if !stuck.is_empty() {
            self.fail(format!(
                "The diagnostics are undefined for {}: all draws are equal. Check the starting point and the step size.",
                list(stuck.into_iter())
            ));
        }
        if !broken.is_empty() {
            self.fail(format!(
                "The diagnostics are undefined for {}. Look for an overflow or an invalid operation in the model.",
                list(broken.into_iter())
            ));
        }
    }

    fn check_mixing(&mut self, rows: &[&Row], target: f64) {
        let worst_first = |figure: &dyn Fn(&Row) -> Option<f64>, sign: f64, decimals: usize| {
            let mut found: Vec<_> =
                rows.iter().filter_map(|row| Some((figure(row)?, &row.name))).collect();
            found.sort_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)));
            let named = found.iter().map(|(figure, name)| format!("{name} ({figure:.decimals$})"));
            (!found.is_empty()).then(|| list(named))
        };
        if let Some(names) =
            worst_first(&|row| row.rhat.filter(|&rhat| rhat > Self::RHAT_LIMIT), -1.0, 3)
        {
            self.reasons.push(format!(
                "R-hat is above {} for {names}: the chains disagree. Run them for longer; if that does not help, look for several modes or a parameter that the data do not identify.",
                Self::RHAT_LIMIT
            ));
        }
        let too_low = |row: &Row| row.ess().filter(|&ess| falls_short(ess, target)).map(f64::floor);
        if let Some(names) = worst_first(&too_low, 1.0, 0) {
            self.reasons.push(format!(
                "The effective sample size is below {target} for {names}. Draw more."
            ));
        }
    }

    fn check_divergences(&mut self, divergences: usize, among: &str) {
        self.divergences = Some(divergences);
        if divergences > 0 {
            self.fail(format!(
                "{divergences} {among} diverged, so the draws may miss part of the posterior. Take smaller steps, reparameterise, or use tighter priors."
            ));
        }
    }

    fn check_health(&mut self, health: Health) {
        let Health { steps, divergences, truncated, nan_rejections, .. } = health;
        self.check_divergences(divergences, &format!("of {steps} steps"));
        if truncated > 0 {
            self.notes.push(format!(
                "{truncated} of {steps} orbits reached the limit on tree depth, which costs time but biases nothing."
            ));
        }
        if nan_rejections > 0 {
            self.notes.push(format!(
                "{nan_rejections} points were rejected because their density was NaN."
            ));
        }
        let slow: Vec<String> = (1..)
            .zip(&health.e_bfmi)
            .filter_map(|(chain, ratio)| {
                ratio.filter(|&r| r < LEAST_E_BFMI).map(|r| format!("{chain} ({r:.2})"))
            })
            .collect();
        if !slow.is_empty() {
            self.notes.push(format!(
                "E-BFMI is below {LEAST_E_BFMI} in chain {}: the tails may be poorly explored. Consider reparameterising.",
                list(slow.into_iter())
            ));
        }
        self.health = Some(health);
    }

    fn check_weights(&mut self, ln_weights: ArrayView2<f64>) {
        const FEWEST_CHAINS: usize = 8;
        let (Ok(weights), chains) = (Weights::new(ln_weights), ln_weights.nrows()) else { return };
        if chains < FEWEST_CHAINS {
            self.notes.push(format!(
                "Fewer than {FEWEST_CHAINS} independent populations may hide the duplicates that resampling leaves."
            ));
        }
        let effective = weights.effective_chains();
        if effective < 0.5 * chains as f64 {
            self.reasons.push(format!(
                "The {chains} populations disagree on the evidence, and count as only {effective:.1}. Use more particles, or move them further."
            ));
        }
        if chains == 1 {
            self.pareto_k =
                pareto::smooth(&mut ln_weights.iter().copied().collect::<Vec<_>>(), 1.0)
                    .ok()
                    .filter(|k| k.is_finite());
            if let Some(k) = self.pareto_k.filter(|&k| k > RELIABLE_K) {
                self.fail(format!(
                    "Pareto k is {k:.2}, above {RELIABLE_K}: a few particles decide the result. Use a wider proposal."
                ));
            }
        }
    }

    fn check_approximation(&mut self, ln_ratios: ArrayView2<f64>, converged: bool) {
        const ADVICE: &str = "Use a sampler instead.";
        if !converged {
            self.fail(format!("The approximation did not converge, or is far too narrow in some direction. {ADVICE}"));
        }
        let mut ln_weights: Vec<f64> = ln_ratios.iter().copied().collect();
        match pareto::smooth(&mut ln_weights, 1.0) {
            Ok(k) => {
                self.pareto_k = Some(k);
                if k > RELIABLE_K {
                    self.fail(format!(
                        "Pareto k is {k:.2}, above {RELIABLE_K}: the approximation misses part of the posterior. {ADVICE}"
                    ));
                } else if let ess @ ..LEAST_RATIO_ESS = pareto::effective_size(&ln_weights) {
                    // A small k among a few overwhelming ratios says nothing about the tail.
                    self.reasons.push(format!(
                        "Pareto k is not to be believed, since the ratios leave only {:.0} effective draws. Draw more, or use a sampler.",
                        ess.floor()
                    ));
                }
            }
            Err(error) => self.fail(format!("Pareto k is undefined: {error}. {ADVICE}")),
        }
    }
}

/// A target that is NaN is never met.
fn falls_short(ess: f64, target: f64) -> bool {
    ess < target || target.is_nan()
}

/// One line with the outcome and the figures behind it; the reasons are not part of it.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = [
            self.max_rhat.map(|rhat| format!("largest R-hat {rhat:.3}")),
            self.min_ess.map(|ess| format!("smallest ESS {:.0}", ess.floor())),
            self.pareto_k.map(|k| format!("Pareto k {k:.2}")),
            self.divergences().map(|count| match count {
                0 => "no divergences".into(),
                1 => "1 divergence".into(),
                _ => format!("{count} divergences"),
            }),
        ];
        let figures: Vec<String> = figures.into_iter().flatten().collect();
        let outcome = if self.is_trusted() { "Trusted" } else { "Not trusted" };
        let colon = if figures.is_empty() { "" } else { ": " };
        write!(f, "{outcome}{colon}{}.", figures.join(", "))
    }
}
