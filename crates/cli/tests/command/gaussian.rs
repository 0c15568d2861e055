//! `posterity cluster --model em` and `--model variational`.

use posterity::variational::mixture::Mixture;
use serde_json::Value;

use crate::Desk;

fn faithful() -> Desk {
    let desk = Desk::new();
    desk.write("faithful.csv", include_str!("../../../../docs/data/faithful.csv"));
    desk
}

fn json(desk: &Desk, arguments: &str) -> Value {
    let ran = desk.run(&format!("cluster {arguments} --json"));
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

#[test]
fn both_models_find_old_faithfuls_two_kinds_of_eruption() {
    let desk = faithful();
    let em = json(
        &desk,
        "faithful.csv --model em --components 2 --predict faithful.csv --save fit.json",
    );
    // scikit-learn's figure.
    assert!((em["ln_likelihood"].as_f64().unwrap() + 1130.264).abs() < 1e-3);
    let predicted = em["predictions"].as_array().unwrap().iter().map(|row| &row["cluster"]);
    assert!(predicted.eq(em["labels"].as_array().unwrap()));
    assert_eq!(Mixture::load(desk.0.path().join("fit.json")).unwrap().bic(), em["bic"].as_f64());
    for components in ["", " --components 6"] {
        let bayes = json(&desk, &format!("faithful.csv --model variational{components}"));
        assert!(
            bayes["clusters"] == 2 && bayes["trusted"] == true && bayes["labels"] == em["labels"]
        );
    }
}

#[test]
fn variational_bayes_makes_room_for_many_clusters() {
    let desk = Desk::new();
    let row = |i: u32| {
        let noise = |column: f64| (f64::from(i * i) * column).sin();
        format!(
            "{},{}\n",
            f64::from(i % 5 * 20) + noise(1.0),
            f64::from(i / 5 % 4 * 20) + noise(2.5)
        )
    };
    desk.write("grid.csv", &format!("a,b\n{}", (0..4000).map(row).collect::<String>()));
    assert_eq!(json(&desk, "grid.csv --model variational")["clusters"], 20);
}

#[test]
fn options_that_would_be_lost_or_do_harm_are_refused() {
    let desk = faithful();
    for (arguments, words) in [
        ("--model em", "--components"),
        ("--model em --components 500", "distinct rows"),
        ("--model variational --covariance tied", "--model em"),
        ("--model variational --output out", "no draws"),
        ("--model variational --save penguins.csv", "holds no mixture"),
        ("--restarts 3", "--model"),
    ] {
        let ran = desk.run(&format!("cluster faithful.csv {arguments}"));
        assert!(ran.status == 2 && ran.stderr.contains(words), "{arguments}: {}", ran.stderr);
    }
}
