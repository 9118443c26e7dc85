//! Pull requests on GitHub, through `gh`. It finds the repository from the checkout's remotes.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::body::mark;
use crate::{
    Error, ErrorKind, Plan, Repository, Result,
    git::repository::{Branch, Remote},
    plan::text::head,
    process::gh,
};

/// GitHub takes 256 characters.
const TITLE_BYTES: usize = 250;

pub(super) struct Hub {
    checkout: PathBuf,
    /// The account that is pushed to, if that may be a fork's.
    fork_owner: Option<String>,
}

pub(super) struct NewPullRequest<'a> {
    pub branch: &'a Branch,
    pub base: &'a str,
    pub title: String,
    pub body: String,
    pub draft: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    url: String,
    state: String,
    body: String,
    is_cross_repository: bool,
    head_repository_owner: Value,
}

impl Hub {
    pub(super) async fn of(repository: &Repository, remote: &Remote) -> Result<Self> {
        let may_be_a_fork = repository.remotes().await?.len() > 1;
        let fork_owner = if may_be_a_fork { remote.owner().await? } else { None };
        Ok(Self { checkout: repository.root().to_owned(), fork_owner })
    }

    /// The address of the open pull request from `branch`. It fails if the plan's own is closed or merged.
    pub(super) async fn find(&self, plan: &Plan, branch: &Branch) -> Result<Option<String>> {
        let head = format!("--head={branch}");
        let fields = "--json=url,state,body,isCrossRepository,headRepositoryOwner";
        let printed =
            self.gh(&["pr", "list", &head, "--state=all", "--limit=100", fields], "").await?;
        let mut listed: Vec<Listed> = serde_json::from_str(&printed).map_err(|cause| {
            Error::caused(
                ErrorKind::Environment,
                "gh's list of pull requests cannot be read",
                cause,
            )
        })?;
        listed.retain(|it| self.is_from_our_remote(it));
        if let Some(open) = listed.iter().find(|it| it.state == "OPEN") {
            return Ok(Some(open.url.clone()));
        }
        let known = plan.pull_request().and_then(|it| it.url.clone());
        let is_the_plans =
            |it: &&Listed| Some(&it.url) == known.as_ref() || it.body.contains(&mark(plan));
        let Some(ended) = listed.iter().find(is_the_plans) else { return Ok(known) };
        let state = ended.state.to_lowercase();
        let hint = if state == "merged" {
            "start a new plan for further changes"
        } else {
            "reopen it, then try again"
        };
        let message = format!("the plan's pull request is {state}: {}", ended.url);
        Err(Error::new(ErrorKind::Plan, message).with_hint(hint))
    }

    /// Anyone's fork may have a branch of the same name.
    fn is_from_our_remote(&self, listed: &Listed) -> bool {
        let its_owner = listed.head_repository_owner["login"].as_str().unwrap_or_default();
        match &self.fork_owner {
            Some(owner) => owner.eq_ignore_ascii_case(its_owner),
            None => !listed.is_cross_repository,
        }
    }

    /// Opens a pull request, and gives its address.
    pub(super) async fn open(&self, new: NewPullRequest<'_>) -> Result<String> {
        let owner = self.fork_owner.as_ref().map(|owner| format!("{owner}:")).unwrap_or_default();
        let from = format!("--head={owner}{}", new.branch);
        let base = format!("--base={}", new.base);
        let title = format!("--title={}", head(&new.title, TITLE_BYTES));
        let mut args = vec!["pr", "create", &from, &base, &title, "--body-file=-"];
        if new.draft {
            args.push("--draft");
        }
        let printed = self.gh(&args, &new.body).await?;
        let url = printed.lines().last().map(str::to_owned);
        url.ok_or_else(|| Error::new(ErrorKind::Environment, "gh gave no pull request's address"))
    }

    /// Replaces a pull request's text. `gh pr edit` would also ask for its projects, which older versions fail at.
    pub(super) async fn update(&self, url: &str, body: &str) -> Result<()> {
        let [_, _, host, owner, name, "pull", number] = url.split('/').collect::<Vec<_>>()[..]
        else {
            let message = format!("{url} is not the address of a pull request");
            return Err(Error::new(ErrorKind::Environment, message));
        };
        let host = format!("--hostname={host}");
        let endpoint = format!("repos/{owner}/{name}/pulls/{number}");
        let args = ["api", &host, "--method=PATCH", "--input=-", "--", &endpoint];
        self.gh(&args, &json!({ "body": body }).to_string()).await.map(drop)
    }

    async fn gh(&self, args: &[&str], input: &str) -> Result<String> {
        gh::run(&self.checkout, args, input).await
    }
}
