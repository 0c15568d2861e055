//! Large payloads of nodes, cheap to clone, hash and compare.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

/// An element that is compared by its bits, so that NaN equals itself.
pub(crate) trait Bits: Copy {
    fn bits(self) -> u64;
}

impl Bits for f64 {
    fn bits(self) -> u64 {
        self.to_bits()
    }
}

impl Bits for u32 {
    fn bits(self) -> u64 {
        self.into()
    }
}

/// An immutable array, equal to any other with the same contents.
#[derive(Clone, Debug)]
pub(crate) struct Shared<T>(Arc<[T]>);

impl<T> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> From<Vec<T>> for Shared<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values.into())
    }
}

impl<T> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T: Bits> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.iter().map(|x| x.bits()).eq(other.iter().map(|x| x.bits()))
    }
}

impl<T: Bits> Eq for Shared<T> {}

impl<T: Bits> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The rotation brings a float's exponent and leading digits into the bits that tables use.
        self.iter().for_each(|x| state.write_u64(x.bits().rotate_left(20)));
    }
}

/// An object that is equal only to its clones.
pub(crate) struct Identity<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Identity<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> Deref for Identity<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> PartialEq for Identity<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> Eq for Identity<T> {}

impl<T: ?Sized> Hash for Identity<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).cast::<()>().hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for Identity<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("_")
    }
}
