//! The subcommands: one file each, with its arguments and a `run` that returns an [`Outcome`].

mod ab;
mod cluster;
mod compare;
mod completions;
mod diagnose;
mod features;
mod gp;
mod regress;
mod samplers;

use clap::Subcommand;
use posterity::Result;

use crate::outcome::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Regress(Box<regress::Regress>),
    Ab(ab::Ab),
    Cluster(Box<cluster::Cluster>),
    Features(Box<features::Features>),
    Gp(Box<gp::Gp>),
    Diagnose(diagnose::Diagnose),
    Compare(compare::Compare),
    Samplers(samplers::Samplers),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Regress(command) => command.run(),
            Self::Ab(command) => command.run(),
            Self::Cluster(command) => command.run(),
            Self::Features(command) => command.run(),
            Self::Gp(command) => command.run(),
            Self::Diagnose(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Samplers(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
