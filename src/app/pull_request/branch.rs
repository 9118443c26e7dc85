//! What to push to a pull request's branch, so that no commit of anyone else's is lost.

use crate::{
    Changeset, ChangesetStore, Error, ErrorKind, GitChangesetStore, Plan, Push, Refusal, Replay,
    Result, Revision,
    app::App,
    engine::commit_message::plan_subject,
    git::repository::{Branch, Remote},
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
    /// The plan's own commits are simply replaced. Once the branch holds anyone else's, it only grows, by one commit each time.
    pub(super) async fn next_push(&self, taken_in: Option<&str>) -> Result<Push> {
        let repository = self.app.repository()?;
        let head = self.head()?;
        let push = |commit: &str, replaces: Option<&str>| {
            Push::new(self.branch.to_string(), commit.to_owned(), replaces.map(str::to_owned))
        };
        let Some(tip) = self.remote.tip(&self.branch).await? else {
            return Ok(push(&head.commit, None));
        };
        if self.own_commits().is_empty() && tip != head.commit {
            let message = format!("{} has a branch {} already", self.remote.name, self.branch);
            return Err(Error::new(ErrorKind::Conflict, message)
                .with_hint("name another with --branch NAME"));
        }
        if tip == head.commit
            || (self.own_commits().contains(&tip) && !self.is_update(&tip).await?)
        {
            return Ok(push(&head.commit, Some(&tip)));
        }
        let pin = format!("refs/planloom/{}/pushed", self.plan.id());
        let tip = self.remote.fetch(&self.branch, &pin).await?;
        if !taken_in.is_some_and(|id| tip.commit.starts_with(id)) {
            self.require_taken_in(&tip).await?;
            self.require_still_kept(&tip).await?;
        }
        let base = self.plan.base().ok_or(Refusal::Unfinished)?;
        let mut parents = vec![tip.commit.as_str()];
        if !repository.holds(&tip, base).await? {
            parents.push(&base.commit);
        } else if tip.tree == head.tree && self.own_commits().contains(&tip.commit) {
            return Ok(push(&tip.commit, Some(&tip.commit)));
        }
        let subject = plan_subject(self.plan);
        let message = format!("{subject}\n\n{UPDATE}\n\n{}", self.trailer());
        let update =
            repository.committer().await?.commit_on(&head.tree, &parents, &message).await?;
        GitChangesetStore::new(repository.clone()).pin_object(self.plan.id(), &update).await?;
        Ok(push(&update, Some(&tip.commit)))
    }

    fn head(&self) -> Result<&Revision> {
        let head = self.plan.head().and_then(|head| head.revision.as_ref());
        let head = head.ok_or(Refusal::Unfinished)?;
        if self.plan.base() == Some(head) { Err(Refusal::NoChange.into()) } else { Ok(head) }
    }

    /// The commits that the plan may have pushed to this branch, oldest first.
    fn own_commits(&self) -> &[String] {
        let earlier = self.plan.pull_request().filter(|it| it.branch == self.branch.to_string());
        earlier.map_or(&[], |it| &it.commits)
    }

    fn trailer(&self) -> String {
        format!("Planloom-Plan: {}", self.plan.id())
    }

    async fn is_update(&self, commit: &str) -> Result<bool> {
        let read = self.app.repository()?.git().subcommand("cat-file commit").names([commit]);
        Ok(read.line().await?.lines().any(|line| line == UPDATE))
    }

    /// Whether `files` have the change from `old` to `new` in them already.
    async fn has_change(&self, files: &Revision, old: &Revision, new: &Revision) -> Result<bool> {
        let change = Changeset::new(old.tree.clone(), new.tree.clone());
        let changesets = GitChangesetStore::new(self.app.repository()?.clone());
        Ok(changesets.replay(&change, &files.tree).await? == Replay::Clean(files.tree.clone()))
    }

    /// Fails if the head would undo a commit of someone else's that an earlier push took in.
    async fn require_still_kept(&self, tip: &Revision) -> Result<()> {
        let repository = self.app.repository()?;
        let head = self.head()?;
        let list = repository
            .git()
            .subcommand("rev-list --min-parents=1 --no-merges --invert-grep --fixed-strings");
        let list = list.arg(format!("--grep={}", self.trailer()));
        for commit in
            list.names([&tip.commit, &format!("^{}", head.commit), "--"]).line().await?.lines()
        {
            let old = repository.resolve(&format!("{commit}^")).await?;
            let new = repository.resolve(commit).await?;
            if self.has_change(tip, &old, &new).await? && !self.has_change(head, &old, &new).await?
            {
                let message = format!(
                    "the plan's work would undo or alter {commit:.12}, which someone else pushed to {}",
                    self.branch
                );
                return Err(self.refusal(message, &old, &new, tip));
            }
        }
        Ok(())
    }

    /// Fails unless the plan's head holds all that others have changed since its last push.
    async fn require_taken_in(&self, tip: &Revision) -> Result<()> {
        let start = self.where_others_began(tip).await?;
        if self.has_change(self.head()?, &start, tip).await? {
            return Ok(());
        }
        let message = format!(
            "someone else has pushed {:.12} to {}, and the plan's work lacks its changes",
            tip.commit, self.branch
        );
        Err(self.refusal(message, &start, tip, tip))
    }

    /// Its hint takes in the change from `old` to `new`.
    fn refusal(&self, message: String, old: &Revision, new: &Revision, tip: &Revision) -> Error {
        let on_plan = |verb| self.app.command(format_args!("{verb} {}", self.plan.id().short()));
        let mut commands = Vec::new();
        // An edit on a moved target would be no step, and could not be replayed later.
        if self.plan.target_has_moved() && self.plan.why_no_rebase().is_none() {
            commands.push(on_plan("resume") + " --rebase");
        }
        let diff = format!("git diff-tree -p --binary {:.12} {:.12}", old.commit, new.commit);
        commands.push(format!("{diff} | git -C \"$({})\" apply --3way", on_plan("checkout")));
        commands.extend([on_plan("amend"), on_plan("pr")]);
        let hint = format!(
            "take the changes in, and try again:\n  {}\n\
             if you settle them another way, say so with: {} --taken-in {:.12}",
            commands.join("\n  "),
            on_plan("pr"),
            tip.commit,
        );
        Error::new(ErrorKind::Conflict, message).with_hint(hint)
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
}
