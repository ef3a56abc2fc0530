fn main() -> std::process::ExitCode {
    spirv_shrink::run_program()
}
