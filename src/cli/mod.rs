//! Flags, progress, signals and exit codes: the only code that prints.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
