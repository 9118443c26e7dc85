//! Putting the results together, and what happens when two of them clash.

use std::sync::Arc;

use super::{
    Run,
    crew::{Clash, Crew},
};
use crate::{
    changeset::Replay,
    engine::commit_message::{commit_message, settled_message, squashed_message},
    lifecycle::{Command, Plan, StepMove},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{Digest, StepKey, TreeId},
        record::{Changeset, Failure, Head},
        text::listed,
    },
};

impl Crew {
    /// Stages the plan's head, or else the conflict that keeps it from having one.
    pub(super) async fn assemble(&self, run: &mut Run) -> Result<()> {
        let Some(first_base) =
            run.plan().first_base().filter(|_| !run.plan().settings().read_only).cloned()
        else {
            let identities: Vec<_> =
                run.plan().results().map(|(step, result)| (&step.key, &result.identity)).collect();
            return run.stage(Command::Assemble(Head {
                digest: Digest::of(&identities),
                revision: None,
            }));
        };
        run.commit().await?;
        let changes = run.plan().changesets();
        let (mut base, mut trees) = match self.stack(&first_base.tree, &changes).await? {
            Ok(trees) => (first_base, trees),
            Err(clash) => return self.resolve(run, clash, None).await,
        };
        let mut settled = None;
        if run.plan().target_has_moved() {
            // It may have moved again, as it does when a person settles a conflict on it.
            let (target, tip) =
                self.changesets()?.tip(run.plan().settings().target.as_deref()).await?;
            if run.plan().base() != Some(&tip) {
                run.stage(Command::Retarget(tip.clone()))?;
            }
            let work = trees.pop().unwrap_or(base.tree);
            let stacked = self.stack_on_tip(run.plan(), &tip.tree, &changes).await?;
            settled = self.settled(run.plan(), work, &tip.tree).await?;
            trees = match stacked {
                Ok(trees) => trees,
                Err(_) if matches!(settled, Some(Replay::Clean(_))) => Vec::new(),
                Err(Clash { step, paths }) => {
                    return Err(clash_with(run.plan(), &target, &format!("step {step}"), &paths));
                }
            };
            if let Some(Replay::Conflict(paths)) = &settled {
                return Err(clash_with(
                    run.plan(),
                    &target,
                    "the work that was settled by hand",
                    paths,
                ));
            }
            base = tip;
        }
        let mut line = line_of_commits(run.plan(), &base.tree, &changes, trees);
        if let Some(Replay::Clean(tree)) = settled
            && line.last().map_or(&base.tree, |(last, _)| last) != &tree
        {
            line.retain(|_| !run.plan().settings().squash);
            line.push((tree, settled_message(run.plan())));
        }
        let revision = self.changesets()?.commit(run.plan().id(), &base, &line).await?;
        run.stage(Command::Assemble(Head {
            digest: Digest::of(&(&base, &revision.tree)),
            revision: Some(revision),
        }))
    }

    /// The files that a person settled on, with whatever the target and the `work` have gained since.
    async fn settled(&self, plan: &Plan, work: TreeId, tip: &TreeId) -> Result<Option<Replay>> {
        let Some(settlement) = plan.settlement() else { return Ok(None) };
        let (changesets, [settled, since]) = (self.changesets()?, settlement.changes_up_to(work));
        Ok(Some(match changesets.replay(&settled, tip).await? {
            Replay::Clean(tree) => changesets.replay(&since, &tree).await?,
            conflict => conflict,
        }))
    }

    /// Has the later step of a clash run again, on top of the steps that it met.
    pub(super) async fn resolve(
        &self,
        run: &mut Run,
        Clash { step, paths }: Clash,
        reader: Option<&StepKey>,
    ) -> Result<()> {
        let strangers = run.plan().strangers_before(&step, reader);
        let mut met = Vec::new();
        for (key, changeset) in &strangers {
            if self.changesets()?.paths(changeset).await?.iter().any(|path| paths.contains(path)) {
                met.push((*key).clone());
            }
        }
        // A clash can name a path that no one step touched, as when a folder was renamed.
        if met.is_empty() {
            met.extend(strangers.iter().map(|(key, _)| (*key).clone()));
        }
        let message =
            format!("its change conflicts with step {} in {}", listed(&met), listed(&paths));
        let failure = Failure::from(
            &Error::new(ErrorKind::Conflict, message)
                .with_hint("make the change again on top of theirs"),
        );
        run.stage(Command::Step(step, StepMove::Conflicted { met, failure: Arc::new(failure) }))
    }
}

fn clash_with(plan: &Plan, target: &str, what: &str, paths: &[String]) -> Error {
    let message = format!("{target} has moved, and {what} conflicts with it in {}", listed(paths));
    if plan.spec().session.is_some() {
        return Error::new(ErrorKind::Conflict, message)
            .with_hint("make those lines the same on both sides, or undo them on one");
    }
    Error::new(ErrorKind::Conflict, message).with_hint(format!(
        "settle it with checkout and amend, or undo that change on {target} and resume the plan"
    ))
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
