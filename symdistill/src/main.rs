//! The `symdistill` command.

/// A search makes millions of small, short-lived formulas.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    symdistill::command::main()
}
