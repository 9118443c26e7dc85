//! What to push to a pull request's branch, so that no commit of anyone else's is lost.

use crate::{
    Changeset, ChangesetStore, Error, ErrorKind, GitChangesetStore, Plan, Push, Refusal, Replay,
    Result, Revision,
    app::App,
    git::repository::{Branch, Remote},
};

/// How many words of the plan's title a branch's name holds.
const TITLE_WORDS: usize = 5;
const LONGEST_WORD: usize = 20;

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
    /// The plan's own commits are simply replaced. Once the branch holds anyone else's, it only grows, by merges.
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
        if tip == head.commit || (self.own_commits().contains(&tip) && !self.is_merge(&tip).await?)
        {
            return Ok(push(&head.commit, Some(&tip)));
        }
        let pin = format!("refs/planloom/{}/pushed", self.plan.id());
        let tip = self.remote.fetch(&self.branch, &pin).await?;
        if !self.own_commits().contains(&tip.commit) {
            self.require_taken_in(&tip, taken_in).await?;
        } else if tip.tree == head.tree && repository.holds(&tip, head).await? {
            return Ok(push(&tip.commit, Some(&tip.commit)));
        }
        let message = format!("Merge the plan's latest work\n\nPlanloom-Plan: {}", self.plan.id());
        let parents = [tip.commit.as_str(), head.commit.as_str()];
        let merge = repository.committer().await?.commit_on(&head.tree, &parents, &message).await?;
        GitChangesetStore::new(repository.clone()).pin_object(self.plan.id(), &merge).await?;
        Ok(push(&merge, Some(&tip.commit)))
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

    async fn is_merge(&self, commit: &str) -> Result<bool> {
        let ask = self.app.repository()?.git().subcommand("rev-parse --quiet --verify");
        Ok(ask.names([&format!("{commit}^2")]).answer().await?.is_some())
    }

    /// Fails unless the plan's head holds all that others have changed, or a person says that it does.
    async fn require_taken_in(&self, tip: &Revision, taken_in: Option<&str>) -> Result<()> {
        const SHORTEST_ID: usize = 7;
        if taken_in.is_some_and(|id| id.len() >= SHORTEST_ID && tip.commit.starts_with(id)) {
            return Ok(());
        }
        let head = self.head()?;
        let start = self.where_others_began(tip).await?;
        let theirs = Changeset::new(start.tree, tip.tree.clone());
        let changesets = GitChangesetStore::new(self.app.repository()?.clone());
        if changesets.replay(&theirs, &head.tree).await? == Replay::Clean(head.tree.clone()) {
            return Ok(());
        }
        let on_plan = |verb| self.app.command(format_args!("{verb} {}", self.plan.id().short()));
        let message = format!(
            "someone else has pushed {:.12} to {}, and the plan's work lacks its changes",
            tip.commit, self.branch
        );
        let hint = format!(
            "take them in, and try again:\n  \
             git diff-tree -p --binary {:.12} {tip:.12} | git -C \"$({})\" apply --3way\n  {}\n  {pr}\n\
             if you settle them another way, say so with: {pr} --taken-in {tip:.12}",
            start.commit,
            on_plan("checkout"),
            on_plan("amend"),
            tip = tip.commit,
            pr = on_plan("pr"),
        );
        Err(Error::new(ErrorKind::Conflict, message).with_hint(hint))
    }

    /// The plan's latest commit below `tip`. If the branch was rewritten, the last that it shares with the head.
    async fn where_others_began(&self, tip: &Revision) -> Result<Revision> {
        let repository = self.app.repository()?;
        for commit in self.own_commits().iter().rev() {
            let own = repository.resolve(commit).await?;
            if repository.holds(tip, &own).await? {
                return Ok(own);
            }
        }
        let shared =
            repository.git().subcommand("merge-base").names([&tip.commit, &self.head()?.commit]);
        repository.resolve(&shared.line().await?).await
    }
}
