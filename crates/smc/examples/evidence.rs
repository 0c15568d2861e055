//! Did the Nile's flow stay level, drift, or step down? Three models, compared by their evidence.

use posterity_mcmc::Nuts;
use posterity_model::laws::{half_normal, normal, uniform};
use posterity_model::{Builder, Expr, Model, Real};
use posterity_smc::Smc;

type Change = for<'m> fn(&'m Builder, Expr<'m>) -> Expr<'m>;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/data/nile.csv"))?;
    let (mut years, mut flows) = (Vec::<f64>::new(), Vec::<f64>::new());
    for (year, flow) in text.lines().skip(1).filter_map(|line| line.split_once(',')) {
        years.push(year.parse()?);
        flows.push(flow.parse()?);
    }
    let changes: [(&str, Change); 3] = [
        ("level", |_, year| year * 0.0),
        ("drift", |m, year| m.param("slope", normal(0.0, 3.0)) * (year - 1920.0)),
        ("step", |m, year| {
            let when = m.param("when", uniform(1871.0, 1970.0));
            m.param("rise", normal(0.0, 300.0)) * ((year - when).sigmoid() - 0.5)
        }),
    ];
    for (name, change) in changes {
        let model = Model::build(|m| {
            let mean = m.param("level", normal(1000.0, 300.0)) + change(m, m.data(&years));
            m.observe("flow", &flows, normal(mean, m.param("sd", half_normal(300.0))));
        })?;
        let fit = Smc::new(&model, &Nuts::default()).run()?;
        let (evidence, error, stages) = (fit.ln_evidence, fit.ln_evidence_se, fit.stages.len());
        println!("{name:5}  log evidence {evidence:.2} ± {error:.2} in {stages} stages");
    }
    Ok(())
}
