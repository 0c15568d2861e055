//! The algebra of terms: sums, products and nesting.

use std::collections::HashSet;

use super::{Term, Terms};

/// The most terms that a formula may expand to.
pub(super) const MAX_TERMS: usize = 5000;

/// Distinct terms in order of appearance.
#[derive(Clone, Debug, Default)]
pub(super) struct Sum {
    /// Whether the intercept was asked for or removed.
    pub intercept: Option<bool>,
    pub terms: Vec<Term>,
    seen: HashSet<Term>,
}

impl Sum {
    /// None if there are too many.
    pub fn of(terms: impl IntoIterator<Item = Term>) -> Option<Self> {
        Self::default().extended(terms)
    }

    fn extended(mut self, terms: impl IntoIterator<Item = Term>) -> Option<Self> {
        for term in terms {
            if self.seen.insert(term.clone()) {
                self.terms.push(term);
            }
            if self.terms.len() > MAX_TERMS {
                return None;
            }
        }
        Some(self)
    }

    pub fn plus(mut self, other: Self) -> Option<Self> {
        self.intercept = other.intercept.or(self.intercept);
        self.extended(other.terms)
    }

    pub fn minus(mut self, other: &Self) -> Self {
        self.intercept = other.intercept.map(|present| !present).or(self.intercept);
        self.terms.retain(|term| !other.seen.contains(term));
        self.seen.retain(|term| !other.seen.contains(term));
        self
    }

    /// `self:other`
    pub fn times(&self, other: &Self) -> Option<Self> {
        // Duplicates keep the result small, but not the work.
        if self.terms.len() * other.terms.len() > 20 * MAX_TERMS {
            return None;
        }
        Self::of(self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| union([a, b]))))
    }

    /// `self * other`
    pub fn crossed(self, other: Self) -> Option<Self> {
        let product = self.times(&other)?;
        self.plus(other)?.plus(product)
    }

    /// `self / other`
    pub fn nesting(self, other: &Self) -> Option<Self> {
        let inner = Self::of([union(&self.terms)])?.times(other)?;
        self.plus(inner)
    }

    pub fn finish(mut self) -> Terms {
        self.terms.sort_by_key(Vec::len);
        Terms { intercept: self.intercept.unwrap_or(true), terms: self.terms }
    }
}

fn union<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Term {
    let mut all: Term = terms.into_iter().flatten().copied().collect();
    all.sort_unstable();
    all.dedup();
    all
}
