//! Rules that hold for every method of every command.

use serde_json::Value;

use super::Desk;

/// Every way to fit `y ~ x`.
fn regressions(desk: &Desk) -> Vec<String> {
    let listed = desk.run("samplers").stdout;
    let samplers = listed.lines().filter_map(|line| line.split_once(" (needs: "));
    let usable = samplers.filter(|(_, needs)| !needs.starts_with("Gaussian")).map(|(name, _)| name);
    let methods = usable.chain(["smc", "laplace", "advi", "pathfinder", "map", "mle", "exact"]);
    methods.map(|method| format!("regress y~x - --json --method {method}")).collect()
}

fn clusterings() -> [String; 5] {
    ["dp", "dp --method slice", "gibbs --components 2", "variational", "em --components 2"]
        .map(|model| format!("cluster - --columns x,y --json --model {model}"))
}

const FEATURES: &str = "features - --columns x,y --json";
const GP: &str = "gp y~x - --json";

fn every_fit(desk: &Desk) -> Vec<String> {
    [regressions(desk), clusterings().into(), vec![FEATURES.into(), GP.into()]].concat()
}

/// Two groups of rows along a noisy line.
fn data(unit: f64, origin: f64) -> String {
    let row = |i: i32| {
        let x = f64::from(12 * (i % 2)) + f64::from(i * i).sin() + f64::from(3 * i * i).cos();
        let y = 2.0 * x + 3.0 * (f64::from(i * i * i).cos() + f64::from(7 * i * i).sin());
        format!("{},{}\n", origin + unit * x, origin + unit * y)
    };
    (0..80).map(row).fold("x,y\n".to_owned(), |text, row| text + &row)
}

const PLACEMENTS: [(f64, f64); 3] = [(1e-9, 0.0), (1e9, 0.0), (1.0, 1e9)];

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn units_and_origins_only_rescale_a_regression() {
    let desk = Desk::new();
    for command in regressions(&desk) {
        let plain = &desk.pipe(&data(1.0, 0.0), &command).json(0)["variables"];
        for (unit, origin) in PLACEMENTS {
            let moved = &desk.pipe(&data(unit, origin), &command).json(0)["variables"];
            for (row, unit) in [(1, 1.0), (2, unit)] {
                // Two runs of 400 effective draws differ by 0.07 sd.
                let [mean, sd] = ["mean", "sd"].map(|figure| {
                    let gap = number(&moved[row][figure]) / unit - number(&plain[row][figure]);
                    gap.abs() / number(&plain[row]["sd"])
                });
                assert!(mean < 0.3 && sd < 0.3, "{command}: {} {}", moved[row], plain[row]);
            }
        }
    }
}

#[test]
fn units_and_origins_change_no_cluster_or_feature_and_only_rescale_a_curve() {
    let desk = Desk::new();
    let fit = |command: &str, (unit, origin)| desk.pipe(&data(unit, origin), command).json(0);
    let labelled = clusterings().map(|command| (command, "labels"));
    for (command, key) in labelled.into_iter().chain([(FEATURES.into(), "assignments")]) {
        let plain = fit(&command, (1.0, 0.0));
        assert!(plain[key].is_array());
        for placement in PLACEMENTS {
            assert_eq!(fit(&command, placement)[key], plain[key], "{command}, {placement:?}");
        }
    }
    let plain = number(&fit(GP, (1.0, 0.0))["ln_evidence"]);
    for (unit, origin) in PLACEMENTS {
        let moved = number(&fit(GP, (unit, origin))["ln_evidence"]);
        assert!((moved + 80.0 * unit.ln() - plain).abs() < 1e-3, "{moved} {plain}");
    }
}

#[test]
fn the_seed_alone_fixes_every_result() {
    let (desk, data) = (Desk::new(), data(1.0, 0.0));
    for command in every_fit(&desk) {
        let on = |threads| desk.pipe(&data, &format!("{command} --threads {threads}")).json(0);
        assert_eq!(on(1), on(3), "{command}");
    }
}

#[test]
fn an_infinite_cell_or_an_empty_table_is_refused_by_every_fit() {
    let desk = Desk::new();
    for command in every_fit(&desk) {
        desk.pipe(&(data(1.0, 0.0) + "3,inf\n"), &command).assert_refused(&["`y`", "line 82"]);
        desk.pipe("x,y\n", &command).assert_refused(&["no rows"]);
    }
}

/// With no noise, the posterior of its sd is improper, and its likelihood has no maximum.
#[test]
fn every_regression_refuses_an_exact_line() {
    let desk = Desk::new();
    let line = (0..30).fold("x,y\n".to_owned(), |text, x| format!("{text}{x},{}\n", 2 * x + 1));
    for command in regressions(&desk) {
        desk.pipe(&line, &command).assert_refused(&["exactly", "no noise"]);
    }
}
