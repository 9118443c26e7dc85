//! `gate`, `doctor` and `init`.

use super::console::Console;
use crate::{
    Result,
    app::{
        App, Location,
        config::{GateOptions, Options},
        json::{DoctorJson, GateJson, InitJson},
        project::{Finding, GateResult, Initialized, Trial},
        remedy::hint_of,
        view::{checks, last_lines, touched_tests},
    },
};

pub(super) async fn gate(console: &Console, base: &str, options: GateOptions) -> Result<()> {
    let gate = App::gate(base, options).await?;
    console.answer(|| GateJson::from(&gate), || gate_lines(&gate));
    gate.error.map_or(Ok(()), Err)
}

fn gate_lines(GateResult { verdict, error, .. }: &GateResult) -> Vec<String> {
    let mut lines = Vec::new();
    if error.is_some() {
        lines.extend(last_lines(&verdict.output));
    }
    lines.extend(checks(verdict));
    lines.extend(touched_tests(verdict));
    lines.push(format!("The gate {}", verdict.headline()));
    lines
}

pub(super) async fn doctor(console: &Console, location: Location, flags: Options) -> Result<()> {
    let findings = App::doctor(location, flags).await;
    console.answer(|| DoctorJson::new(&findings), || findings.iter().map(finding_line).collect());
    findings.into_iter().try_for_each(|finding| finding.result.map(drop))
}

fn finding_line(Finding { name, result }: &Finding) -> String {
    match result {
        Ok(detail) => format!("ok     {name}: {detail}"),
        Err(error) => format!("FAULT  {name}: {error}\n       remedy: {}", hint_of(error)),
    }
}

pub(super) async fn init(console: &Console) -> Result<()> {
    let initialized = App::init().await?;
    console.answer(|| InitJson::from(&initialized), || init_lines(&initialized));
    Ok(())
}

fn init_lines(Initialized { path, trial, why_no_sandbox }: &Initialized) -> Vec<String> {
    let wrote = format!("Wrote {}", path.display());
    let next = "Next: planloom doctor".to_owned();
    let sandbox = match why_no_sandbox {
        Some(why) => format!("The sandbox is left off: {why}"),
        None => "The sandbox is on".to_owned(),
    };
    let Some(Trial { recipe, verdict, included, missing, .. }) = trial else {
        return vec![
            format!("{wrote}; no test command was found, so set one there"),
            sandbox,
            next,
        ];
    };
    let mut lines = vec![format!("{wrote}; the test command is `{}`", recipe.test)];
    lines
        .extend(recipe.setup.iter().map(|setup| format!("Each worktree is set up with `{setup}`")));
    if !included.is_empty() {
        let files = included.join(", ");
        lines.push(format!(
            "Added to .worktreeinclude, since the tests need what git ignores: {files}"
        ));
    }
    lines.push(sandbox);
    let Some(verdict) = verdict else {
        lines.extend(["It was not tried, since there is no commit yet".to_owned(), next]);
        return lines;
    };
    lines.push(format!("The gate {}", verdict.headline()));
    if let Some(cause) = verdict.cause() {
        lines.extend(last_lines(&verdict.output));
        if !missing.is_empty() {
            lines.push(format!(
                "The output names {}, which git ignores, so a worktree lacks it: make it in `setup`, or list it in .worktreeinclude",
                missing.join(", ")
            ));
        }
        lines.push(format!("Remedy: {}", cause.remedy));
    }
    lines.push(next);
    lines
}
