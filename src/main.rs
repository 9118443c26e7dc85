//! The `planloom` command.

fn main() -> std::process::ExitCode {
    planloom::command_line()
}
