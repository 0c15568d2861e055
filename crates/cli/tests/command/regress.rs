use crate::Desk;

const FIT: &str = "regress body_mass_g~flipper_length_mm+species+sex penguins.csv";

#[test]
fn the_json_has_the_keys_of_the_contract_and_the_least_squares_answer() {
    let desk = Desk::new();
    desk.write("new.csv", "species;sex;flipper_length_mm\nGentoo;male;220,5\nAdelie;;190\n");
    let result = desk.run(&format!("{FIT} --json --loo --predict new.csv")).json(0);
    assert_eq!(
        [&result["rows_used"], &result["rows_dropped"], &result["divergences"]],
        [333, 11, 0]
    );
    assert!(
        result["trusted"] == true && result["warnings"][0].as_str().unwrap().contains("11 of 344")
    );
    assert!(result["gradient_evaluations"].is_u64());
    assert!(["elpd", "se", "p", "max_k"].iter().all(|key| result["loo"][key].is_f64()));

    let least_squares = [
        ("Intercept", -365.817),
        ("flipper_length_mm", 20.025),
        ("species[Chinstrap]", -87.634),
        ("species[Gentoo]", 836.26),
        ("sex[male]", 530.381),
    ];
    for (row, (name, estimate)) in result["variables"].as_array().unwrap().iter().zip(least_squares)
    {
        let [mean, error, ..] =
            ["mean", "mcse_mean", "sd", "q5", "q50", "q95", "ess_bulk", "ess_tail", "rhat"]
                .map(|key| row[key].as_f64().unwrap());
        assert!(row["name"] == name && (mean - estimate).abs() < 4.0 * error, "{row}");
    }
    assert!((result["predictions"][0]["mean"].as_f64().unwrap() - 5416.3).abs() < 3.0);
    assert!(result["predictions"][1]["mean"].is_null());
}

#[test]
fn c33_a_file_from_a_spreadsheet_or_a_pipe_gives_the_same_bytes() {
    let desk = Desk::new();
    let saved = format!(
        "\u{feff}{}",
        desk.read("penguins.csv")
            .trim_end()
            .replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n")
    );
    let clean = desk.run("regress bill_length_mm~bill_depth_mm*species penguins.csv");
    assert!(clean.stdout.contains("Trusted") && !clean.stderr.contains(['\r', '\u{1b}']));
    assert_eq!(
        desk.pipe(&saved, "regress bill_length_mm~bill_depth_mm*species - --threads 1").stdout,
        clean.stdout
    );
}

#[test]
fn too_few_draws_are_printed_with_status_3() {
    let result = Desk::new().run(&format!("{FIT} --draws 20 --json")).json(3);
    assert!(result["trusted"] == false && result["warnings"].to_string().contains("Draw more"));
}

#[test]
fn bad_input_gets_status_2_and_its_place() {
    let desk = Desk::new();
    desk.run("regress body_mass~sex penguins.csv").assert_refused(&["did you mean `body_mass_g`"]);
    desk.run("regress y~x absent.csv").assert_refused(&["absent.csv"]);
    desk.run("regress bill_depth_mm~sex penguins.csv --family poisson").assert_refused(&[
        "`bill_depth_mm`",
        "line 2",
        "18.7",
    ]);
    desk.write("new.csv", "species,sex,flipper_length_mm\nEmperor,male,300\n");
    desk.run(&format!("{FIT} --predict new.csv")).assert_refused(&[
        "new.csv",
        "`species`",
        "`Emperor`",
    ]);
    desk.run(&format!("{FIT} --report penguins.csv")).assert_refused(&["not be replaced"]);
}

#[test]
fn another_run_is_replaced_only_on_request_and_then_wholly() {
    let desk = Desk::new();
    let first = desk.run(&format!("{FIT} --output fit --loo --json")).json(0);
    desk.run(&format!("{FIT} --output fit --seed 2")).assert_refused(&["--overwrite"]);
    desk.run(&format!("{FIT} --output fit --overwrite --warmup 10 --settings {{\"max_depth\":0}}"))
        .assert_refused(&["max_depth"]);
    let read = desk.run("diagnose fit --json").json(0);
    assert_eq!((&read["variables"][3], &read["loo"]), (&first["variables"][3], &first["loo"]));

    let second =
        desk.run(&format!("{FIT} --output fit --seed 2 --chains 2 --overwrite --json")).json(0);
    assert_eq!(desk.run("diagnose fit --json").json(0)["variables"], second["variables"]);
}

#[test]
fn every_method_finds_the_same_line_and_predicts_from_it() {
    let desk = Desk::new();
    desk.write("new.csv", "species,sex,flipper_length_mm\nGentoo,male,220.5\n");
    let run = |method: &str| {
        let options =
            format!("--method {method} --json --predict new.csv --loo --check --output {method}");
        desk.run(&format!("{FIT} {options} --report {method}.html")).json(0)
    };
    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    let [mle, map, laplace, advi, pathfinder, smc, sghmc] =
        ["mle", "map", "laplace", "advi", "pathfinder", "smc", "sghmc"].map(run);
    for result in [&mle, &map, &laplace, &advi, &pathfinder, &smc, &sghmc] {
        // The least-squares slope is 20.025 with a standard error of 2.846.
        let slope = &result["variables"][1];
        assert!((number(&slope["mean"]) - 20.025).abs() < 0.3, "{slope}");
        assert!((number(&slope["sd"]) / 2.846 - 1.0).abs() < 0.07, "{slope}");
        assert!((number(&result["predictions"][0]["mean"]) - 5416.3).abs() < 5.0);
    }
    assert!(mle["loo"].is_null() && mle["warnings"].to_string().contains("--loo"));
    for result in [&laplace, &advi, &pathfinder, &smc] {
        assert!((number(&result["loo"]["elpd"]) - number(&sghmc["loo"]["elpd"])).abs() < 1.0);
    }
    assert!(
        (number(&mle["variables"][1]["mean"]) - 20.025).abs() < 1e-3 && mle["priors"].is_null()
    );
    let (evidence, error) = (number(&smc["ln_evidence"]), number(&smc["ln_evidence_se"]));
    for other in [&laplace["ln_evidence"], &advi["elbo"]] {
        assert!(
            (number(other) - evidence).abs() < 4.0 * error + 0.1,
            "{other}, {evidence} ± {error}"
        );
    }
    let read = desk.run("diagnose smc --json").json(0);
    assert_eq!(read["variables"][1], smc["variables"][1]);
}

#[test]
fn a_method_without_chains_refuses_what_it_cannot_do_and_spares_an_earlier_run() {
    let desk = Desk::new();
    desk.run(&format!("{FIT} --method laplce")).assert_refused(&["laplace", "nuts"]);
    desk.run(&format!("{FIT} --method smc --chain-id 2")).assert_refused(&["--chain-id"]);
    desk.run(&format!("{FIT} --method mle --prior sigma=flat")).assert_refused(&["--prior"]);
    desk.run("regress body_mass_g~(1|island) penguins.csv --method map")
        .assert_refused(&["laplace"]);
    desk.run(&format!("{FIT} --output fit"));
    let first = desk.read("fit/chain-1.csv");
    desk.run(&format!("{FIT} --output fit --method laplace --resume"))
        .assert_refused(&["earlier run"]);
    desk.run(&format!("{FIT} --output fit --method advi --overwrite --settings {{\"rank\":1}}"))
        .assert_refused(&["rank"]);
    assert_eq!(desk.read("fit/chain-1.csv"), first);
}
