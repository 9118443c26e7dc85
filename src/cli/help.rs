//! `--help` and completions, both drawn from the commands' definitions.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::args::Cli;

/// Each heading, by the command that it stands above. Every other command falls under the last one before it.
const HEADINGS: [(&str, &str); 7] = [
    ("demo", "Get started"),
    ("run", "Run a plan"),
    ("new", "Run it a phase at a time"),
    ("list", "See what happened"),
    ("approve", "Steer a plan"),
    ("sessions", "Agents, issues and workers"),
    ("gc", "Housekeeping"),
];

pub(super) const NAMES: &str = "PLAN is an id, a unique start or end of one, or `last`. \
    STEP is a step's key, as `parse` and `status` show it.";

/// The whole command line, with its commands under headings, which clap cannot do by itself.
pub(super) fn command() -> Command {
    let cli = Cli::command().mut_subcommands(described);
    let header = cli.get_styles().get_header();
    let literal = cli.get_styles().get_literal();
    let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for command in cli.get_subcommands() {
        let name = command.get_name();
        let about = command.get_about().cloned().unwrap_or_default();
        if let Some(heading) = heading(command) {
            page += &format!("\n{header}{heading}:{header:#}\n");
        }
        page += &format!("  {literal}{name:12}{literal:#} {about}\n");
        if let Some(example) = example(command) {
            page += &format!("{:17}$ {example}\n", "");
        }
    }
    page += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    let more = "`planloom COMMAND --help` has its options, and `planloom man` the exit codes.";
    cli.help_template(page).after_help(format!("{NAMES}\n{more}"))
}

pub(super) fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "planloom", &mut script);
    script
}

/// The heading that starts at `command`, if one does.
pub(super) fn heading(command: &Command) -> Option<&'static str> {
    HEADINGS.iter().find(|(first, _)| *first == command.get_name()).map(|(_, heading)| *heading)
}

pub(super) fn example(command: &Command) -> Option<String> {
    Some(command.get_after_help()?.to_string().strip_prefix("Example: ")?.to_owned())
}

/// Describes the arguments that most commands share.
fn described(command: Command) -> Command {
    command.mut_subcommands(described).mut_args(|arg| match arg.get_id().as_str() {
        "name" => arg.help("A session's name"),
        "plan" => arg.help("A plan's id, a unique start or end of one, or `last`"),
        "step" => arg.help("A step's key"),
        _ => arg,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_in_the_help_parses_as_the_command_above_it() {
        let page = command().render_help().to_string();
        let mut above = "";
        let mut count = 0;
        for line in page.lines().map(str::trim) {
            let Some(example) = line.strip_prefix("$ ") else {
                above = line.split(' ').next().unwrap();
                continue;
            };
            let words = shlex::split(example.split(['>', '|']).next().unwrap()).unwrap();
            let read = command().try_get_matches_from(words).unwrap();
            assert_eq!(read.subcommand_name(), Some(above), "{example}");
            count += 1;
        }
        let written = command().get_subcommands().filter_map(Command::get_after_help).count();
        assert!(count > 0 && count == written, "{page}");
    }

    #[test]
    fn every_command_has_a_heading_above_it() {
        let cli = command();
        assert!(heading(cli.get_subcommands().next().unwrap()).is_some());
        assert_eq!(cli.get_subcommands().filter_map(heading).count(), HEADINGS.len());
    }
}
