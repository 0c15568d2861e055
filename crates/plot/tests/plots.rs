//! Plots and reports are well-formed, bounded, and show what is in the draws.

use ndarray::{Array2, Array3, Axis};
use posterity_core::{ChainRng, Column, Draws, Orbit, Origin, Transition};
use posterity_diagnostics::{Elpd, Summary, Verdict};
use posterity_plot::{Report, density, pair, trace};
use rand::RngExt;
use rand_distr::StandardNormal;
use roxmltree::{Document, ParsingOptions};

const CHAINS: Origin = Origin::MarkovChain { transitions: None };

fn normals(shape: (usize, usize, usize)) -> Array3<f64> {
    let mut rng = ChainRng::new(1, 0);
    Array3::from_shape_simple_fn(shape, || rng.sample(StandardNormal))
}

fn numbered(values: Array3<f64>, origin: Origin) -> Draws {
    let columns = (1..=values.dim().2).map(|k| Column::parameter(format!("x[{k}]"))).collect();
    Draws::new(columns, values, origin).unwrap()
}

fn report(draws: &Draws) -> String {
    let summary = Summary::of(draws);
    Report::new("title", draws, &summary, &Verdict::of(draws, &summary)).to_string()
}

fn parse(text: &str) -> Document<'_> {
    let document = Document::parse_with_options(
        text,
        ParsingOptions { allow_dtd: true, ..ParsingOptions::default() },
    )
    .unwrap();
    let attributes = document.descendants().flat_map(|node| node.attributes());
    assert!(
        attributes
            .into_iter()
            .all(|attribute| !attribute.value().contains("NaN")
                && !attribute.value().contains("inf"))
    );
    document
}

/// The coordinates of the last mark that is drawn in `colour`.
fn points(svg: &str, colour: &str) -> Vec<(f64, f64)> {
    let document = parse(svg);
    let path =
        document.descendants().rfind(|node| node.attribute("stroke") == Some(colour)).unwrap();
    let numbers: Vec<f64> = path
        .attribute("d")
        .unwrap()
        .replace("h.01", "")
        .split(['M', ' '])
        .flat_map(str::parse)
        .collect();
    numbers.chunks(2).map(|point| (point[0], point[1])).collect()
}

#[test]
fn names_stay_text() {
    let names =
        ["<script>alert(1)</script>[\"a\"]", "<script>alert(1)</script>['&]", "=1+1\u{1b}\0"];
    let values = normals((2, 50, 3));
    let loo = Elpd::loo(values.view(), 1.0).unwrap();
    let draws = Draws::new(names.map(Column::parameter).into(), values, CHAINS).unwrap();
    let summary = Summary::of(&draws);
    let verdict = Verdict::of(&draws, &summary);
    let report = Report::new(names[0], &draws, &summary, &verdict)
        .warnings(names)
        .list(names[1], names)
        .loo(Some(&loo));
    let text =
        report.predictive(names[0], &[0.1; 50], draws.get(names[0]).unwrap()).unwrap().to_string();
    let document = parse(&text);
    assert!(document.descendants().all(|node| !node.has_tag_name("script")));
    assert!(
        document.descendants().any(|node| node.has_tag_name("th") && node.text() == Some(names[1]))
    );
}

#[test]
fn a_report_on_thousands_of_variables_is_small_and_leads_with_the_bad_one() {
    let mut values = normals((4, 300, 3000));
    values.index_axis_mut(Axis(2), 2716).row_mut(1).mapv_inplace(|x| x + 3.0);
    let text = report(&numbered(values, CHAINS));
    assert!(text.len() < 500_000, "{}", text.len());
    let (verdict, chains) = (text.find("Not trusted").unwrap(), text.find("<h2>Chains").unwrap());
    assert!(verdict < text.find("<table").unwrap() && text.contains("<th>x[2717]</th>"));
    assert!(text[chains..].split("<title>").nth(1).unwrap().starts_with("x[2717]"));
}

#[test]
fn any_scale_length_and_origin_gives_finite_coordinates() {
    let transforms: [fn(f64) -> f64; 8] = [
        |x| x * 1e-300,
        |x| x * 3e307,
        |x| 1e15 + x,
        |_| 0.1,
        |_| 0.0,
        f64::round,
        |x| (40.0 * x).exp(),
        f64::ln,
    ];
    for (chains, length) in [(1, 1), (1, 2), (3, 40), (12, 200)] {
        let mut values = normals((chains, length, transforms.len()));
        values.indexed_iter_mut().for_each(|((.., k), x)| *x = transforms[k](*x));
        let noise = normals((chains, length, 1)).remove_axis(Axis(2));
        let step = |energy: f64| Transition {
            divergent: energy > 1.0,
            orbit: Some(Orbit { energy, ..Orbit::default() }),
            ..Transition::default()
        };
        for origin in [
            Origin::MarkovChain { transitions: Some(noise.mapv(step)) },
            Origin::Exact,
            Origin::Particles { ln_weights: noise, divergences: 0 },
        ] {
            let text = report(&numbered(values.clone(), origin));
            assert!(
                parse(&text).descendants().filter(|node| node.has_tag_name("svg")).count() >= 6
            );
        }
    }
}

#[test]
fn a_long_trace_keeps_its_one_excursion() {
    let mut values = Array2::zeros((1, 100_000));
    values[[0, 77_777]] = 1.0;
    let line = points(&trace("x", values.view()).unwrap().to_string(), "#0072b2");
    assert!(line.len() <= 260 && line.iter().filter(|point| point.1 < 50.0).count() == 1);
}

#[test]
fn a_half_normal_density_peaks_at_its_boundary() {
    let values = normals((1, 100_000, 1)).remove_axis(Axis(2)).mapv(f64::abs);
    let line = points(&density("x", values.view()).unwrap().to_string(), "#0072b2");
    let highest = line.iter().map(|point| point.1).fold(f64::MAX, f64::min);
    assert!(line[0].1 - highest < 4.0, "{line:?}");
}

#[test]
fn thinning_a_pair_plot_keeps_the_divergences() {
    let transitions = Array2::from_shape_fn((4, 5000), |(_, draw)| Transition {
        divergent: draw % 1000 == 7,
        ..Transition::default()
    });
    let draws =
        numbered(normals((4, 5000, 2)), Origin::MarkovChain { transitions: Some(transitions) });
    assert_eq!(points(&pair(&draws, "x[1]", "x[2]").unwrap().to_string(), "#d7191c").len(), 20);
}
