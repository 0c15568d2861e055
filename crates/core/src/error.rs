use crate::Draws;

/// The result of anything in Posterity that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The one error of every Posterity crate. Positions in messages count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside the set it must belong to.
    #[error("{name} is {}, but must be {expected}", shortest(*.value))]
    OutOfRange {
        /// The number's name and place, such as `y[3]`.
        name: String,
        /// The offending value.
        value: f64,
        /// What would have been accepted.
        expected: String,
    },
    /// Two sizes that must agree do not.
    #[error("mismatched shapes: {0}")]
    Shape(String),
    /// A name was given twice.
    #[error("the {kind} `{name}` is defined twice")]
    Duplicate {
        /// What is named, such as `variable`.
        kind: &'static str,
        /// The name.
        name: String,
    },
    /// A name refers to nothing.
    #[error("unknown {kind} `{name}`; {hint}")]
    Unknown {
        /// What was looked for, such as `column`.
        kind: &'static str,
        /// The name.
        name: String,
        /// What exists, or what to try.
        hint: String,
    },
    /// Input or settings that cannot be used, for a reason that no other variant states.
    #[error("{0}")]
    Invalid(String),
    /// There is no point with a finite density to start from.
    #[error("no valid starting point: {0}")]
    NoStart(String),
    /// A computation broke down on valid input.
    #[error("{0}")]
    Numerical(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: std::path::PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// One chain failed.
    #[error("chain {chain}: {source}")]
    Chain {
        /// The chain, from 1.
        chain: usize,
        /// Why it ended.
        source: Box<Error>,
        /// What each chain of the run had drawn by its end, in order.
        finished: Vec<Draws>,
    },
    /// A target, sampler or callback panicked.
    #[error("panicked: {0}")]
    Panicked(String),
    /// A checkpoint cannot be used. It is left as it was.
    #[error("{}: {reason}", path.display())]
    Checkpoint {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The caller stopped the run.
    #[error("the run was cancelled")]
    Cancelled,
    /// The run ended, but its draws failed their checks.
    #[error("the draws cannot be trusted: {}", reasons.join(" "))]
    Untrusted {
        /// What failed, naming the variables at fault.
        reasons: Vec<String>,
        /// Everything that was drawn, for inspection.
        draws: Box<Draws>,
    },
}

/// With an exponent where that is shorter, and a whole number without its `.0`.
fn shortest(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").into()
}

impl Error {
    /// An [`Error::OutOfRange`].
    #[cold]
    pub fn out_of_range(name: impl Into<String>, value: f64, expected: impl Into<String>) -> Self {
        Self::OutOfRange { name: name.into(), value, expected: expected.into() }
    }

    /// Makes an [`Error::Io`] about `path` of the system's error, for `map_err`.
    pub fn io(path: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }

    /// Runs `work`, and turns a panic into an [`Error::Panicked`]. What `work` was changing may be
    /// left half changed.
    pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            Err(Self::Panicked(text.unwrap_or("no message").into()))
        })
    }

    /// An [`Error::Unknown`] whose hint lists the first few `known` names.
    pub fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const SHOWN: usize = 30;
        let mut known: Vec<&str> = known.into_iter().take(SHOWN + 1).collect();
        if let Some(last) = known.get_mut(SHOWN) {
            *last = "…";
        }
        let hint = if known.is_empty() {
            "there are none".into()
        } else {
            format!("known: {}", known.join(", "))
        };
        Self::Unknown { kind, name: name.into(), hint }
    }
}
