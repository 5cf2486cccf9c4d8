fn main() -> std::process::ExitCode {
    capw::cli::main()
}
