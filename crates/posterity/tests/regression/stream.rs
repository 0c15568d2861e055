//! A file too long to keep must give what the same file gives in memory.

use std::fmt::Write;
use std::io::Cursor;

use posterity::Result;
use posterity::core::ChainRng;
use posterity::core::rand::RngExt;
use posterity::regression::{Design, Exact, Family, ReadOptions, Table};

use crate::assert_refused;

const ROWS: usize = 250_000;

/// Sorted by `g`, whose first level comes last. `x` is sometimes missing, and `note` spans lines.
fn file(rows: std::ops::Range<usize>) -> String {
    let mut text = String::from("A title\r\n\r\ny;x;g;dose;note\r\n");
    let mut rng = ChainRng::new(rows.start as u64, 0);
    for row in rows {
        let (x, level) = (rng.random::<f64>() + row as f64 * 1e-5, 3 * row / ROWS);
        let y = 2.0 * x + level as f64 + rng.random::<f64>();
        let x = if row % 1000 == 7 { "NA".into() } else { format!("{x:.5}") };
        let numbers = format!("{y:.5};{x}").replace('.', ",");
        let (g, dose) = (["zèbre", "lion", "âne"][level], row % 2 + row / (ROWS - 1) * 5);
        write!(text, "{numbers};{g};{dose};\"a\r\nb\"\r\n").unwrap();
    }
    text
}

fn stream(formula: &str, text: &str) -> Result<Exact> {
    Exact::read(formula, Cursor::new(text), &ReadOptions::default())
}

#[test]
fn a_streamed_file_gives_the_fit_of_the_whole_table() {
    let text = file(0..ROWS);
    let table: Table = text.parse().unwrap();
    assert_eq!(table.rows(), ROWS);
    for formula in
        ["y ~ x * g + factor(dose)", "scale(y) ~ 0 + g + scale(center(x)^2) + offset(dose)"]
    {
        let design = Design::new(&formula.parse().unwrap(), &table, Family::Gaussian).unwrap();
        let (whole, streamed) = (Exact::new(design).unwrap(), stream(formula, &text).unwrap());
        assert_eq!((streamed.rows_used(), streamed.rows_dropped()), (ROWS - 250, 250));
        assert_eq!(streamed.warnings(), whole.warnings());
        let [expected, found] = [whole, streamed].map(|fit| fit.summary().unwrap());
        assert_eq!(found.rows().len(), expected.rows().len());
        for (found, expected) in found.rows().iter().zip(expected.rows()) {
            assert_eq!(found.name, expected.name);
            assert!((found.mean - expected.mean).abs() < 1e-7 * expected.sd, "{}", found.name);
            assert!((found.sd / expected.sd - 1.0).abs() < 1e-9, "{}", found.name);
        }
    }
}

#[test]
fn a_fault_far_down_is_named_with_its_line() {
    let text = file(0..ROWS);
    let place = format!("row {} (line {})", ROWS + 1, 2 * ROWS + 4);
    assert_refused(stream("y ~ x", &(text.clone() + "1;oops;lion;1;a")), &["oops", &place]);
    assert_refused(stream("y ~ x", &(text.clone() + "1;2;Total;1;a")), &["totals"]);
    assert_refused(stream("y ~ x", &(text + "1;2;lion;1;\"a\n1;2;lion;1;a\n")), &["never closed"]);
}

#[test]
fn the_statistics_of_shards_merge() {
    let shards = [file(0..300), file(300..500)];
    let whole = shards[0].clone() + shards[1].split_once("note\r\n").unwrap().1;
    let fit = |text| stream("y ~ x + dose", text).unwrap().statistics().unwrap().clone();
    let mut merged = fit(&shards[0]);
    merged.merge(&fit(&shards[1])).unwrap();
    let [expected, found] = [fit(&whole), merged].map(|all| all.reference().unwrap().mean());
    assert!(expected.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-12));
    assert_refused(stream("y ~ scale(x)", &whole).unwrap().statistics(), &["scale"]);
}
