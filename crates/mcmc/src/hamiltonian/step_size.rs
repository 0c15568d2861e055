use serde::{Deserialize, Serialize};

/// Finds the step size at which the mean acceptance meets a target, by stochastic approximation on
/// its logarithm.
///
/// The gain falls only when the error changes sign (Kesten's rule), so a start that is wrong by
/// orders of magnitude is left behind at full speed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct StepSizeSearch {
    sign_changes: u32,
    /// How many errors in a row have had one sign; negative if that sign is.
    streak: i32,
}

impl StepSizeSearch {
    /// The next step size to try.
    pub fn update(&mut self, step_size: f64, acceptance: f64, target: f64) -> f64 {
        let error = acceptance - target;
        let sign = if error > 0.0 { 1 } else { -1 };
        if self.streak * sign < 0 {
            self.sign_changes += 1;
            self.streak = 0;
        }
        self.streak += sign;
        let gain = 1.5 / (1.0 + 0.35 * f64::from(self.sign_changes));
        // Acceptance cannot exceed its target by much, so a step that is far too small needs help.
        let hurry = if acceptance > 1.0 - 0.1 * (1.0 - target) {
            f64::from(self.streak.clamp(1, 5))
        } else {
            1.0
        };
        (step_size * (gain * hurry * error).exp()).clamp(1e-100, 1e100)
    }

    /// The metric has changed, and the best step with it.
    pub fn restart(&mut self) {
        self.sign_changes = self.sign_changes.min(3);
    }
}
