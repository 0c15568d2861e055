use crate::Desk;

/// Four chains of values that are close to independent.
fn draws(header: &str, row: impl Fn(f64) -> String) -> String {
    let line = |i: i32| format!("\n{},{}", i % 4, row((f64::from(i).powi(2) * 12.9898).sin()));
    (0..4000).map(line).fold(format!("chain,{header}"), |text, line| text + &line)
}

#[test]
fn c28_a_constant_variable_is_null_and_untrusted() {
    let result =
        Desk::new().pipe(&draws("a,stuck", |x| format!("{x},0.1")), "diagnose - --json").json(3);
    let stuck = &result["variables"][1];
    assert!(
        stuck["mean"] == 0.1
            && ["rhat", "ess_bulk", "mcse_mean"].iter().all(|key| stuck[key].is_null())
    );
    assert!(
        result["warnings"][0].as_str().unwrap().contains("stuck")
            && result["divergences"].is_null()
    );
}

#[test]
fn printed_digits_do_not_depend_on_the_scale() {
    let ran = Desk::new()
        .pipe(&draws("a,b,c", |x| format!("{0},{0}e-12,{0}e200", x + 3.0)), "diagnose -");
    let digits = |line: &str| -> Vec<String> {
        let mantissas = line.split_whitespace().skip(1).map(|cell| cell.split('e').next().unwrap());
        mantissas.map(|cell| cell.replace('.', "").trim_start_matches('0').into()).collect()
    };
    let rows: Vec<_> = ran.stdout.lines().skip(1).take(3).map(digits).collect();
    assert!(
        ran.status == 0 && rows[0].len() == 9 && rows[1] == rows[0] && rows[2] == rows[0],
        "{}",
        ran.stdout
    );
}

#[test]
fn names_stay_text_in_the_report_and_on_the_terminal() {
    let desk = Desk::new();
    let ran = desk.pipe(
        &draws("<script>,\u{1b}[2J", |x| format!("{x},{}", x * x)),
        "diagnose - --report new/fit.html",
    );
    let report = desk.read("new/fit.html");
    assert!(
        report.contains("&lt;script&gt;")
            && !report.contains("<script")
            && !ran.stdout.contains('\u{1b}')
    );
}

#[test]
fn a_prior_that_sets_the_posterior_is_reported() {
    let text = draws("a,lprior,log_lik.1", |x| format!("{x},{},{}", -2.0 * x * x, 1e-3 * x));
    let result = Desk::new().pipe(&text, "diagnose - --sensitivity --json").json(0);
    let [prior, likelihood] =
        ["prior", "likelihood"].map(|key| result["sensitivity"][0][key].as_f64().unwrap());
    assert!(prior > 0.05 && likelihood < 0.001 && result["loo"]["elpd"].is_f64(), "{result}");
}

#[test]
fn observations_are_paired_by_their_index_and_not_by_their_column() {
    let desk = Desk::new();
    let file = |order: [usize; 3]| {
        let header = order.map(|i| format!("log_lik.{i}")).join(",");
        let row = |draw: usize| {
            order
                .map(|i| format!("{}", 0.1 * ((draw * draw * i) as f64).sin() - i as f64))
                .join(",")
        };
        (0..200).fold(format!("mu,{header}"), |text, draw| {
            format!("{text}\n{},{}", (draw as f64).cos(), row(draw))
        })
    };
    desk.write("a.csv", &file([1, 2, 10]));
    desk.write("b.csv", &file([10, 1, 2]));
    let result: serde_json::Value =
        serde_json::from_str(&desk.run("compare a.csv b.csv --json").stdout).unwrap();
    assert_eq!(result["models"][1]["difference_se"], 0.0);
}
