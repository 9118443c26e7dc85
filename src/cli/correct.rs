//! `correct`, `revise`, `checkout` and `amend`.

use super::{args::CorrectionFlags, console::Console, outcome};
use crate::{
    Correction, ErrorKind, Result,
    app::{
        App,
        json::{CheckoutJson, DryRunJson},
        notes::note,
        plans::{CorrectionMode, Forecast, OpenedCheckout, Preview},
        remedy::hint_of,
        text::{listed, quoted},
        view::forecast_lines,
    },
};

pub(super) async fn correct(
    console: &Console,
    app: &App,
    name: &str,
    mut correction: Correction,
    flags: CorrectionFlags,
) -> Result<()> {
    correction.rerun_all = flags.rerun_all;
    if !flags.dry_run {
        let mode = match (flags.no_run, flags.detach) {
            (true, _) => CorrectionMode::Later,
            (_, true) => CorrectionMode::InBackground,
            _ => CorrectionMode::Here,
        };
        return outcome::show_correction(console, app.correct(name, correction, mode).await?);
    }
    match app.preview_correction(name, &correction).await? {
        Preview::Refused(status) => outcome::show(console, *status, None),
        Preview::Allowed(forecast) => {
            let Forecast { corrected, impact, history, .. } = &*forecast;
            let lines = || forecast_lines(corrected, impact, history);
            console.answer(|| DryRunJson::from(&*forecast), lines);
            Ok(())
        }
    }
}

pub(super) async fn checkout(
    console: &Console,
    app: &App,
    name: &str,
    step: Option<&str>,
) -> Result<()> {
    let OpenedCheckout { checkout, amend_command } = app.checkout(name, step).await?;
    if checkout.is_outdated {
        note("warning: it holds an earlier result, with edits of yours that are not recorded");
    }
    if !checkout.conflicts.is_empty() {
        note(format!("conflicts are marked in {}", listed(&checkout.conflicts)));
    }
    if let Some(script) = &checkout.environment {
        let script = quoted(&script.to_string_lossy());
        note(format!("to run commands there as the plan does: . {script}"));
    }
    note(format!("to record edits that you make there: {amend_command}"));
    console.answer(|| CheckoutJson::from(&checkout), || vec![checkout.path.display().to_string()]);
    Ok(())
}

/// It exits with 0 once the edits are on record, whatever the gate then says of them.
pub(super) async fn amend(
    console: &Console,
    app: &App,
    name: &str,
    step: Option<&str>,
) -> Result<()> {
    let amended = app.amend(name, step).await?;
    let is_recorded = amended.impact.is_some();
    match outcome::show_correction(console, amended) {
        Err(error) if is_recorded && error.kind() != ErrorKind::Interrupted => {
            note(format!("the edits are recorded, but {error}\nhint: {}", hint_of(&error)));
            Ok(())
        }
        shown => shown,
    }
}
