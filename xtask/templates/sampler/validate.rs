//! Posterity's correctness suite, on this crate's sampler.

// Without a mention, the linker would drop the crate and its registration.
use my_walk as _;

#[test]
fn the_sampler_is_correct() {
    posterity_validate::Suite::new().only("my-walk").run().unwrap().assert_passed();
}
