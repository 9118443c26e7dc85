//! The command line. `args` defines the commands, and `dispatch` calls the use case of each.

mod args;
mod cleanup;
mod console;
mod correct;
mod demo;
mod dispatch;
mod exit;
mod help;
mod inspect;
mod issues;
mod main;
mod manual;
mod outcome;
mod parse;
mod progress;
mod project;
mod serve;
mod sessions;
mod spinners;
mod terminal;

pub use self::main::command_line;
