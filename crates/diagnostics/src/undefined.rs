use posterity_core::Error;

/// Why a diagnostic has no value. Positions count from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Undefined {
    /// Nothing can be learnt about mixing from draws that never move.
    #[error("all draws are equal")]
    Constant,
    /// A draw is NaN or infinite.
    #[error("draw {draw} of chain {chain} is {value}")]
    NotFinite {
        /// The chain.
        chain: usize,
        /// The draw.
        draw: usize,
        /// Its value.
        value: f64,
    },
    /// The chains are too short.
    #[error("a chain needs at least {needed} draws")]
    TooFewDraws {
        /// The shortest usable length.
        needed: usize,
    },
    /// The diagnostic compares chains, and there is only one.
    #[error("there is only one chain")]
    OneChain,
    /// A probability does not lie between 0 and 1.
    #[error("{0} is not a probability")]
    NotAProbability(f64),
    /// The particles' weights cannot be normalised.
    #[error("the weights are all zero, or one is NaN or infinite")]
    NoWeight,
}

impl Undefined {
    /// Refuses no draws at all and the first that is not finite, given chains of `length`.
    pub(crate) fn check(values: &[f64], length: usize) -> Result<(), Self> {
        if values.is_empty() {
            return Err(Self::TooFewDraws { needed: 1 });
        }
        // Without an early exit the common case runs in vector registers.
        if values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Ok(());
        }
        let at = values.iter().take_while(|value| value.is_finite()).count();
        Err(Self::NotFinite { chain: at / length + 1, draw: at % length + 1, value: values[at] })
    }

    pub(crate) fn check_probability(probability: f64) -> Result<(), Self> {
        if (0.0..=1.0).contains(&probability) {
            Ok(())
        } else {
            Err(Self::NotAProbability(probability))
        }
    }
}

impl From<Undefined> for Error {
    fn from(reason: Undefined) -> Self {
        Self::Invalid(format!("the diagnostic is undefined: {reason}"))
    }
}
