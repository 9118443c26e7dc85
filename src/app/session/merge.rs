//! A session's plan. Merging is the ordinary Execute and Apply, with the parent's files as the target.

use std::sync::Arc;

use super::{Session, Sessions, guide::OWN_FILES};
use crate::{
    ApprovalPoint, Changeset, ChangesetStore, Edit, Engine, Error, ErrorKind, GitChangesetStore,
    Goal, Judgement, Phase, Plan, PlanId, PlanSpec, Repository, Result, Revision, Settings, State,
    StrategyDecision,
    changeset::screen::FileGuard,
    git::apply::FilesApplier,
    plan::record::TargetKind,
    plan::{secrets::Secrets, text::excerpt},
};

const STEP: &str = "1";

impl Sessions {
    /// The work that a session has not merged, as a patch.
    pub(crate) async fn diff(&self, name: &str) -> Result<Vec<u8>> {
        self.pins().diff(&self.unmerged(&self.find_up_to_date(name).await?).await?).await
    }

    /// Readies the plan by which a child is merged: its first, or a new one if that has ended and there is more.
    pub(crate) async fn plan_to_merge(&self, name: &str) -> Result<PlanId> {
        let _lock = self.repository.lock("sessions").await?;
        let session = self.find_up_to_date(name).await?;
        self.parent_of(&session).await?;
        let state = self.plan_of(&session).await?.map(|it| it.state());
        let work = self.all_unmerged(&session).await?;
        match state {
            Some(State::Applied) if work.is_empty() => Ok(session.plan),
            _ if work.is_empty() => Err(Error::new(
                ErrorKind::NoChange,
                format!("session '{name}' has changed nothing"),
            )
            .with_hint("wait for its work, or send it a message")),
            Some(state) if !state.is_finished() => Ok(session.plan),
            _ => {
                let plan = self
                    .open_plan(&session, self.repository.commit_on_head(work.input).await?)
                    .await?;
                self.update(name, move |session| session.plan = plan).await?;
                Ok(plan)
            }
        }
    }

    /// Records the child's files as the result of [that plan](Self::plan_to_merge), judges them on its parent's, and writes them there.
    pub(crate) async fn merge(
        &self,
        name: &str,
        change: impl Fn(&mut Settings) + Send + Sync + 'static,
    ) -> Result<Plan> {
        let session = self.find_up_to_date(name).await?;
        let parent = self.parent_of(&session).await?.files().await?;
        // An earlier merge may have written files that the parent ignores, and has not deleted.
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let parent = parent.tracking(&session.base, &scratch.path().join("index")).await?;
        let secrets = self.secrets().await?;
        let engine = self.engine_on(&parent, secrets.clone())?;
        let plan = engine.plan(session.plan).await?;
        let work = self.all_unmerged(&session).await?;
        // A merge that has begun to write is finished first, and one that was approved is not asked for again.
        let has_passed = plan.verdict().is_some_and(|it| it.judgement() == Judgement::Passed);
        let is_approved = plan.state() == State::Queued
            && (plan.phase() == Phase::Apply || has_passed)
            && result(&plan) == Some(&work);
        if !(plan.is_applying() || is_approved || plan.state() == State::Applied) {
            let mut settings = plan.settings().clone();
            change(&mut settings);
            FileGuard { changesets: &self.pins(), secrets: &secrets, settings: &settings }
                .refuse(&work)
                .await?;
            self.pins().pin(plan.id(), &work.output).await?;
            engine
                .record_correction(plan.id(), Edit::Amend(Some(STEP.into()), work).into())
                .await?;
        }
        let merged = engine.run_with(plan.id(), move |_, settings| change(settings)).await?;
        // This moves the session's base up to what has just been merged.
        self.find_up_to_date(name).await?;
        Ok(merged)
    }

    /// A plan of one step, which waits for the session's work on top of `base`.
    pub(super) async fn open_plan(&self, session: &Session, base: Revision) -> Result<PlanId> {
        let title = Some(excerpt(&session.instructions)).filter(|it| !it.is_empty());
        let step = StrategyDecision {
            body: session.instructions.clone(),
            ..StrategyDecision::new(
                STEP,
                title.unwrap_or_else(|| "Work in this checkout".to_owned()),
            )
        };
        let mut spec = PlanSpec {
            title: format!("Session {}", session.name),
            target_kind: TargetKind::LiveFiles(session.name.clone()),
            goal: Goal::Apply,
            settings: Settings {
                // No branch can have this name, so nothing takes it for one.
                target: Some(format!(
                    "the worktree of '{}'",
                    session.parent.as_ref().unwrap_or(&session.name)
                )),
                allow_empty: true,
                read_only: false,
                preflight: false,
                review: None,
                ..session.settings.clone()
            },
            ..PlanSpec::from_steps(PlanSpec::SESSION_ACTOR, [step])
        };
        spec.settings.approve.retain(|point| *point == ApprovalPoint::Apply);
        let engine = self.engine_on(&self.repository, self.secrets().await?)?;
        let id = engine.create_plan(spec, Some(base), false).await?.id();
        match engine.run(id).await {
            Err(error) if error.kind() != ErrorKind::Blocked => Err(error),
            _ => Ok(id),
        }
    }

    /// The session, with its base moved up to any merge that has landed.
    pub(super) async fn find_up_to_date(&self, name: &str) -> Result<Session> {
        let session = self.find(name).await?;
        let applied = self.plan_of(&session).await?.filter(|plan| plan.state() == State::Applied);
        let merged = applied.as_ref().and_then(result).map(|work| work.output.clone());
        let Some(base) = merged.filter(|merged| *merged != session.base) else {
            return Ok(session);
        };
        self.pins().pin(session.id, &base).await?;
        self.update(name, |session| session.base = base).await?;
        self.find(name).await
    }

    /// Its unmerged work, unless some is in an inner repository, whose files no changeset holds.
    pub(super) async fn all_unmerged(&self, session: &Session) -> Result<Changeset> {
        let files = session.files().await?;
        let work = self.unmerged(session).await?;
        let mut changes = files.changes(&work.input, &work.output).await?.into_iter();
        let moved = changes.find(|it| it.new.as_ref().is_some_and(|entry| !entry.is_file()));
        let Some(inner) = moved.map(|it| it.path).or(files.unclean_submodule().await?) else {
            return Ok(work);
        };
        let name = &session.name;
        let inner = files.root().join(inner);
        let message =
            format!("session '{name}' has work in {}, a repository of its own", inner.display());
        Err(Error::new(ErrorKind::Plan, message).with_hint(
            "delete its .git to make it plain files, or take that work elsewhere and undo it here",
        ))
    }

    async fn unmerged(&self, session: &Session) -> Result<Changeset> {
        Ok(Changeset::new(
            session.base.clone(),
            session.files().await?.working_tree(&OWN_FILES).await?,
        ))
    }

    /// Its plan, unless that has been purged.
    async fn plan_of(&self, session: &Session) -> Result<Option<Plan>> {
        match self.engine.plan(session.plan).await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            plan => plan.map(Some),
        }
    }

    async fn parent_of(&self, session: &Session) -> Result<Session> {
        let Some(parent) = &session.parent else {
            let message = format!("session '{}' has no parent to be merged into", session.name);
            return Err(
                Error::new(ErrorKind::Plan, message).with_hint("its work is in your own checkout")
            );
        };
        self.find_parent(parent).await
    }

    /// The engine whose target is the files of `worktree`.
    fn engine_on(&self, worktree: &Repository, secrets: Secrets) -> Result<Engine> {
        let changesets = GitChangesetStore::following_files(worktree.clone(), secrets);
        self.engine.for_live_files(Arc::new(changesets), Arc::new(FilesApplier(worktree.clone())))
    }
}

/// The work that the plan has been given.
fn result(plan: &Plan) -> Option<&Changeset> {
    plan.tree().get(STEP)?.by_hand.as_ref()
}
