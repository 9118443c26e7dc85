//! Correcting, revising, skipping and amending. Every front end comes through these guards.

use super::{drive::Until, plan_file::PlanFile, status::PlanStatus};
use crate::{
    Correction, Edit, Error, Impact, Plan, Result, StrategyDecision,
    app::{App, agents, notes::note, view::History},
};

/// What a correction would do.
pub(crate) struct Forecast {
    /// The plan as it is now.
    pub status: PlanStatus,
    /// The plan once the correction is on record.
    pub corrected: Plan,
    pub impact: Impact,
    /// Says what the steps cost last time.
    pub history: History,
}

impl Forecast {
    fn steps_to_run(&self) -> Vec<&StrategyDecision> {
        let tree = self.corrected.tree();
        self.impact.rerun.iter().filter_map(|key| tree.get(key.as_str())).collect()
    }
}

pub(crate) enum Preview {
    Allowed(Box<Forecast>),
    /// The plan's state forbids the correction. The status has the reason.
    Refused(Box<PlanStatus>),
}

impl Preview {
    pub(crate) fn into_result(self) -> Result<Forecast> {
        match self {
            Self::Allowed(forecast) => Ok(*forecast),
            Self::Refused(status) => {
                Err(status.error.unwrap_or_else(|| Error::validation("the correction is refused")))
            }
        }
    }
}

/// Where a correction left the plan, and what it did.
pub(crate) struct CorrectedPlan {
    pub status: PlanStatus,
    /// There is none if the correction was refused. If it was only recorded, this is a forecast.
    pub impact: Option<Impact>,
    /// Whether this call has run what the correction affects.
    pub has_run: bool,
}

impl CorrectedPlan {
    fn refused(status: PlanStatus) -> Self {
        Self { status, impact: None, has_run: false }
    }
}

/// Who runs what a correction affects, if the plan is neither running nor paused.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CorrectionMode {
    Here,
    InBackground,
    /// Whoever next carries the plan on.
    Later,
}

impl App {
    /// Checks a correction and says what it would do. Nothing is changed.
    pub(crate) async fn preview_correction(
        &self,
        name: &str,
        correction: &Correction,
    ) -> Result<Preview> {
        let (mut status, history) = self.history(self.find(name).await?).await?;
        let (corrected, impact) = match status.plan.foresee(correction.clone()) {
            Ok(foreseen) => foreseen,
            Err(refusal) => {
                status.error = Some(self.with_command(refusal, &status));
                return Ok(Preview::Refused(Box::new(status)));
            }
        };
        warn_of_surprises(&status.plan, &corrected, &correction.edit);
        let forecast = Forecast { status, corrected, impact, history };
        // A skip starts no agent, and is the way past steps whose agent is missing.
        if !is_skip(correction) {
            agents::require_for(&forecast.corrected, &forecast.steps_to_run())?;
        }
        Ok(Preview::Allowed(Box::new(forecast)))
    }

    /// Makes a correction, has what it affects run, and has the gate judge the whole. It never applies.
    ///
    /// A plan that is running takes it and carries on by itself, and a paused one stays paused.
    pub(crate) async fn correct(
        &self,
        name: &str,
        correction: Correction,
        mode: CorrectionMode,
    ) -> Result<CorrectedPlan> {
        let forecast = match self.admit_correction(name, &correction).await? {
            Preview::Allowed(forecast) => forecast,
            Preview::Refused(status) => return Ok(CorrectedPlan::refused(*status)),
        };
        let id = forecast.corrected.id();
        let mut status = match mode {
            CorrectionMode::Here => {
                self.drive(id, self.engine.correct(id, correction), Until::Executed).await?
            }
            _ => self.record_admitted(&forecast, correction).await?,
        };
        if status.is_refusal() {
            return Ok(CorrectedPlan::refused(status));
        }
        if mode == CorrectionMode::Here && status.is_free_to_run() {
            return self.with_impact(status).await;
        }
        if mode == CorrectionMode::InBackground && status.is_free_to_run() {
            status = self.run_in_background(id, Until::Executed).await?;
        }
        Ok(CorrectedPlan { status, impact: Some(forecast.impact), has_run: false })
    }

    /// The correction that replaces the plan's text with that of `file`.
    pub(crate) async fn read_revision(&self, name: &str, file: PlanFile) -> Result<Correction> {
        let plan = self.engine.plan(self.find(name).await?).await?;
        let tag = plan.spec().tag.clone();
        if file.tag.is_some() && file.tag != tag {
            return Err(Error::validation("a plan's tag is fixed when it is created")
                .with_hint("leave out --tag"));
        }
        let file = PlanFile { tag, format: file.format.or(plan.spec().format), ..file };
        let text = file.text()?;
        file.steps(&text, "start a new plan with `run --strategist`")?;
        Ok(Correction { format: file.format, ..Correction::revise(text) })
    }

    /// Records the edits in the plan's checkout as a correction, and runs what they affect.
    ///
    /// The answer has an impact once the edits are on record, whatever the gate then says of them.
    pub(crate) async fn amend(&self, name: &str, step: Option<&str>) -> Result<CorrectedPlan> {
        self.repository()?;
        let id = self.find(name).await?;
        let status = self.conclude(id, self.engine.amend(id, step).await).await?;
        if status.error.is_some() {
            return Ok(CorrectedPlan::refused(status));
        }
        if !status.is_free_to_run() {
            return Ok(CorrectedPlan { status, impact: Some(Impact::default()), has_run: false });
        }
        let status = self.drive(id, self.engine.execute(id), Until::Executed).await?;
        self.with_impact(status).await
    }

    /// Checks a correction that is about to be made, and says what its agents may do.
    pub(in crate::app) async fn admit_correction(
        &self,
        name: &str,
        correction: &Correction,
    ) -> Result<Preview> {
        let preview = self.preview_correction(name, correction).await?;
        if let Preview::Allowed(forecast) = &preview
            && !is_skip(correction)
        {
            let mut settings = forecast.corrected.settings().clone();
            agents::introduce(&mut settings, forecast.steps_to_run())?;
        }
        Ok(preview)
    }

    pub(in crate::app) async fn record_admitted(
        &self,
        forecast: &Forecast,
        correction: Correction,
    ) -> Result<PlanStatus> {
        let id = forecast.corrected.id();
        self.drive(id, self.engine.record_correction(id, correction), Until::Goal).await
    }

    async fn with_impact(&self, status: PlanStatus) -> Result<CorrectedPlan> {
        let log = self.engine.log(status.plan.id()).await?;
        let impact = Some(Impact::of(&status.plan, &log));
        Ok(CorrectedPlan { status, impact, has_run: true })
    }
}

fn is_skip(correction: &Correction) -> bool {
    matches!(correction.edit, Edit::Skip(_))
}

/// Points out what a person may not expect of a correction.
fn warn_of_surprises(plan: &Plan, corrected: &Plan, edit: &Edit) {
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
