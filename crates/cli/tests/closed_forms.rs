//! `ab` and `regress --method exact`.

use serde_json::Value;

fn run(arguments: &[&str]) -> (Option<i32>, Value) {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_posterity"));
    let output = command.args(arguments).arg("--json").output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

#[track_caller]
fn close(found: &Value, exact: f64) {
    assert!((found.as_f64().unwrap() / exact - 1.0).abs() < 1e-9, "{found}, not {exact}");
}

#[test]
fn one_success_against_one_failure() {
    let (_, json) = run(&["ab", "1/1", "0/1"]);
    close(&json["arms"][0]["probability_best"], 5.0 / 6.0);
    close(&json["arms"][0]["expected_loss"], 1.0 / 30.0);
    assert_eq!(run(&["ab", "5/3", "0/1"]).0, Some(2));
}

#[test]
fn the_exact_method_gives_longleys_certified_coefficients() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/data/longley.csv");
    let formula = "TOTEMP ~ GNPDEFL + GNP + UNEMP + ARMED + POP + YEAR";
    let (status, json) = run(&["regress", formula, data, "--method", "exact", "--predict", data]);
    assert_eq!(status, Some(0));
    close(&json["variables"][0]["mean"], -3482258.63460);
    close(&json["variables"][6]["mean"], 1829.15146461);
    // Fitted values add up to the responses, whose mean is 65,317.
    let fitted =
        json["predictions"].as_array().unwrap().iter().flat_map(|row| row["mean"].as_f64());
    close(&(fitted.sum::<f64>() / 16.0).into(), 65_317.0);
    assert_eq!(run(&["regress", "TOTEMP ~ (1 | YEAR)", data, "--method", "exact"]).0, Some(2));
}
