//! Observations in one block of memory, which the chains share.

use std::sync::Arc;

use posterity_core::{BATCH, Error, Result};

/// What a mixture can store: any value that can be cloned, or a slice of such values.
pub trait Observation {
    /// What an observation is a run of.
    type Element: Clone;

    /// The observation as a run.
    fn elements(&self) -> &[Self::Element];

    /// The inverse of [`elements`](Self::elements).
    fn from_elements(elements: &[Self::Element]) -> &Self;
}

impl<T: Clone> Observation for T {
    type Element = T;

    fn elements(&self) -> &[T] {
        std::slice::from_ref(self)
    }

    fn from_elements(elements: &[T]) -> &T {
        &elements[0]
    }
}

impl<T: Clone> Observation for [T] {
    type Element = T;

    fn elements(&self) -> &[T] {
        self
    }

    fn from_elements(elements: &[T]) -> &[T] {
        elements
    }
}

pub(super) struct Observations<O: Observation + ?Sized> {
    elements: Arc<Vec<O::Element>>,
    rows: usize,
    width: usize,
}

impl<O: Observation + ?Sized> Clone for Observations<O> {
    fn clone(&self) -> Self {
        Self { elements: self.elements.clone(), ..*self }
    }
}

impl<O: Observation + ?Sized> Observations<O> {
    /// Copies at least one observation, all of one length and passing `check`.
    pub fn new<'a>(
        observations: impl IntoIterator<Item = &'a O>,
        check: impl Fn(&O) -> Result<()>,
    ) -> Result<Self>
    where
        O: 'a,
    {
        let (mut elements, mut rows, mut width) = (Vec::new(), 0, None);
        for obs in observations {
            rows += 1;
            check(obs).map_err(|error| Error::Invalid(format!("row {rows}: {error}")))?;
            let (length, first) =
                (obs.elements().len(), *width.get_or_insert(obs.elements().len()));
            if length != first {
                return Err(Error::Shape(format!("row {rows} has {length} values, not {first}")));
            }
            elements.extend_from_slice(obs.elements());
        }
        match width.filter(|_| u32::try_from(rows).is_ok()) {
            Some(width) => Ok(Self { elements: Arc::new(elements), rows, width }),
            None => {
                Err(Error::out_of_range("the number of rows", rows as f64, "from 1 to 2³² - 1"))
            }
        }
    }

    pub fn subset(&self, rows: &[usize]) -> Self {
        let elements = rows.iter().flat_map(|&row| self.get(row).elements()).cloned().collect();
        Self { elements: Arc::new(elements), rows: rows.len(), width: self.width }
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &O {
        O::from_elements(&self.elements[row * self.width..][..self.width])
    }

    pub fn select<'a>(&'a self, rows: &'a [u32]) -> impl Iterator<Item = &'a O> {
        rows.iter().map(|&row| self.get(row as usize))
    }

    /// The batch that starts at `first`. The last row fills it up.
    #[inline(always)]
    pub fn batch(&self, first: usize) -> [&O; BATCH] {
        std::array::from_fn(|lane| self.get((first + lane).min(self.rows - 1)))
    }

    /// The batch of up to eight `rows`. The last of them fills it up.
    #[inline(always)]
    pub fn batch_of(&self, rows: &[u32]) -> [&O; BATCH] {
        std::array::from_fn(|lane| self.get(rows[lane.min(rows.len() - 1)] as usize))
    }
}
