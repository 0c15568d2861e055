use clap::Args;
use posterity::Result;
use posterity::core::{Sampler, registry};
use serde_json::json;

use crate::outcome::Outcome;

/// List the samplers that `--method` takes, with their needs and default settings
#[derive(Args)]
pub struct Samplers;

impl Samplers {
    pub fn run(self) -> Result<Outcome> {
        let (mut outcome, mut samplers) = (Outcome::default(), Vec::new());
        for entry in registry::entries()? {
            let (name, needs, sampler) = (entry.name(), entry.needs(), entry.sampler()?);
            let (settings, bias) = (sampler.settings(), sampler.bias());
            let caveat =
                if bias == 0.0 { String::new() } else { format!(", approximate within {bias} sd") };
            outcome.paragraph(format!("{name} (needs: {needs}{caveat})\n  {settings}"));
            samplers
                .push(json!({ "name": name, "needs": needs, "bias": bias, "settings": settings }));
        }
        outcome.key("samplers", samplers);
        Ok(outcome)
    }
}
