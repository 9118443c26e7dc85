//! The changes of a plan or a step, as a patch.

use crate::{
    Error, ErrorKind, Plan, Result,
    app::{App, view::History},
};

/// Which changes are asked for. By default, all of the plan's.
#[derive(Default)]
pub(crate) struct DiffRequest {
    pub step: Option<String>,
    /// One attempt of that step, in place of its latest.
    pub attempt: Option<u32>,
    /// Whether to leave out all but tests and test settings.
    pub only_tests: bool,
}

impl App {
    /// All that a plan has changed, for a caller that has loaded it already.
    pub(crate) async fn diff_of(&self, plan: &Plan) -> Result<Vec<u8>> {
        self.engine.diff(plan, None).await
    }

    pub(crate) async fn diff(&self, name: &str, request: DiffRequest) -> Result<Vec<u8>> {
        let id = self.find(name).await?;
        let (plan, history) = History::of(id, &self.engine.log(id).await?)?;
        let Some(key) = &request.step else {
            if request.only_tests {
                return self.engine.diff_of_tests(&plan).await;
            }
            return self.diff_of(&plan).await;
        };
        let step = self.find_step(&plan, &history, key)?;
        let changeset = match (request.attempt, step.progress(&plan)) {
            (None, Some(progress)) => progress.latest_changeset(),
            (None, None) => step.changesets().last(),
            (Some(number), _) => {
                let Some(attempt) = step.attempts.iter().rfind(|it| it.number == number) else {
                    let message = format!("step {key} has no attempt {number}");
                    let hint = self.command(format_args!("explain {} {key}", id.short()));
                    return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
                };
                attempt.changeset()
            }
        };
        if request.only_tests {
            return self.engine.patch_of_tests(&plan, changeset).await;
        }
        self.engine.patch(&plan, changeset).await
    }
}
