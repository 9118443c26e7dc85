//! The changes of a plan or a step, as a patch.

use crate::{
    Changeset, Error, ErrorKind, Plan, Result,
    app::{App, view::History},
    engine::evidence::PatchForm,
};

/// Which changes are asked for. By default, all of the plan's.
#[derive(Default)]
pub(crate) struct DiffRequest {
    pub step: Option<String>,
    /// One attempt of that step, in place of its latest.
    pub attempt: Option<u32>,
    /// Whether to leave out all but tests and test settings.
    pub only_tests: bool,
    /// Whether the patch is only to be read, and so needs no binary contents.
    pub only_to_read: bool,
}

impl App {
    pub(crate) async fn diff(&self, name: &str, request: DiffRequest) -> Result<Vec<u8>> {
        let id = self.find(name).await?;
        let (plan, history) = History::of(id, &self.engine.log(id).await?)?;
        self.diff_of(&plan, &history, &request).await
    }

    /// The same, for a caller that has loaded the plan already.
    pub(crate) async fn diff_of(
        &self,
        plan: &Plan,
        history: &History,
        request: &DiffRequest,
    ) -> Result<Vec<u8>> {
        self.engine.check_reach(plan).await?;
        if let Some(patch) = self.work_so_far(plan, request).await? {
            return Ok(patch);
        }
        let mut changeset = match &request.step {
            Some(key) => self.changeset_of_step(plan, history, key, request.attempt)?,
            None => self.engine.whole_changeset(plan).await?,
        };
        if request.only_tests
            && let Some(whole) = changeset
        {
            changeset = Some(self.engine.changes_to_tests(plan, whole).await?);
        }
        let form = if request.only_to_read { PatchForm::Readable } else { PatchForm::Whole };
        self.engine.patch(plan, changeset.as_ref(), form).await
    }

    /// What is in the workspace, if the attempt that is asked for is running.
    async fn work_so_far(&self, plan: &Plan, request: &DiffRequest) -> Result<Option<Vec<u8>>> {
        let Some(key) = &request.step else { return Ok(None) };
        let latest = plan.step(key).map(|step| step.attempts);
        if request.only_tests || request.attempt.is_some_and(|number| Some(number) != latest) {
            return Ok(None);
        }
        self.engine.diff_so_far(plan, key).await
    }

    fn changeset_of_step(
        &self,
        plan: &Plan,
        history: &History,
        key: &str,
        attempt: Option<u32>,
    ) -> Result<Option<Changeset>> {
        let step = self.find_step(plan, history, key)?;
        let changeset = match (attempt, step.progress(plan)) {
            (None, Some(progress)) => progress.latest_changeset(),
            (None, None) => step.changesets().last(),
            (Some(number), _) => {
                let Some(attempt) = step.attempts.iter().rfind(|it| it.number == number) else {
                    let message = format!("step {key} has no attempt {number}");
                    let hint = self.command(format_args!("explain {} {key}", plan.id().short()));
                    return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
                };
                attempt.changeset()
            }
        };
        Ok(changeset.cloned())
    }
}
