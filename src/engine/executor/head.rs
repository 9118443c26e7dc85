//! Putting the results together, and what happens when two of them conflict.

use std::sync::Arc;

use super::leased::LeasedPlan;
use crate::engine::step_services::{StepConflict, StepServices};
use crate::{
    changeset::{ChangesetStore, Replay},
    engine::commit_message::{commit_message, settled_message, squashed_message},
    lifecycle::{Command, Plan, Refusal, StepMove},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{Digest, StepKey, TreeId},
        record::{Changeset, Failure, Head, Revision},
        text::listed,
    },
};

/// The plan's work on some base: the tree after each changeset, and any that a person settled on.
struct Rebuilt {
    base: Revision,
    trees: Vec<TreeId>,
    settled: Option<TreeId>,
}

impl StepServices {
    /// Stages the plan's head, or else the conflict that keeps it from having one.
    pub(super) async fn assemble(&self, leased: &mut LeasedPlan) -> Result<()> {
        let plan = leased.plan();
        let first_base = match plan.first_base() {
            Some(base) if !plan.settings().read_only => base.clone(),
            _ => return leased.stage(Command::Assemble(head_without_files(plan))),
        };
        leased.commit().await?;
        let changes = leased.plan().changesets();
        let mut rebuilt = match self.stack(&first_base.tree, &changes).await? {
            Ok(trees) => Rebuilt { base: first_base, trees, settled: None },
            Err(conflict) => return self.resolve(leased, conflict, None).await,
        };
        if leased.plan().target_has_moved() {
            let work = rebuilt.trees.pop().unwrap_or(rebuilt.base.tree);
            rebuilt = self.rebuild_on_target(leased, &changes, work).await?;
        }
        let Rebuilt { base, trees, settled } = rebuilt;
        let plan = leased.plan();
        let mut commits = line_of_commits(plan, &base.tree, &changes, trees);
        if let Some(tree) = settled
            && commits.last().map_or(&base.tree, |(last, _)| last) != &tree
        {
            if plan.settings().squash {
                commits.clear();
            }
            commits.push((tree, settled_message(plan)));
        }
        let revision = self.changesets()?.commit(plan.id(), &base, &commits).await?;
        let digest = Digest::of(&(&base, &revision.tree));
        leased.stage(Command::Assemble(Head { digest, revision: Some(revision) }))
    }

    /// Puts `changes` on the target's tip. On the plan's first base they add up to `work`.
    async fn rebuild_on_target(
        &self,
        leased: &mut LeasedPlan,
        changes: &[(StepKey, Changeset)],
        work: TreeId,
    ) -> Result<Rebuilt> {
        // It may have moved again, as it does when a person settles a conflict on it.
        let tip =
            current_tip(self.changesets()?, leased.plan()).await?.ok_or(Refusal::Unfinished)?;
        let target = leased.plan().settings().target.clone().unwrap_or_default();
        if leased.plan().base() != Some(&tip) {
            leased.stage(Command::Retarget(tip.clone()))?;
        }
        let plan = leased.plan();
        let stacked = self.stack_on_tip(plan, &tip.tree, changes).await?;
        match (stacked, self.settled(plan, work, &tip.tree).await?) {
            (Ok(trees), None) => Ok(Rebuilt { base: tip, trees, settled: None }),
            // If the steps still conflict, what the person settled on lands as one commit.
            (stacked, Some(Replay::Clean(tree))) => {
                Ok(Rebuilt { base: tip, trees: stacked.unwrap_or_default(), settled: Some(tree) })
            }
            (Err(StepConflict { step, paths }), _) => {
                Err(target_conflict(plan, &target, &format!("step {step}"), &paths))
            }
            (Ok(_), Some(Replay::Conflict(paths))) => {
                Err(target_conflict(plan, &target, "the work that was settled by hand", &paths))
            }
        }
    }

    /// The files that a person settled on, with whatever the target and the `work` have gained since.
    async fn settled(&self, plan: &Plan, work: TreeId, tip: &TreeId) -> Result<Option<Replay>> {
        let Some(settlement) = plan.settlement() else { return Ok(None) };
        let changesets = self.changesets()?;
        let [settled, since] = settlement.changes_up_to(work);
        Ok(Some(match changesets.replay(&settled, tip).await? {
            Replay::Clean(tree) => changesets.replay(&since, &tree).await?,
            conflict => conflict,
        }))
    }

    /// Has the later step of a conflict run again, on top of the steps that it met.
    pub(super) async fn resolve(
        &self,
        leased: &mut LeasedPlan,
        StepConflict { step, paths }: StepConflict,
        reader: Option<&StepKey>,
    ) -> Result<()> {
        let independent = leased.plan().independent_changes_before(&step, reader);
        let mut met = Vec::new();
        for (key, changeset) in &independent {
            if self.touches(changeset, &paths).await? {
                met.push((*key).clone());
            }
        }
        // A conflict can name a path that no one step touched, as when a folder was renamed.
        if met.is_empty() {
            met.extend(independent.iter().map(|(key, _)| (*key).clone()));
        }
        let message =
            format!("its change conflicts with step {} in {}", listed(&met), listed(&paths));
        let failure = Failure::from(
            &Error::new(ErrorKind::Conflict, message)
                .with_hint("make the change again on top of theirs"),
        );
        leased.stage(Command::Step(step, StepMove::Conflicted { met, failure: Arc::new(failure) }))
    }
}

/// The tip of the plan's target. Until that exists, the tip of the branch that the plan came from, or else its base.
pub(in crate::engine) async fn current_tip(
    changesets: &dyn ChangesetStore,
    plan: &Plan,
) -> Result<Option<Revision>> {
    for branch in [plan.settings().target.as_deref(), plan.source()].into_iter().flatten() {
        if let Some(tip) = changesets.find(branch).await? {
            return Ok(Some(tip));
        }
    }
    Ok(plan.base().cloned())
}

fn head_without_files(plan: &Plan) -> Head {
    let identities: Vec<_> =
        plan.results().map(|(step, result)| (&step.key, &result.identity)).collect();
    Head { digest: Digest::of(&identities), revision: None }
}

fn target_conflict(plan: &Plan, target: &str, what: &str, paths: &[String]) -> Error {
    let message = format!("{target} has moved, and {what} conflicts with it in {}", listed(paths));
    Error::new(ErrorKind::Conflict, message)
        .with_hint(plan.spec().target_kind.conflict_hint(target))
}

/// A commit for each step that changes the tree, or one for them all.
fn line_of_commits(
    plan: &Plan,
    base: &TreeId,
    changes: &[(StepKey, Changeset)],
    trees: Vec<TreeId>,
) -> Vec<(TreeId, String)> {
    let before = std::iter::once(base).chain(&trees);
    let landing =
        changes.iter().zip(before.zip(&trees)).filter(|(_, (before, after))| before != after);
    let steps: Vec<_> = landing
        .filter_map(|((key, _), (_, tree))| Some((plan.tree().get(key.as_str())?, tree)))
        .collect();
    match steps.last() {
        Some((_, last)) if plan.settings().squash => {
            vec![((*last).clone(), squashed_message(plan, steps.iter().map(|(step, _)| *step)))]
        }
        _ => {
            steps.iter().map(|(step, tree)| ((*tree).clone(), commit_message(plan, step))).collect()
        }
    }
}
