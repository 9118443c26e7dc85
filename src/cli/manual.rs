//! `man`: one page for all the commands. clap_mangen would write a file for each.

use std::io::Result;

use clap::{Arg, Args, Command, CommandFactory};
use clap_mangen::{
    Man,
    roff::{Roff, bold, line_break, roman},
};

use super::{args::Cli, exit, help};
use crate::app::config::Options;

const PLANS: &str = "A plan is a Markdown list, and each item is a step. Under a step, \
    shell: `CMD` does it in place of an agent, check: `CMD` must then succeed, and after: 1, 3 \
    names the steps that it waits for. Each step runs in a git worktree of its own, and the \
    checkout is untouched until apply.";

const SETTINGS: &str = "Flags override planloom.toml at the top of the checkout, which overrides \
    ~/.config/planloom/config.toml. A key there is its flag's name. Settings are frozen into a plan \
    when it is created. Durations are written 30s, 10m, 2h.";

const VARIABLES: [(&str, &str); 3] = [
    ("PLANLOOM_STORE", "The default of --store."),
    ("PLANLOOM_HOME", "Where worktrees and logs are kept. By default, ~/.local/state/planloom."),
    ("PLANLOOM_LOG", "A level such as info, from which tracing is printed on stderr."),
];

pub(super) fn page() -> Result<Vec<u8>> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let top = cli.clone().override_usage("planloom [OPTIONS] <COMMAND>");
    let man = Man::new(top).title("PLANLOOM");
    let mut page = Vec::new();
    for render in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        render(&man, &mut page)?;
    }
    // No flag is hyphenated or spaced out.
    Roff::new().control("nh", []).control("ad", ["l"]).to_writer(&mut page)?;
    section("DESCRIPTION", &format!("{PLANS} {}", help::NAMES)).to_writer(&mut page)?;
    Roff::new().control("SH", ["OPTIONS"]).to_writer(&mut page)?;
    options(&cli, |_| true, &mut page)?;
    let settings = Options::augment_args(Command::new("settings")).disable_help_flag(true);
    for command in cli.get_subcommands() {
        if let Some(heading) = help::heading(command) {
            Roff::new().control("SH", [&*heading.to_uppercase()]).to_writer(&mut page)?;
        }
        entry(command, &settings, &mut page)?;
    }
    section("SETTINGS", SETTINGS).to_writer(&mut page)?;
    options(&settings, |_| true, &mut page)?;
    table("EXIT STATUS", exit::MEANINGS).to_writer(&mut page)?;
    table("ENVIRONMENT", VARIABLES).to_writer(&mut page)?;
    Ok(page)
}

/// A command, and those below it. The `settings` that it takes are only named.
fn entry(command: &Command, settings: &Command, page: &mut Vec<u8>) -> Result<()> {
    let is_setting = |arg: &Arg| settings.get_arguments().any(|it| it.get_help() == arg.get_help());
    let shared = command.get_arguments().filter(|arg| is_setting(arg));
    let usage = command.clone().render_usage().to_string();
    let mut roff = Roff::new();
    roff.control("SS", [usage.trim_start_matches("Usage: ")]);
    roff.text([roman(format!("{}.", command.get_about().cloned().unwrap_or_default()))]);
    let names = Vec::from_iter(shared.filter_map(|it| Some(format!("--{}", it.get_long()?))));
    if names.len() == settings.get_arguments().count() {
        roff.text([roman("It takes all the SETTINGS.")]);
    } else if !names.is_empty() {
        roff.text([roman(format!("It takes these SETTINGS: {}.", names.join(", ")))]);
    }
    if let Some(example) = help::example(command) {
        roff.text([line_break(), roman("Example: "), bold(example)]);
    }
    roff.to_writer(page)?;
    let is_common = |arg: &Arg| arg.is_global_set() || arg.get_id() == "help" || is_setting(arg);
    options(command, |arg| arg.get_help().is_some() && !is_common(arg), page)?;
    command.get_subcommands().try_for_each(|inner| entry(inner, settings, page))
}

/// clap_mangen's list of the arguments that are `shown`, without its headings.
fn options(command: &Command, shown: impl Fn(&Arg) -> bool, page: &mut Vec<u8>) -> Result<()> {
    let command = command.clone().mut_args(|arg| if shown(&arg) { arg } else { arg.hide(true) });
    let mut list = Vec::new();
    Man::new(command).render_options_section(&mut list)?;
    let lines = list.split_inclusive(|byte| *byte == b'\n');
    page.extend(lines.filter(|line| !line.starts_with(b".SH")).flatten());
    Ok(())
}

fn section(title: &str, text: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", [title]).text([roman(text)]);
    roff
}

fn table<T: ToString>(title: &str, rows: impl IntoIterator<Item = (T, &'static str)>) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", [title]);
    for (name, meaning) in rows {
        roff.control("TP", []).text([bold(name.to_string())]).text([roman(meaning)]);
    }
    roff
}
