//! The commands by which a person steers a plan.

use serde_json::json;

use super::{
    args::{Foresight, PlanFile},
    ending::is_refusal,
    place::Place,
};
use crate::{
    app::{
        console::note,
        site::{agents, quoted},
        view::forecast,
        wire,
    },
    engine::Engine,
    lifecycle::{Impact, Plan},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
        record::{Correction, Edit},
        text::listed,
    },
};

impl Place<'_> {
    pub(super) async fn revise(&self, name: &str, file: PlanFile, how: Foresight) -> Result<()> {
        let plan = self.engine.plan(self.find(name).await?).await?;
        let tag = plan.spec().tag.clone();
        if file.tag.is_some() && file.tag != tag {
            return Err(Error::validation("a plan's tag is fixed when it is created")
                .with_hint("leave out --tag"));
        }
        let file = PlanFile { tag, format: file.format.or(plan.spec().format), ..file };
        let text = file.text()?;
        file.steps(&text, "start a new plan with `run --strategist`")?;
        self.correct(name, Correction { format: file.format, ..Correction::revise(text) }, how)
            .await
    }

    pub(super) async fn correct(
        &self,
        name: &str,
        mut correction: Correction,
        how: Foresight,
    ) -> Result<()> {
        correction.rerun_all = how.rerun_all;
        let id = self.find(name).await?;
        let (account, history) = self.history(id).await?;
        let (corrected, impact) = match account.plan.foresee(correction.clone()) {
            Ok(foreseen) => foreseen,
            Err(refusal) => return self.report(id, Err(refusal)).await,
        };
        caution(&account.plan, &corrected, &correction.edit);
        if how.dry_run {
            self.console.answer(
                || wire::with_forecast(account.document(), &corrected, &impact, &history),
                || forecast(&corrected, &impact, &history),
            );
            return Ok(());
        }
        agents::require_for(&corrected, &impact)?;
        let call = async |engine: &_, id| Engine::correct(engine, id, correction).await;
        let account = self.carry(id, call, async |engine, id| engine.execute(id).await).await?;
        let is_refused = account.error.as_ref().is_some_and(|error| is_refusal(error.kind()));
        let impact = Impact::of(&account.plan, &self.engine.log(id).await?);
        self.tell(account, Some(&impact).filter(|_| !is_refused))
    }

    pub(super) async fn checkout(&self, name: &str, step: Option<&str>) -> Result<()> {
        self.repository()?;
        let account = self.account(self.find(name).await?).await?;
        let checkout = self.engine.checkout(&account.plan, step).await;
        let checkout = checkout.map_err(|error| self.with_command(error, &account))?;
        if checkout.is_outdated {
            note("warning: it holds an earlier result, with edits of yours that are not recorded");
        }
        if !checkout.conflicts.is_empty() {
            note(format!("conflicts are marked in {}", listed(&checkout.conflicts)));
        }
        let environment = checkout.environment.as_ref().map(|script| script.to_string_lossy());
        if let Some(script) = &environment {
            note(format!("to run commands there as the plan does: . {}", quoted(script)));
        }
        let step = checkout.step.as_ref().map(|key| format!(" {}", quoted(key.as_str())));
        let amend = format_args!("amend {}{}", account.plan.id().short(), step.unwrap_or_default());
        note(format!("to record edits that you make there: {}", self.command(amend)));
        let path = checkout.path.to_string_lossy();
        self.console.answer(
            || json!({ "path": path, "environment": environment, "step": checkout.step, "conflicts": checkout.conflicts, "outdated": checkout.is_outdated }),
            || vec![path.to_string()],
        );
        Ok(())
    }

    /// Once the edits are on record it succeeds, whatever the gate then says of them.
    pub(super) async fn amend(&self, name: &str, step: Option<&str>) -> Result<()> {
        self.repository()?;
        let id = self.find(name).await?;
        if let Err(refusal) = self.engine.amend(id, step).await {
            return self.report(id, Err(refusal)).await;
        }
        let execute = async |engine: &Engine, id: PlanId| engine.execute(id).await;
        let account = self.carry(id, execute, execute).await?;
        let impact = Impact::of(&account.plan, &self.engine.log(id).await?);
        match self.tell(account, Some(&impact)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                note(format!("the edits are recorded, but {error}\nhint: {}", error.hint()));
                Ok(())
            }
            told => told,
        }
    }
}

/// Points out what a person may not expect of a correction.
fn caution(plan: &Plan, corrected: &Plan, edit: &Edit) {
    if let Edit::Revise(_) = edit {
        let remaining = corrected.tree().nodes_by_lineage();
        for step in plan.tree().decisions().iter().filter(|step| step.version > 0) {
            if !remaining.contains_key(step.lineage()) {
                note(format!(
                    "warning: no step now has the title {:?}, so its corrections drop out with it",
                    step.title
                ));
            }
        }
        let old = plan.tree().nodes_by_lineage();
        for step in corrected.tree().decisions().iter().filter(|step| step.version > 0) {
            let was = old.get(step.lineage()).and_then(|node| plan.tree().step(*node));
            match was.filter(|was| was.wording() != step.wording()) {
                Some(was) if was.by_hand.is_some() => {
                    note(format!(
                        "warning: step {} has changed, so it runs in place of what was done by hand",
                        step.key
                    ));
                }
                Some(_) => {
                    note(format!("note: step {} has changed, and keeps its corrections", step.key))
                }
                None => {}
            }
        }
    }
    if let Edit::Correct { step, shell: None, .. } = edit
        && plan.tree().get(step.as_str()).is_some_and(|step| !step.shell.is_empty())
    {
        note(format!(
            "note: step {step} is a command, which reads no guidance; --shell CMD replaces it"
        ));
    }
}
