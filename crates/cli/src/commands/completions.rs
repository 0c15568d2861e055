use clap::{Args, CommandFactory};
use clap_complete::Shell;
use posterity::Result;

use crate::Arguments;
use crate::outcome::Outcome;

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:\n  source <(posterity completions bash)")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        let (mut script, mut outcome) = (Vec::new(), Outcome::default());
        clap_complete::generate(self.shell, &mut Arguments::command(), "posterity", &mut script);
        let script = String::from_utf8_lossy_owned(script);
        outcome.paragraph(script.trim_end()).key("script", script);
        Ok(outcome)
    }
}
