//! What to push to a pull request's branch, so that no commit of anyone else's is lost.

use crate::{
    Changeset, ChangesetStore, Error, ErrorKind, GitChangesetStore, Plan, PullRequest, Push,
    Refusal, Replay, Result, Revision, TreeId,
    app::App,
    engine::commit_message::{plan_subject, plan_trailer},
    git::repository::{Branch, Remote},
    plan::text::listed,
};

/// How many words of the plan's title a branch's name holds.
const TITLE_WORDS: usize = 5;
const LONGEST_WORD: usize = 20;

/// The body of a commit that is added to a branch which holds other people's commits.
const UPDATE: &str = "Brings the branch up to the plan's latest work.";

pub(super) fn default_name(plan: &Plan) -> String {
    let title = plan.spec().title.to_lowercase();
    let words = title.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| (1..=LONGEST_WORD).contains(&word.len())).take(TITLE_WORDS);
    let start: String = words.map(|word| format!("{word}-")).collect();
    format!("planloom/{start}{}", plan.id().short())
}

pub(super) struct RemoteBranch<'a> {
    pub app: &'a App,
    pub remote: &'a Remote,
    pub branch: Branch,
    pub plan: &'a Plan,
}

impl RemoteBranch<'_> {
    /// The plan's own commits are simply replaced. Once anyone else has pushed, the branch only grows.
    pub(super) async fn next_push(&self, taken_in: Option<&str>) -> Result<Push> {
        let head = self.head()?;
        let Some(tip) = self.remote.tip(&self.branch).await? else {
            return Ok(Push::new(self.branch.to_string(), head.commit.clone(), None));
        };
        let is_ours_alone = self.own_commits().contains(&tip) && self.by_others().is_empty();
        if tip == head.commit || is_ours_alone {
            return Ok(Push::new(self.branch.to_string(), head.commit.clone(), Some(tip)));
        }
        if self.own_commits().is_empty() {
            let message = format!("{} has a branch {} already", self.remote.name, self.branch);
            return Err(Error::new(ErrorKind::Conflict, message)
                .with_hint("name another with --branch NAME"));
        }
        let pin = format!("refs/planloom/{}/pushed", self.plan.id());
        let tip = self.remote.fetch(&self.branch, &pin).await?;
        let by_others = self.new_change_by_others(&tip).await?;
        if !taken_in.is_some_and(|id| tip.commit.starts_with(id)) {
            self.refuse_to_undo(by_others.as_ref(), &tip).await?;
        }
        let commit = self.commit_on(&tip).await?;
        self.changesets()?.pin_object(self.plan.id(), &commit).await?;
        Ok(Push { by_others, ..Push::new(self.branch.to_string(), commit, Some(tip.commit)) })
    }

    fn head(&self) -> Result<&Revision> {
        let head = self.plan.head().and_then(|head| head.revision.as_ref());
        let head = head.ok_or(Refusal::Unfinished)?;
        if self.plan.base() == Some(head) { Err(Refusal::NoChange.into()) } else { Ok(head) }
    }

    fn base(&self) -> Result<&Revision> {
        Ok(self.plan.base().ok_or(Refusal::Unfinished)?)
    }

    fn changesets(&self) -> Result<GitChangesetStore> {
        Ok(GitChangesetStore::new(self.app.repository()?.clone()))
    }

    fn pull_request(&self) -> Option<&PullRequest> {
        self.plan.pull_request().filter(|it| it.branch == self.branch.to_string())
    }

    fn own_commits(&self) -> &[String] {
        self.pull_request().map_or(&[], |it| &it.commits)
    }

    fn by_others(&self) -> &[Changeset] {
        self.pull_request().map_or(&[], |it| &it.by_others)
    }

    /// A commit with the head's files that holds both `tip` and the plan's base. That may be `tip` itself.
    async fn commit_on(&self, tip: &Revision) -> Result<String> {
        let repository = self.app.repository()?;
        let files = &self.head()?.tree;
        let mut parents = vec![tip.commit.as_str()];
        if !repository.holds(tip, self.base()?).await? {
            parents.push(&self.base()?.commit);
        } else if tip.tree == *files {
            return Ok(tip.commit.clone());
        }
        let subject = plan_subject(self.plan);
        let message = format!("{subject}\n\n{UPDATE}\n\n{}", plan_trailer(self.plan.id()));
        repository.committer().await?.commit_on(files, &parents, &message).await
    }

    /// How `tip` differs from what the plan last pushed, whether by new commits or by rewritten ones.
    async fn new_change_by_others(&self, tip: &Revision) -> Result<Option<Changeset>> {
        if self.own_commits().contains(&tip.commit) {
            return Ok(None);
        }
        let changesets = self.changesets()?;
        let own = self.where_others_began(tip).await?;
        // What they have only merged in from the target is not theirs.
        let merged_in = Changeset::new(self.fork_point(&own).await?, self.fork_point(tip).await?);
        let start = match changesets.replay(&merged_in, &own.tree).await? {
            Replay::Clean(tree) => tree,
            Replay::Conflict(_) => own.tree,
        };
        changesets.pin(self.plan.id(), &start).await?;
        Ok(Some(Changeset::new(start, tip.tree.clone())))
    }

    /// The plan's latest commit below `tip`. If the branch was rewritten, the one that the plan last published.
    async fn where_others_began(&self, tip: &Revision) -> Result<Revision> {
        let repository = self.app.repository()?;
        for commit in self.own_commits().iter().rev() {
            let own = repository.resolve(commit).await?;
            if repository.holds(tip, &own).await? {
                return Ok(own);
            }
        }
        repository.resolve(self.own_commits().first().ok_or(Refusal::Unfinished)?).await
    }

    /// The files of the last commit that `revision` shares with the target.
    async fn fork_point(&self, revision: &Revision) -> Result<TreeId> {
        let repository = self.app.repository()?;
        let find = repository.git().subcommand("merge-base");
        let shared = find.names([&revision.commit, &self.base()?.commit]).line().await?;
        Ok(repository.resolve(&shared).await?.tree)
    }

    /// Fails if the head lacks a change of someone else's that the branch has: a `new` one, or an earlier one.
    async fn refuse_to_undo(&self, new: Option<&Changeset>, tip: &Revision) -> Result<()> {
        let head = self.head()?;
        let branch = &self.branch;
        if let Some(change) = new
            && !self.has_change(head, change).await?
        {
            let message = format!(
                "someone else has pushed {:.12} to {branch}, and the plan's work lacks its changes",
                tip.commit
            );
            return Err(self.refusal(message, change, tip));
        }
        for change in self.by_others() {
            if self.has_change(tip, change).await? && !self.has_change(head, change).await? {
                let paths = listed(&self.changesets()?.paths(change).await?);
                let message = format!(
                    "the plan's work would undo or alter what someone else pushed to {branch}, in {paths}"
                );
                return Err(self.refusal(message, change, tip));
            }
        }
        Ok(())
    }

    async fn has_change(&self, revision: &Revision, change: &Changeset) -> Result<bool> {
        let replayed = self.changesets()?.replay(change, &revision.tree).await?;
        Ok(replayed == Replay::Clean(revision.tree.clone()))
    }

    /// Its hint takes `change` in.
    fn refusal(&self, message: String, change: &Changeset, tip: &Revision) -> Error {
        let on_plan = |verb| self.app.command(format_args!("{verb} {}", self.plan.id().short()));
        let mut commands = Vec::new();
        // An edit on a moved target would be no step, and could not be replayed later.
        if self.plan.target_has_moved() && self.plan.why_no_rebase().is_none() {
            commands.push(on_plan("resume") + " --rebase");
        }
        let [old, new] = [&change.input, &change.output].map(TreeId::as_str);
        let diff = format!("git diff-tree -p --binary {old:.12} {new:.12}");
        commands.push(format!("{diff} | git -C \"$({})\" apply --3way", on_plan("checkout")));
        commands.extend([on_plan("amend"), on_plan("pr")]);
        let hint = format!(
            "take the changes in, and try again:\n  {}\n\
             if git reports conflicts, resolve them in that folder before `amend`. If you alter or \
             drop the changes on purpose, end with: {} --taken-in {:.12}",
            commands.join("\n  "),
            on_plan("pr"),
            tip.commit,
        );
        Error::new(ErrorKind::Conflict, message).with_hint(hint)
    }
}
