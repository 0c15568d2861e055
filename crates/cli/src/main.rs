//! The `posterity` command.

fn main() -> std::process::ExitCode {
    posterity_cli::main()
}
