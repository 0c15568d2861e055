use std::fs;

use ndarray::array;
use posterity_core::{Column, Draws, Orbit, Origin, Result, Role, Transition};
use posterity_diagnostics::files::{self, Loaded};
use posterity_diagnostics::{Summary, Verdict};

use crate::{CHAINS, autoregressive, draws_of};

fn read(texts: &[&str]) -> Result<Loaded> {
    let folder = tempfile::tempdir().unwrap();
    for (id, text) in (1..).zip(texts) {
        fs::write(files::chain_path(&folder, id), text).unwrap();
    }
    files::read(&[folder])
}

#[track_caller]
fn assert_refused(texts: &[&str], parts: &[&str]) {
    let message = read(texts).unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn header(draws: &Draws) -> String {
    let mut bytes = Vec::new();
    files::write_chain(draws, 0, 1, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap().lines().find(|line| !line.starts_with('#')).unwrap().into()
}

#[test]
fn c32_warm_up_is_dropped_once_and_nothing_is_thinned_again() {
    for (saved, equals, marker) in ["1", "true", "0", "false"].into_iter().flat_map(|saved| {
        let marked = "# Adaptation terminated\n# Step size = 0.9\n";
        [(saved, " = ", marked), (saved, "=", marked), (saved, " = ", "")]
    }) {
        let warm_up =
            if matches!(saved, "1" | "true") { "0,101\n0,102\n0,103\n0,104\n" } else { "" };
        let text = format!(
            "# method{equals}sample (Default)\n#   num_samples{equals}10\n#   num_warmup{equals}10\n#   save_warmup{equals}{saved}\n\
             #   thin{equals}3\nlp__,x\n{warm_up}{marker}0,1\n0,2\n0,3\n0,4"
        );
        assert_eq!(
            read(&[&text]).unwrap().draws.get("x").unwrap(),
            array![[1.0, 2.0, 3.0, 4.0]],
            "{text}"
        );
    }
}

#[test]
fn draws_of_every_origin_read_back_bit_for_bit() {
    let names = [
        "b[1]",
        "b[2]",
        "cor(Intercept,x|g)",
        "Sepal.Length",
        "=1+1",
        "<script>",
        "a:b\n\"#%41",
        "x__",
        "year[2008]",
        "chain",
        "体重",
    ];
    let values: Vec<_> =
        (0..names.len()).map(|k| autoregressive(3, 20, 0.1) * 1e30f64.powi(k as i32 - 5)).collect();
    let role = |k: usize| [Role::Parameter, Role::Derived, Role::LnLikelihood][k / 2 % 3];
    let columns: Vec<_> = (0..)
        .zip(names)
        .map(|(k, name)| (Column { name: name.into(), role: role(k) }, &values[k]))
        .collect();
    let step = |x: f64| Transition {
        ln_density: Some(x),
        acceptance: (x > 0.0).then_some(0.5),
        gradient_evaluations: 7,
        nan_rejections: 1,
        divergent: x > 1.0,
        orbit: (x > -1.0).then_some(Orbit {
            step_size: 0.1,
            energy: -x,
            depth: 3,
            truncated: x > 0.5,
        }),
    };
    let origins = [
        CHAINS,
        Origin::MarkovChain { transitions: Some(values[5].mapv(step)) },
        Origin::Exact,
        Origin::Approximation { ln_ratios: values[5].clone(), converged: false },
        Origin::Resampled { ln_ratios: values[5].clone(), converged: true },
        Origin::Resampled { ln_ratios: values[5].clone(), converged: false },
        Origin::Particles { ln_weights: values[5].clone(), divergences: 3 },
    ];
    for origin in origins {
        let (draws, folder) = (draws_of(&columns, origin), tempfile::tempdir().unwrap());
        files::write(&draws, &folder, 9).unwrap();
        let loaded = files::read(&[folder]).unwrap();
        assert!(loaded.draws == draws && loaded.warnings.is_empty());
        assert!(header(&draws).ends_with(
            ",b.1,b.2,cor(Intercept%2Cx|g),Sepal%2ELength,%3D1+1,<script>,a%3Ab%0A%22%23%2541,x_%5F,year[2008],chain,体重"
        ));
    }
}

#[test]
fn a_matrix_is_written_by_columns_as_stan_does() {
    let values = autoregressive(1, 3, 0.0);
    let columns = ["L[1,1]", "L[1,2]", "x", "L[2,1]", "L[2,2]"]
        .map(|name| (Column::parameter(name), &values));
    assert_eq!(header(&draws_of(&columns, CHAINS)), "lp__,L.1.1,L.2.1,L.1.2,L.2.2,x");
}

#[test]
fn a_file_of_format_1_stays_readable() {
    let text = "# posterity_format = 1\n# posterity_origin = particles\n# posterity_roles = 1p/1d\n# method = sample\n\
                lp__,log_weight__,a%2Eb,c.1\nNaN,-1,2,3\n";
    let draws = read(&[text]).unwrap().draws;
    assert_eq!(draws.columns(), [Column::parameter("a.b"), Column::derived("c[1]")]);
    assert_eq!(*draws.origin(), Origin::Particles { ln_weights: array![[-1.0]], divergences: 0 });
    assert_refused(&[&text.replace("format = 1", "format = 2")], &["newer"]);
}

#[test]
fn plain_files_give_the_same_chains_however_they_are_laid_out() {
    let layouts: [&[&str]; 5] = [
        &["Run 7\n\nchain,a,note,b\n1,1.5,ok,2\n1,3,,4\n2,5,ok,6\n2,7,ok,8\n"],
        &["a,b\n1.5,2\n3,4\n", "\u{feff}\"b\",\"a\"\r\n6,5\r\n8, 7"],
        &["chain,draw,a,b\n1,1,7,8\n0,0,1.5,2\n1,0,5,6\n0,1,3,4\n"],
        &[
            "\"\",\"a\",\"b\",\".chain\",\".iteration\",\".draw\"\n\"1\",1.5,2,1,1,1\n\"2\",3,4,1,2,2\n\"3\",5,6,2,1,3\n\"4\",7,8,2,2,4\n",
        ],
        &["Chain;a;b\nleft;1,5;2\nright;5;6\n\nleft;3;4\nright;7;8\n"],
    ];
    for texts in layouts {
        assert_eq!(
            read(texts).unwrap().draws.values(),
            array![[[1.5, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]
        );
    }
}

#[test]
fn damage_is_repaired_or_refused_with_the_file_and_line() {
    let whole = "lp__,a\n0,1.25\n0,2.25\n0,3.25\n";
    for cut in ["lp__,a\n0,4.25\n0,5.25\n0", "lp__,a\n0,4.25\n0,5.25\n0,6.2"] {
        let Loaded { draws, warnings, .. } = read(&[whole, cut]).unwrap();
        assert_eq!(draws.get("a").unwrap(), array![[1.25, 2.25], [4.25, 5.25]]);
        assert!(
            warnings[0].contains("chain-2.csv, line 4")
                && warnings[1].contains("chain-2.csv, line 3")
        );
    }
    assert_refused(&[whole, "#\nlp__,b\n0,1\n"], &["chain-2.csv, line 2", "`a` is missing"]);
    assert_refused(&[whole, "lp__,a,b\n0,1,2\n"], &["chain-2.csv, line 1", "`b` is new"]);
    assert_refused(&["a,b\n1,2\n3\n4,5\n"], &["chain-1.csv, line 3", "1 cells"]);
    assert_refused(&["a,b\n1,2\n3,x\n"], &["line 3", "`x` in column `b`"]);
    assert_refused(&["a,b\n1,2\n#N/A,4\n5,6\n"], &["line 3", "`#N/A` in column `a`"]);
    assert_refused(&["a;b\n1.200,5;2\n1.300,5;4\n"], &["line 2", "`1.200,5` in column `a`"]);
    assert_refused(&["0.5,0.25\n1,2\n"], &["must name"]);
    assert_refused(&["a,b\n"], &["no draws"]);
    assert_refused(&["# method = variational\nlp__,a\n0,1\n"], &["no Markov chain"]);
    let chain: String = (0..60).fold("a".into(), |text, draw| format!("{text}\n{draw}"));
    assert_refused(&[&chain, &chain], &["the same draws"]);
}

#[test]
fn a_constant_column_fails_unless_the_sampler_moves_all_parameters_together() {
    let values = autoregressive(1, 2000, 0.0);
    for (first, is_trusted) in [("divergent__", true), ("lp__", false)] {
        let text = values.iter().fold(format!("{first},a,b"), |text, x| format!("{text}\n0,{x},1"));
        let draws = read(&[&text]).unwrap().draws;
        assert_eq!(Verdict::of(&draws, &Summary::of(&draws)).is_trusted(), is_trusted);
    }
}
