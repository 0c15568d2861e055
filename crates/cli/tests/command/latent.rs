//! `cluster` and `features`.

use super::Desk;

#[test]
fn cluster_labels_predicts_plots_and_resumes() {
    let desk = Desk::new();
    desk.write("new.csv", "body_mass_g,bill_depth_mm,bill_length_mm,flipper_length_mm\n5200,15,48,220\n3000,NA,40,190\n");
    let command =
        "cluster penguins.csv --json --labels l.csv --report r.html --predict new.csv --output out";
    let found = desk.run(command).json(0);
    assert_eq!([&found["clusters"], &found["rows_used"], &found["rows_dropped"]], [3, 342, 2]);
    assert_eq!(found["labels"].as_array().unwrap().len(), 342);
    assert!(found["predictions"][0]["cluster"] == 2 && found["predictions"][1].is_null());
    assert!(desk.read("l.csv").lines().nth(4).unwrap().starts_with("5,1,"));
    assert!(
        desk.read("r.html").split("<h2>Estimates").next().unwrap().matches("<svg").count() == 6
    );
    assert_eq!(desk.run(&format!("{command} --resume")).json(0), found);
}

#[test]
fn cluster_has_a_finite_mixture_and_refuses_what_cannot_be() {
    let desk = Desk::new();
    let command = "cluster penguins.csv --columns flipper_length_mm,bill_depth_mm --model gibbs";
    assert_eq!(
        desk.run(&format!("{command} --components 2 --method slice --json")).json(0)["clusters"],
        2
    );
    desk.run(command).assert_refused(&["--components"]);
    desk.run(&format!("{command} --components 0")).assert_refused(&["components is 0"]);
    desk.run("cluster penguins.csv --columns species").assert_refused(&["`species`", "number"]);
    desk.run("cluster penguins.csv --labels penguins.csv").assert_refused(&["not be replaced"]);
    desk.run("cluster penguins.csv --method nuts").assert_refused(&["collapsed, slice"]);
    desk.pipe("a,b\n1,2\n", "cluster -").assert_refused(&["no column varies"]);
}

#[test]
fn features_are_found_with_and_without_the_incomplete_rows() {
    let desk = Desk::new();
    let cell = |i: usize, j: usize| match (i, j) {
        (5, 2) => "NA".to_owned(),
        _ => (f64::from(i % [2, 3][j / 3] == 1) + 0.1 * ((i * i * (j + 2) + j) as f64).sin())
            .to_string(),
    };
    let rows = (0..60).map(|i| (0..6).map(|j| cell(i, j)).collect::<Vec<_>>().join(","));
    desk.write("data.csv", &rows.fold("a,b,<c>,d,e,f".to_owned(), |text, row| text + "\n" + &row));
    let found = desk.run("features data.csv --json --report r.html").json(0);
    assert_eq!([&found["features"], &found["rows_dropped"]], [2, 1]);
    assert_eq!(found["assignments"][3], serde_json::json!([1, 0]));
    assert!(desk.read("r.html").contains("Which rows have which"));
    let filled = desk.run("features data.csv --json --impute").json(0);
    assert!((filled["fitted"][5][2].as_f64().unwrap() - 1.0).abs() < 0.1);
}
