//! The commands that read a plan's history: `report`, `explain`, `log` and `diff`.

use serde_json::json;

use super::place::Place;
use crate::{
    app::{
        site::Account,
        view::{History, Report, StepHistory, explanation, narrate, replay_each},
        wire,
    },
    lifecycle::{Plan, Recorded, Refusal},
    plan::error::{Error, ErrorKind, Result},
};

impl Place<'_> {
    pub(super) async fn morning_report(&self, name: &str) -> Result<()> {
        let (account, history) = self.history(self.find(name).await?).await?;
        let (plan, interrupted, next) = (&account.plan, account.interrupted, &account.next);
        let stats =
            self.diffstats(plan, plan.steps().filter_map(|(_, it)| it.latest_changeset())).await;
        let report = Report { plan, interrupted, history: &history, stats: &stats, next };
        let document = || {
            let mut document = account.document();
            document["attention"] = report.attention().into();
            document["markdown"] = report.markdown().join("\n").into();
            document
        };
        self.console.answer(document, || report.markdown());
        Ok(())
    }

    pub(super) async fn explain(&self, name: &str, key: &str) -> Result<()> {
        let (Account { plan, interrupted, .. }, history) =
            self.history(self.find(name).await?).await?;
        let step = &self.step_in(&plan, &history, key)?;
        let stats = self.diffstats(&plan, step.changesets()).await;
        let lines = explanation(&plan, interrupted, step, &stats);
        self.console.answer(
            || wire::explanation(&plan, interrupted, step, &stats, &lines),
            || lines.clone(),
        );
        Ok(())
    }

    pub(super) async fn diff(
        &self,
        name: &str,
        key: Option<&str>,
        attempt: Option<u32>,
        only_tests: bool,
    ) -> Result<()> {
        let (Account { plan, .. }, history) = self.history(self.find(name).await?).await?;
        let Some(key) = key else {
            let patch = if only_tests {
                self.engine.diff_of_tests(&plan).await?
            } else {
                self.engine.diff(&plan, None).await?
            };
            return self.console.patch(&patch);
        };
        let step = self.step_in(&plan, &history, key)?;
        let changeset = match attempt {
            None => {
                step.progress(&plan).map_or(step.changesets().last(), |it| it.latest_changeset())
            }
            Some(number) => {
                let missing =
                    Error::new(ErrorKind::NotFound, format!("step {key} has no attempt {number}"))
                        .with_hint(
                            self.command(format_args!("explain {} {key}", plan.id().short())),
                        );
                step.attempts.iter().rfind(|it| it.number == number).ok_or(missing)?.changeset()
            }
        };
        if only_tests {
            return self.console.patch(&self.engine.patch_of_tests(&plan, changeset).await?);
        }
        self.console.patch(&self.engine.patch(&plan, changeset).await?)
    }

    pub(super) async fn log(&self, name: &str, key: Option<&str>, follow: bool) -> Result<()> {
        let id = self.find(name).await?;
        if follow {
            self.follow(id, key).await?;
        }
        let log = self.engine.log(id).await?;
        let (plan, history) = History::of(id, &log)?;
        let step = key.map(|key| self.step_in(&plan, &history, key)).transpose()?;
        let mut told = Vec::new();
        replay_each(id, &log, |plan, entry| {
            told.extend(
                concerns(step.as_ref(), plan, entry).then(|| (entry, narrate(plan, entry))),
            );
        })?;
        let outputs = step.iter().flat_map(|step| {
            let output = |number| self.engine.transcript(id, step.decision.lineage(), number).1;
            step.attempts.iter().map(move |attempt| (attempt.number, output(attempt.number)))
        });
        let outputs: Vec<_> = outputs.collect();
        let document = || {
            let events = told.iter().map(|(entry, text)| wire::event(entry, text));
            let attempts = outputs
                .iter()
                .map(|(number, output)| json!({ "number": number, "output": output }));
            json!({ "id": id, "events": Vec::from_iter(events), "attempts": Vec::from_iter(attempts) })
        };
        self.console.answer(document, || {
            let events = told.iter().map(|(entry, text)| format!("{:.0}  {text}", entry.at));
            let attempts = outputs.iter().map(|(number, output)| {
                format!("\n--- attempt {number} ---\n{}", output.replace("\r\n", "\n").trim_end())
            });
            if follow { Vec::new() } else { events.chain(attempts).collect() }
        });
        Ok(())
    }

    pub(super) fn step_in(&self, plan: &Plan, history: &History, key: &str) -> Result<StepHistory> {
        let hint = self.command(format_args!("status {}", plan.id().short()));
        let unknown = || Error::from(Refusal::UnknownStep(key.into())).with_hint(hint);
        history.find(plan, key).ok_or_else(unknown)
    }
}

/// Whether `entry`, which leaves the plan as `plan`, is about `step`, or no step is asked about.
pub(super) fn concerns(step: Option<&StepHistory>, plan: &Plan, entry: &Recorded) -> bool {
    let about = entry.event.step().and_then(|key| plan.tree().get(key.as_str()));
    step.is_none_or(|step| about.is_some_and(|it| it.lineage() == step.decision.lineage()))
}
