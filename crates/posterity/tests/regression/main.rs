//! Tables, formulas and regressions through the public interface.

mod design;
mod formula;
mod posterior;
mod stream;
mod table;

use std::fmt::Debug;

/// Asserts an error whose message has all of `parts`.
#[track_caller]
fn assert_refused<T: Debug>(result: posterity::Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}
