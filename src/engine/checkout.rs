//! A result in a folder for a person to try, and their edits there as a correction.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{evidence::stacked, gc::remove, handle::Engine};
use crate::{
    changeset::{
        ChangesetStore, Replay, context::ExecutionContext, sandbox::ENVIRONMENT_SCRIPT,
        screen::FileGuard,
    },
    lifecycle::{Inputs, Plan, Refusal, State, StepState},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{PlanId, StepKey, TreeId},
        record::{Changeset, Correction, Edit, Settlement},
        text::listed,
    },
};

/// A folder that holds a result, for a person to try and to edit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkout {
    /// The folder.
    pub path: PathBuf,
    /// A script that gives a shell the variables which the plan's own commands get there.
    pub environment: Option<PathBuf>,
    /// The step whose result it holds, unless that is the whole plan's.
    pub step: Option<StepKey>,
    /// The paths in which a conflict is marked.
    pub conflicts: Vec<String>,
    /// Whether it still holds an earlier result, because of edits there that are not recorded.
    pub is_outdated: bool,
}

/// What a checkout was made from, which is kept beside it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct CheckoutSource {
    /// The files that the person was given.
    shown: TreeId,
    /// What the changeset that they make starts from.
    input: TreeId,
    /// If that is a moved target: the plan's work on its first base.
    work: Option<TreeId>,
    conflicts: Vec<String>,
}

impl Engine {
    /// A folder with the result of `step`, of the step that stopped the plan, or else of the whole plan.
    ///
    /// A step that failed shows its last attempt, and a conflict with the target is marked in the
    /// files. Edits that are there already are never overwritten.
    pub async fn checkout(&self, plan: &Plan, step: Option<&str>) -> Result<Checkout> {
        self.check_reach(plan).await?;
        let context = self.context()?;
        let step = chosen_step(plan, step)?;
        let folder = folder(context, plan, step.as_ref());
        let fresh = match &step {
            Some(key) => of_step(context, plan, key).await?,
            None => of_plan(context, plan).await?,
        };
        let source = match CheckoutSource::read(&folder) {
            Some(old) if old.shown == fresh.shown => fresh.clone(),
            Some(old) if files_in(context, &folder, &old).await? != old.shown => old,
            _ => {
                remove(&folder)?;
                fresh.clone()
            }
        };
        for tree in [&source.shown, &source.input].into_iter().chain(&source.work) {
            context.changeset_store().pin(plan.id(), tree).await?;
        }
        let workspace = context.sandbox().lend(&folder, &source.shown).await?;
        let path = workspace.root().to_owned();
        workspace.close().await;
        source.write(&folder)?;
        let environment = Some(path.with_file_name(ENVIRONMENT_SCRIPT)).filter(|it| it.is_file());
        Ok(Checkout {
            path,
            environment,
            step,
            is_outdated: source != fresh,
            conflicts: source.conflicts,
        })
    }

    /// The edits made in a checkout, as a correction.
    async fn amendment(&self, plan: &Plan, step: Option<&str>) -> Result<Correction> {
        if matches!(plan.state(), State::Applied | State::Cancelled | State::Undone) {
            return Err(Refusal::Finished(plan.state()).into());
        }
        let context = self.context()?;
        let step = chosen_step(plan, step)?;
        let folder = folder(context, plan, step.as_ref());
        let changesets = context.changeset_store();
        let unfit = |message: String, hint| Err(Error::validation(message).with_hint(hint));
        let source = if plan.settings().read_only { None } else { CheckoutSource::read(&folder) };
        let Some(source) = source else {
            let what = step.map_or_else(|| "the plan".to_owned(), |key| format!("step {key}"));
            let message = format!("{what} has no checkout that can be amended");
            return unfit(message, "check it out, edit the files there, then amend it");
        };
        let edited = files_in(context, &folder, &source).await?;
        let marked = still_marked(&**changesets, &source, &edited).await?;
        if !marked.is_empty() {
            let message = format!("a conflict is still marked in {}", listed(&marked));
            return unfit(message, "settle it in the checkout, then amend it again");
        }
        let is_stuck = |key: &StepKey| plan.output(key.as_str()).is_none();
        if edited == source.shown
            && source.conflicts.is_empty()
            && !step.as_ref().is_some_and(is_stuck)
        {
            let message = "nothing has been edited in the checkout".to_owned();
            return unfit(message, "edit the files there, then amend it");
        }
        let secrets = context.secrets(&plan.first_base().ok_or_else(no_files)?.tree).await?;
        let screen =
            FileGuard { changesets: &**changesets, secrets: &secrets, settings: plan.settings() };
        screen.refuse(&Changeset::new(source.shown, edited.clone())).await?;
        changesets.pin(plan.id(), &edited).await?;
        let changeset = Changeset::new(source.input, edited);
        Ok(match source.work {
            Some(work) => Edit::Settle(Settlement { work, changeset }),
            None => Edit::Amend(step, changeset),
        }
        .into())
    }

    /// Records the edits made in that [checkout](Self::checkout) as a person's changeset, and queues the plan.
    ///
    /// For a step, all that the checkout changes becomes its work, which completes one that failed.
    pub async fn amend(&self, id: PlanId, step: Option<&str>) -> Result<Plan> {
        let plan = self.plan(id).await?;
        self.check_reach(&plan).await?;
        let correction = self.amendment(&plan, step).await?;
        let folder = folder(self.context()?, &plan, correction.edit.step());
        let edit = correction.edit.clone();
        let amended = self.record_correction(id, correction).await?;
        if let (
            Some(mut source),
            Edit::Amend(_, made) | Edit::Settle(Settlement { changeset: made, .. }),
        ) = (CheckoutSource::read(&folder), &edit)
        {
            // A further amendment of the whole plan is a further step, which holds only what is new.
            if let Edit::Amend(None, _) = edit {
                source.input = made.output.clone();
            }
            CheckoutSource { shown: made.output.clone(), conflicts: Vec::new(), ..source }
                .write(&folder)?;
        }
        Ok(amended)
    }

    /// Removes the plan's checkouts that hold no unrecorded edits, and names them.
    pub(super) async fn remove_checkouts(&self, id: PlanId) -> Result<Vec<PathBuf>> {
        let context = self.context()?;
        let mut edited = unamended(context, id).await;
        for (folder, source) in made_checkouts(context, id) {
            if has_files_left_out(context, &folder, &source).await {
                edited.push(folder);
            }
        }
        let finished = made_checkouts(context, id).into_iter().map(|(folder, _)| folder);
        let removed = finished.filter(|folder| !edited.contains(folder)).map(|it| remove(&it));
        removed.filter_map(Result::transpose).collect()
    }
}

/// The files of `edited` in which a conflict is marked: one that the person was shown, or a new one.
async fn still_marked(
    changesets: &dyn ChangesetStore,
    source: &CheckoutSource,
    edited: &TreeId,
) -> Result<Vec<String>> {
    const LARGEST_TEXT: u64 = 16_000_000;
    let is_marked = |text: Option<&[u8]>| {
        text.unwrap_or_default()
            .split(|byte| *byte == b'\n')
            .any(|line| line.starts_with(b"<<<<<<< "))
    };
    let mut candidates = BTreeSet::from_iter(source.conflicts.iter().cloned());
    let mut visit = |path: &str, content: Option<&[u8]>| {
        if is_marked(content) {
            candidates.insert(path.to_owned());
        }
    };
    let edits = Changeset::new(source.shown.clone(), edited.clone());
    changesets.visit_written(&edits, LARGEST_TEXT, &mut visit).await?;
    let mut marked = Vec::new();
    for path in candidates {
        // A file may hold such lines on purpose, as a test of a merge tool does.
        let has_them_anyway = !source.conflicts.contains(&path)
            && is_marked(changesets.read(&source.shown, &path).await?.as_deref());
        if !has_them_anyway && is_marked(changesets.read(edited, &path).await?.as_deref()) {
            marked.push(path);
        }
    }
    Ok(marked)
}

/// The folders of the plan's checkouts that hold edits which are not recorded.
pub(super) async fn unamended(context: &ExecutionContext, id: PlanId) -> Vec<PathBuf> {
    let mut edited = Vec::new();
    for (folder, source) in made_checkouts(context, id) {
        // A checkout whose files were deleted holds nothing, and one that cannot be read may.
        let is_there = folder.join("work").exists();
        if is_there && !files_in(context, &folder, &source).await.is_ok_and(|it| it == source.shown)
        {
            edited.push(folder);
        }
    }
    edited
}

/// Whether a checkout holds files that no changeset would carry, such as ignored ones.
async fn has_files_left_out(
    context: &ExecutionContext,
    folder: &Path,
    source: &CheckoutSource,
) -> bool {
    if !folder.join("work").exists() {
        return false;
    }
    let Ok(mut workspace) = context.sandbox().lend(folder, &source.shown).await else {
        return true;
    };
    workspace.snapshot().await.is_err() || !workspace.take_warnings().is_empty()
}

fn made_checkouts(context: &ExecutionContext, id: PlanId) -> Vec<(PathBuf, CheckoutSource)> {
    let entries = fs::read_dir(checkouts(context, id)).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), CheckoutSource::read(&entry.path())?))).collect()
}

impl CheckoutSource {
    const FILE: &str = "source.json";

    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(Self::FILE)).ok()?).ok()
    }

    /// Whole or not at all, since a checkout without this is taken for one that was never finished.
    fn write(&self, folder: &Path) -> Result<()> {
        let written = tempfile::NamedTempFile::new_in(folder).and_then(|draft| {
            serde_json::to_writer(&draft, self)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(folder.join(Self::FILE)).map(drop)?)
        });
        written.map_err(Error::io("write in", folder))
    }
}

fn chosen_step(plan: &Plan, step: Option<&str>) -> Result<Option<StepKey>> {
    match step {
        Some(key) if plan.step(key).is_none() => Err(Refusal::UnknownStep(key.into()).into()),
        Some(key) => Ok(Some(key.into())),
        None => {
            let stuck = plan.error_details().and_then(|failure| failure.step.clone());
            Ok(stuck.or_else(|| plan.approval()?.step))
        }
    }
}

fn checkouts(context: &ExecutionContext, id: PlanId) -> PathBuf {
    context.sandbox().root().join("checkouts").join(id.to_string())
}

fn folder(context: &ExecutionContext, plan: &Plan, step: Option<&StepKey>) -> PathBuf {
    let step = step.and_then(|key| plan.tree().get(key.as_str()));
    checkouts(context, plan.id())
        .join(step.map_or("plan".to_owned(), |it| it.lineage().file_name()))
}

async fn files_in(
    context: &ExecutionContext,
    folder: &Path,
    source: &CheckoutSource,
) -> Result<TreeId> {
    context.sandbox().lend(folder, &source.shown).await?.snapshot().await
}

/// The step's input as it is now, with its latest changes on top.
async fn of_step(context: &ExecutionContext, plan: &Plan, key: &StepKey) -> Result<CheckoutSource> {
    let is_settled = |key: &StepKey| {
        plan.step(key.as_str())
            .is_some_and(|it| matches!(it.state, StepState::Done | StepState::Skipped))
    };
    if let Some(open) = plan.tree().ancestors(key.as_str()).iter().find(|it| !is_settled(&it.key)) {
        let message = format!("step {key} has no input yet, since step {} is not done", open.key);
        return Err(Error::new(ErrorKind::Plan, message));
    }
    let inputs = Inputs::of(plan, key);
    let start = inputs.start.clone().ok_or_else(no_files)?;
    let input = stacked(context.changeset_store().as_ref(), start, &inputs.replays).await?;
    let by_hand = plan.tree().get(key.as_str()).and_then(|step| step.by_hand.as_ref());
    let latest = by_hand.or(plan.step(key.as_str()).and_then(|step| step.latest_changeset()));
    marked(context, latest, input).await
}

/// All that is done, on the target as the plan last saw it.
async fn of_plan(context: &ExecutionContext, plan: &Plan) -> Result<CheckoutSource> {
    let (first, base) = plan.first_base().zip(plan.base()).ok_or_else(no_files)?;
    let changesets = context.changeset_store().as_ref();
    let work = stacked(changesets, first.tree.clone(), &plan.changesets()).await?;
    if !plan.target_has_moved() {
        return Ok(CheckoutSource {
            shown: work.clone(),
            input: work,
            work: None,
            conflicts: Vec::new(),
        });
    }
    let changes = match (plan.head().and_then(|head| head.revision.as_ref()), plan.settlement()) {
        (Some(head), _) => vec![Changeset::new(base.tree.clone(), head.tree.clone())],
        (None, Some(settlement)) => settlement.changes_up_to(work.clone()).into(),
        (None, None) => vec![Changeset::new(first.tree.clone(), work.clone())],
    };
    Ok(CheckoutSource { work: Some(work), ..marked(context, &changes, base.tree.clone()).await? })
}

/// `input`, with `changes` on top and their conflicts marked.
async fn marked(
    context: &ExecutionContext,
    changes: impl IntoIterator<Item = &Changeset>,
    input: TreeId,
) -> Result<CheckoutSource> {
    let changesets = context.changeset_store();
    let mut shown = input.clone();
    let mut conflicts = Vec::new();
    for change in changes {
        shown = match changesets.replay(change, &shown).await? {
            Replay::Clean(tree) => tree,
            Replay::Conflict(paths) => {
                conflicts.extend(paths);
                changesets.replay_marked(change, &shown).await?
            }
        };
    }
    Ok(CheckoutSource { shown, input, work: None, conflicts })
}

fn no_files() -> Error {
    Error::new(ErrorKind::Plan, "the plan has no files to check out")
}
