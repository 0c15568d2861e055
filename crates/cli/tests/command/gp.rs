use crate::Desk;

#[test]
fn dates_give_a_season_a_forecast_and_a_plot_in_years() {
    let desk = Desk::new();
    let weeks: Vec<&str> =
        include_str!("../../../../docs/data/co2.csv").lines().step_by(9).collect();
    desk.write("co2.csv", &weeks.join("\n"));
    desk.write("new.csv", "date,note\n2001-05-12,a\n,b\n2001-09-29,c\n");
    let ran = desk.run("gp co2~date co2.csv --kernel matern52+periodic*rbf --predict new.csv --report fit.html --json");
    let json = ran.json(0);
    assert!(
        (json["hyperparameters"]["periodic.period[date]"].as_f64().unwrap() - 365.25).abs() < 1.0
    );
    let mean = |row: usize| json["predictions"][row]["mean"].as_f64();
    assert!((mean(0).unwrap() - 373.8).abs() < 1.5 && (mean(2).unwrap() - 367.8).abs() < 1.5);
    assert!(mean(1).is_none() && json["method"] == "dense" && json["trusted"] == true);
    assert!(desk.read("fit.html").contains(">1980</text>"));
}

#[test]
fn the_method_follows_the_size_and_is_named() {
    let desk = Desk::new();
    let row = |i: u32| {
        let (a, b) = (f64::from(i).sin(), f64::from(3 * i).cos());
        format!("{},{a},{b}\n", a * b + 0.1 * f64::from(i * i).sin())
    };
    desk.write("large.csv", &("y,a,b\n".to_owned() + &(0..4100).map(row).collect::<String>()));
    assert!(desk.run("gp y~a large.csv").stdout.contains("exact, by a state-space filter"));
    let json = desk.run("gp y~a+b large.csv --kernel rbf --restarts 1 --json").json(0);
    assert_eq!(json["method"], "inducing-points");
    assert!((json["hyperparameters"]["noise_sd"].as_f64().unwrap() - 0.0707).abs() < 0.005);
}

#[test]
fn faults_are_named() {
    let desk = Desk::new();
    let run = |rest: &str| desk.run(&format!("gp body_mass_g~bill_depth_mm{rest}"));
    run(" penguins.csv --kernel rbf+matern").assert_refused(&["character 5", "matern52"]);
    run(" penguins.csv --noise-sd -1").assert_refused(&["noise sd is -1,"]);
    run("+(1|island) penguins.csv").assert_refused(&["(1 | g)"]);
    desk.run("gp body_mass_g~1 penguins.csv").assert_refused(&["at least one input"]);
}
