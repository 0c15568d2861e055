use posterity::Result;
use posterity::regression::{Design, Family};

use crate::assert_refused;

const DATA: &str = "y,x,g,h,dose\n1,2,b,u,10\n0,3,a,v,9\n1,5,c,v,10.0\n0,7,a,u,9\n1,NA,d,u,9\n";

fn design(formula: &str, family: Family) -> Result<Design> {
    Design::new(&formula.parse()?, &DATA.parse()?, family)
}

#[test]
fn factors_are_coded_as_in_r() {
    let cases: [(&str, &[&str]); 6] = [
        ("y ~ x * g", &["Intercept", "x", "g[b]", "g[c]", "x:g[b]", "x:g[c]"]),
        ("y ~ 0 + h + x + g", &["h[u]", "h[v]", "x", "g[b]", "g[c]"]),
        ("y ~ h + h:x", &["Intercept", "h[v]", "h[u]:x", "h[v]:x"]),
        ("y ~ x + x:h", &["Intercept", "x", "x:h[v]"]),
        ("y ~ factor(dose)", &["Intercept", "dose[10]"]),
        ("y ~ log(x) + I(x^2)", &["Intercept", "log(x)", "I(x^2)"]),
    ];
    for (formula, names) in cases {
        assert_eq!(design(formula, Family::Gaussian).unwrap().names(), names);
    }
    let crossed = design("y ~ x * g + offset(2 * x)", Family::Gaussian).unwrap();
    assert_eq!(crossed.matrix().row(2).to_vec(), [1.0, 5.0, 0.0, 1.0, 0.0, 5.0]);
    assert_eq!(crossed.offset().unwrap(), [4.0, 6.0, 10.0, 14.0]);
    assert_eq!((crossed.rows_used(), crossed.rows_dropped()), (4, 1));
}

#[test]
fn new_rows_take_levels_and_constants_from_the_fit() {
    let fitted = design("y ~ center(x) + g", Family::Gaussian).unwrap();
    let rows = fitted.code(&"g,x\nc,10".parse().unwrap()).unwrap();
    assert_eq!(rows.matrix().row(0).to_vec(), [1.0, 5.75, 0.0, 1.0]);
    assert_refused(fitted.code(&"g,x\na,1\nz,10".parse().unwrap()), &["`g`", "`z`", "line 3"]);
}

#[test]
fn a_response_outside_the_support_is_named_with_its_row() {
    assert_refused(design("x ~ g", Family::Bernoulli), &["`x` in row 1", "0 or 1"]);
    assert_refused(design("I(x / 2) ~ g", Family::Poisson), &["row 2", "1.5"]);
    assert_refused(design("dose / x ~ g", Family::Binomial), &["row 1", "2 trials"]);
    assert_refused(design("g ~ x", Family::Bernoulli), &["3 levels"]);
    assert_refused(design("x ~ log(y)", Family::Gaussian), &["`log(y)` in row 2", "y = 0"]);
    assert_refused(design("y / x ~ g", Family::Gaussian), &["binomial"]);
    assert_eq!(design("h ~ x", Family::Bernoulli).unwrap().response(), [0.0, 1.0, 1.0, 0.0]);
}
