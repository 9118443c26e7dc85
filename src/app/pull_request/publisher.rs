//! The engine's `Publisher`, for a git remote and GitHub.

use async_trait::async_trait;

use super::{
    body::body,
    branch::{RemoteBranch, default_name},
    github::{Hub, NewPullRequest},
};
use crate::{
    Error, ErrorKind, Plan, Publisher, Push, Result,
    app::{
        App,
        notes::note,
        plans::Reader,
        text::{counted, quoted},
    },
    engine::commit_message::plan_subject,
    git::repository::{Branch, Remote},
};

#[derive(Debug, Clone, clap::Args)]
pub(crate) struct PullRequestOptions {
    /// The branch to push to [default: planloom/ with the plan's title and id]
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Open it as a draft
    #[arg(long)]
    pub draft: bool,
    /// Say that the plan's work takes in what someone else pushed, up to this commit
    #[arg(long, value_name = "COMMIT", value_parser = commit_id)]
    pub taken_in: Option<String>,
}

impl PullRequestOptions {
    /// These options as flags to type, each after a space.
    pub(super) fn as_flags(&self) -> String {
        let mut flags = String::new();
        if let Some(branch) = &self.branch {
            flags += &format!(" --branch {}", quoted(branch));
        }
        if self.draft {
            flags += " --draft";
        }
        if let Some(commit) = &self.taken_in {
            flags += &format!(" --taken-in {commit}");
        }
        flags
    }
}

fn commit_id(text: &str) -> Result<String, &'static str> {
    if text.len() >= 7 && text.chars().all(|c| c.is_ascii_hexdigit()) {
        return Ok(text.to_ascii_lowercase());
    }
    Err("give at least the first 7 digits of the commit's id")
}

pub(super) struct GitHubPublisher {
    app: App,
    options: PullRequestOptions,
    /// The branch that the pull request is to be merged into.
    base: String,
    remote: Remote,
    hub: Hub,
}

impl GitHubPublisher {
    /// Fails if the plan cannot have a pull request here.
    pub(super) async fn find(app: App, plan: &Plan, options: PullRequestOptions) -> Result<Self> {
        let repository = app.repository()?;
        let target = plan.settings().target.as_deref();
        let Some(mut base) = target.filter(|it| !it.is_empty() && plan.applies()) else {
            return Err(Error::new(ErrorKind::Plan, "the plan has no changes for a branch")
                .with_hint("run a plan that is not read-only"));
        };
        if repository.tip(&repository.branch(base).await?).await?.is_none() {
            base = plan.source().unwrap_or(base);
        }
        let remote = repository.push_remote(base).await?;
        let hub = Hub::of(repository, &remote).await?;
        let publisher = Self { base: base.to_owned(), app, options, remote, hub };
        if !plan.state().is_finished() {
            publisher.hub.find(plan, &publisher.branch(plan).await?).await?;
            publisher.refuse_outdated_base().await?;
        }
        Ok(publisher)
    }

    /// The gate judges the work on the local branch, which says nothing of a remote one that has moved on.
    async fn refuse_outdated_base(&self) -> Result<()> {
        let repository = self.app.repository()?;
        let base = repository.branch(&self.base).await?;
        let Some(local) = repository.tip(&base).await? else { return Ok(()) };
        // With a fork, the branch follows another remote than the one that is pushed to.
        let followed = repository.pull_remote(&self.base).await?;
        let upstream = followed.filter(|remote| remote.name != self.remote.name);
        let remote = upstream.as_ref().unwrap_or(&self.remote);
        if !remote.is_ahead(&base, &local).await? {
            return Ok(());
        }
        let message = format!("{base} has commits on {} that your {base} lacks", remote.name);
        let pull = format!("git pull {} {}", quoted(&remote.name), quoted(&self.base));
        Err(Error::new(ErrorKind::Conflict, message)
            .with_hint(format!("bring that branch up to date, as with `{pull}`, then try again")))
    }

    /// The branch to push to. Once the plan has pushed to one, it keeps that.
    async fn branch(&self, plan: &Plan) -> Result<Branch> {
        let repository = self.app.repository()?;
        let earlier = plan.pull_request();
        let name = self.options.branch.clone().or(earlier.map(|it| it.branch.clone()));
        let name = name.unwrap_or_else(|| default_name(plan));
        if name == self.base {
            return Err(Error::validation(format!(
                "{name} is the branch that the pull request is for"
            ))
            .with_hint("give --branch another name, or leave it out"));
        }
        if let Some(earlier) = earlier.filter(|it| it.branch != name) {
            let its_branch = repository.branch(&earlier.branch).await?;
            if earlier.url.is_some() || self.remote.tip(&its_branch).await?.is_some() {
                return Err(Error::validation(format!(
                    "the plan is on the branch {its_branch} already"
                ))
                .with_hint("leave out --branch: a plan has one pull request"));
            }
        }
        repository.branch(&name).await
    }
}

#[async_trait]
impl Publisher for GitHubPublisher {
    async fn prepare(&self, plan: &Plan) -> Result<Push> {
        let branch = self.branch(plan).await?;
        self.hub.find(plan, &branch).await?;
        if let Some(base) = plan.base()
            && let Some(count @ 1..) = self.remote.lacks(&self.base, &base.commit).await
        {
            note(format!(
                "warning: {} has {} that {} lacks, so the pull request shows those too",
                self.base,
                counted(count, "commit"),
                self.remote.name
            ));
        }
        let remote_branch = RemoteBranch { app: &self.app, remote: &self.remote, branch, plan };
        remote_branch.next_push(self.options.taken_in.as_deref()).await
    }

    async fn publish(&self, plan: &Plan, push: &Push) -> Result<String> {
        let branch = self.app.repository()?.branch(&push.branch).await?;
        if push.replaces.as_ref() != Some(&push.commit) {
            self.remote.push(&branch, &push.commit, push.replaces.as_deref()).await?;
        }
        let report = self.app.write_report(plan.id(), Reader::OfAPullRequest).await?;
        let body = body(plan, &report.markdown);
        if let Some(url) = self.hub.find(plan, &branch).await? {
            self.hub.update(&url, &body).await?;
            return Ok(url);
        }
        let title = plan_subject(plan);
        let draft = self.options.draft;
        self.hub
            .open(NewPullRequest { branch: &branch, base: &self.base, title, body, draft })
            .await
    }
}
