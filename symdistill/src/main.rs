//! The `symdistill` command.

fn main() -> std::process::ExitCode {
    symdistill::command::main()
}
