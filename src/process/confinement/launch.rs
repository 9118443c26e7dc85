//! From a plan's settings to the program that starts one of its commands.

use std::{ffi::OsString, path::Path};

use super::{bubblewrap, rules::Rules, wrapper};
use crate::{
    changeset::sandbox::{Access, Variables},
    plan::{
        error::{Error, ErrorKind, Result},
        record::SandboxSettings,
        remedy::Remedy,
    },
    process::program::find_program,
};

/// How one command is confined.
#[derive(Debug, Clone)]
pub(crate) struct Confinement {
    settings: SandboxSettings,
    access: Access,
}

/// What to start, so that a command runs.
pub(in crate::process) struct Launch {
    /// The program and its arguments.
    pub words: Vec<OsString>,
    pub variables: Variables,
    /// The variables that it must not inherit.
    pub hidden_variables: Vec<&'static str>,
}

impl Confinement {
    /// There is none if the sandbox is off.
    pub(crate) fn of(settings: &SandboxSettings, access: Access) -> Option<Self> {
        settings.is_on().then(|| Self { settings: settings.clone(), access })
    }

    /// The same, with the workspace `folder`.
    pub(crate) fn in_workspace(mut self, folder: &Path) -> Self {
        self.access.writable.insert(0, folder.to_owned());
        self
    }

    /// The same, with one more folder to write.
    pub(crate) fn writing(mut self, folder: &Path) -> Self {
        self.access.writable.push(folder.to_owned());
        self
    }

    /// The error for a sandbox that printed `cause`, and did not run its command.
    pub(in crate::process) fn refusal(&self, cause: &str) -> Error {
        match self.settings.command {
            Some(_) => cannot_start(cause, wrapper::ADVICE),
            None => cannot_start(cause, bubblewrap::advice(cause)),
        }
    }
}

impl Launch {
    /// Runs `command` in `dir`, with `variables` on top of the inherited ones.
    pub(in crate::process) fn new(
        confinement: Option<&Confinement>,
        command: &str,
        dir: &Path,
        variables: Variables,
    ) -> Result<Self> {
        let shell = Vec::from(["/bin/sh", "-c", "--", command, "sh"].map(OsString::from));
        let Some(Confinement { settings, access }) = confinement else {
            return Ok(Self { words: shell, variables, hidden_variables: Vec::new() });
        };
        let rules = Rules::new(access, &settings.allow_write)?;
        if let Some(prefix) = &settings.command {
            return Ok(Self {
                words: wrapper::words(prefix, command, &variables),
                variables: wrapper::variables(&rules),
                hidden_variables: rules.hidden_variables,
            });
        }
        // It is found on planloom's own PATH, since a step can write to folders on the command's.
        let program = find_program(bubblewrap::PROGRAM)
            .ok_or_else(|| cannot_start("bwrap is not on PATH", bubblewrap::how_to_install()))?;
        let words = [vec![program.into()], bubblewrap::arguments(&rules, dir), shell].concat();
        Ok(Self { words, variables, hidden_variables: rules.hidden_variables })
    }
}

fn cannot_start(cause: &str, advice: &str) -> Error {
    let remedy = Remedy::ChangeSandbox;
    Error::new(ErrorKind::Environment, format!("the sandbox cannot start: {cause}"))
        .with_hint_about(format!("{advice}; or, {}", remedy.hint()), Some(remedy))
}
