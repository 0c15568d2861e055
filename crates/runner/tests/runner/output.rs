use std::sync::Mutex;

use ndarray::{Axis, s};
use posterity_core::{Draws, Error};
use posterity_runner::{Checkpoint, Draw, SinkStart};
use tempfile::tempdir;

use crate::toy::{interrupt, run};

#[test]
fn thinning_keeps_every_nth_draw_and_hides_no_divergence() {
    let (all, thinned) = (run().sample(60).unwrap(), run().thin(3).sample(20).unwrap());
    assert_eq!(thinned.values(), all.values().slice(s![.., 2..;3, ..]));
    assert_eq!(thinned.gradient_evaluations(), Some(2 * 2 * (20 + 60)));
    let divergent = |draws: &Draws| draws.transitions().unwrap().map(|step| step.divergent);
    let (all, thinned) = (divergent(&all), divergent(&thinned));
    let any = all.exact_chunks((1, 3)).into_iter().map(|steps| steps.iter().any(|&step| step));
    assert!(any.eq(thinned));
}

#[test]
fn variables_are_chosen_singly_or_by_array() {
    let all = run().sample(10).unwrap();
    for (names, places) in [(&["mu"][..], &[0, 1][..]), (&["sum", "mu[2]"], &[1, 2])] {
        let chosen = run().keep(names.iter().copied()).sample(10).unwrap();
        assert_eq!(chosen.values(), all.values().select(Axis(2), places));
        assert!(chosen.columns().iter().eq(places.iter().map(|&place| &all.columns()[place])));
    }
}

#[test]
fn a_chain_run_alone_is_that_chain_of_the_whole_run() {
    let (all, alone) = (run().chains(3).sample(10).unwrap(), run().chain_id(3).sample(10).unwrap());
    assert_eq!(alone.values(), all.values().slice(s![2.., .., ..]));
}

#[test]
fn sinks_receive_each_draw_once_across_a_resume() {
    let folder = tempdir().unwrap();
    let sums = &Mutex::new([Vec::new(), Vec::new()]);
    let saving = || {
        let open = move |SinkStart { chain, resumed_after, .. }: SinkStart| {
            assert_eq!(sums.lock().unwrap()[chain - 1].len(), resumed_after);
            Ok(move |draw: Draw<Vec<f64>>| {
                let sums = &mut sums.lock().unwrap()[chain - 1];
                assert_eq!((draw.index, draw.point.len()), (sums.len(), 2));
                sums.extend_from_slice(draw.values);
                Ok(())
            })
        };
        run().keep(["sum"]).checkpoint(Checkpoint::new(folder.path())).sink(open)
    };
    interrupt(saving(), 30);
    saving().stream(25).unwrap();
    let unbroken = run().sample(25).unwrap();
    assert!(sums.lock().unwrap().iter().flatten().eq(unbroken.get("sum").unwrap()));
}

#[test]
fn a_sink_that_fails_ends_its_chain() {
    let refusing = |_: Draw<Vec<f64>>| Err(Error::Invalid("no room".into()));
    let error = run().sink(|_| Ok(refusing)).sample(5).unwrap_err();
    assert_eq!(error.to_string(), "chain 1: no room");
}
