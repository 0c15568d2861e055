use posterity_core::{Error, Result};

use super::frame::{Frame, Kept, Reading};
use crate::regression::formula::Expression;
use crate::regression::table::truth;
use crate::regression::{Family, Formula};

/// The response of each complete row, checked against the family's support.
pub(super) fn read(
    formula: &Formula,
    frame: &Frame,
    family: Family,
    trials: Option<&[f64]>,
    warnings: &mut Vec<String>,
) -> Result<Vec<f64>> {
    let name = formula.response.to_string();
    let is_binary = matches!(family, Family::Bernoulli | Family::Binomial) && trials.is_none();
    let values = match &formula.response {
        Expression::Column(column) => match frame.column(column, Reading::AsItIs) {
            Kept::Numbers(numbers) => numbers,
            Kept::Levels { labels, codes } if labels.iter().all(|label| truth(label).is_some()) => {
                codes.iter().map(|&code| f64::from(truth(&labels[code]) == Some(true))).collect()
            }
            Kept::Levels { labels, codes } if is_binary && labels.len() == 2 => {
                warnings.push(format!(
                    "The model is for the probability that {name} is `{}`, not `{}`.",
                    labels[1], labels[0]
                ));
                codes.iter().map(|&code| code as f64).collect()
            }
            Kept::Levels { labels, codes } => {
                let hint = match labels.len() {
                    2 => "for two levels, use the bernoulli family".into(),
                    count if is_binary => {
                        format!("it has {count} levels, and a Bernoulli response needs two")
                    }
                    _ => format!("the {family} family needs numbers"),
                };
                return Err(Error::Invalid(format!(
                    "the response `{name}` is text, such as `{}` in {}; {hint}",
                    labels[codes[0]],
                    frame.place(0)
                )));
            }
        },
        computed => frame.evaluate(&mut computed.clone())?,
    };
    for (row, &value) in values.iter().enumerate() {
        let expected = match (family, trials) {
            (Family::Gaussian | Family::Student, _) => break,
            (Family::Bernoulli, _) if value != 0.0 && value != 1.0 => {
                "0 or 1 for the bernoulli family".into()
            }
            (Family::Binomial, None) if value != 0.0 && value != 1.0 => {
                "0 or 1, unless the formula starts with `successes / trials`".into()
            }
            _ if !is_count(value) => {
                format!("a whole number from 0 to 2⁵³ for the {family} family")
            }
            (_, Some(trials)) if value > trials[row] => {
                format!("at most the {} trials", trials[row])
            }
            _ => continue,
        };
        return Err(Error::out_of_range(
            format!("`{name}` in {}", frame.place(row)),
            value,
            expected,
        ));
    }
    Ok(values)
}

pub(super) fn is_count(value: f64) -> bool {
    (0.0..=2f64.powi(53)).contains(&value) && value.fract() == 0.0
}
