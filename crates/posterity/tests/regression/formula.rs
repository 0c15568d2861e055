use posterity::regression::{Design, Family, Formula, Table};
use posterity_core::ChainRng;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::assert_refused;

#[test]
fn abbreviations_expand_as_in_lme4() {
    let cases = [
        ("y~a*b*c - a:b:c", "y ~ a + b + c + a:b + a:c + b:c"),
        ("y ~ (a + b + c)^2", "y ~ a + b + c + a:b + a:c + b:c"),
        ("y ~ a / b + a - 1", "y ~ 0 + a + a:b"),
        ("log(y) ~ I(x^2) + offset(log(`n obs`))", "log(y) ~ I(x^2) + offset(log(`n obs`))"),
        ("s / n ~ (x | g) + (0 + z || h:k)", "s / n ~ 1 + (1 + x | g) + (0 + z || h:k)"),
        ("cbind(s, f) ~ factor(Sepal.Length)", "s / (s+f) ~ factor(Sepal.Length)"),
    ];
    for (short, long) in cases {
        assert_eq!(short.parse::<Formula>().unwrap().to_string(), long);
    }
    let table: Table = "a,y,b,id\n1,2,3,4".parse().unwrap();
    assert_eq!(Formula::with_columns("y ~ . - id", &table).unwrap().to_string(), "y ~ a + b");
}

#[test]
fn an_error_points_at_the_place() {
    let parse = str::parse::<Formula>;
    assert_refused(parse("y ~ a + * b"), &["character 9", "\n  y ~ a + * b\n          ^"]);
    assert_refused(parse("y ~ lgo(x)"), &["did you mean `log`"]);
    assert_refused(parse("y ~ body mass"), &["back-quotes"]);
    assert_refused(parse("y ~ x^2"), &["I(x^2)"]);
    assert_refused(parse("y ~ x + 1 | g"), &["parentheses"]);
    assert_refused(parse("y ~ x * (1 | g)"), &["only be added"]);
}

#[test]
fn huge_formulas_are_refused() {
    let names: Vec<String> = (0..60).map(|i| format!("x{i}")).collect();
    assert_refused(format!("y ~ {}", names.join("*")).parse::<Formula>(), &["5000 terms"]);
    assert_refused(format!("y ~ ({})^30", names.join("+")).parse::<Formula>(), &["5000 terms"]);
    for unit in ["(", "log(", "I(-", "I(x+"] {
        assert_refused(format!("y ~ {}", unit.repeat(100_000)).parse::<Formula>(), &["nesting"]);
    }
    assert_refused(format!("y ~ I({}x)", "x+".repeat(100_000)).parse::<Formula>(), &["nesting"]);
}

#[test]
fn random_text_never_panics_and_what_parses_prints_a_formula_that_parses() {
    const PIECES: [&str; 36] = [
        "a",
        "b",
        "g",
        "a",
        "b",
        "g",
        "+",
        "+",
        "+",
        "*",
        ":",
        "/",
        "-",
        "^",
        "(",
        ")",
        "|",
        "~",
        "0",
        "1",
        "2.5e-",
        "`",
        " ",
        ".",
        ",",
        "é\u{301}",
        "log(",
        "I(",
        "factor(",
        "offset(",
        "scale(a)",
        "(1|g)",
        "(a|g)",
        "(0+b||g)",
        "^2",
        "\n",
    ];
    let table: Table = "y,a,b,g\n1,2,3,u\n0,5,-1,v\n1,3,4,u\n0,7,2,v".parse().unwrap();
    let (mut rng, mut parsed) = (ChainRng::new(1, 0), 0);
    for round in 0..100_000 {
        let body: String =
            (0..rng.random_range(0..9)).map(|_| *PIECES.choose(&mut rng).unwrap()).collect();
        let text = if round % 4 == 0 { body } else { format!("y~{body}") };
        if let Ok(formula) = Formula::with_columns(&text, &table) {
            assert!(formula.to_string().parse::<Formula>().is_ok(), "{text}");
            let design = Design::new(&formula, &table, Family::Gaussian);
            parsed += usize::from(
                design.is_ok_and(|design| design.code(&table).unwrap().matrix() == design.matrix()),
            );
        }
    }
    assert!(parsed > 2000, "{parsed}");
}

#[test]
fn random_files_never_panic() {
    const PIECES: [&str; 18] = [
        "x", "1", "2.5", ",", ",", ";", "\t", "\n", "\n", "\r", "\"", " ", "NA", "é", "1/2/2024",
        "sep=", "yes", "\u{feff}",
    ];
    let (mut rng, mut read) = (ChainRng::new(2, 0), 0);
    for _ in 0..20_000 {
        let body: String =
            (0..rng.random_range(0..14)).map(|_| *PIECES.choose(&mut rng).unwrap()).collect();
        for text in [format!("x\n{body}"), body] {
            read += usize::from(text.parse().and_then(|table: Table| table.numbers("x")).is_ok());
        }
    }
    assert!(read > 500, "{read}");
}
