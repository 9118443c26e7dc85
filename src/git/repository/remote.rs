//! The remote that the user pushes to, and its branches.

use super::{Branch, Git, Repository, command::Output, text};
use crate::plan::{
    error::{Error, ErrorKind, Result},
    record::Revision,
    secrets::url_passwords,
};

pub(crate) struct Remote {
    repository: Repository,
    pub name: String,
    /// A remote may have one address for pushes and another for fetches. It may hold a password.
    url: String,
}

impl Repository {
    /// The remote that `git push` would use on the branch `base`.
    pub(crate) async fn push_remote(&self, base: &str) -> Result<Remote> {
        let names = self.remotes().await?;
        let mut wanted = Vec::new();
        let of_branch = |key| format!("branch.{base}.{key}");
        for setting in [of_branch("pushRemote"), "remote.pushDefault".into(), of_branch("remote")] {
            wanted.extend(self.git().subcommand("config --get").arg(setting).answer().await?);
        }
        wanted.push("origin".to_owned());
        if let [only] = &names[..] {
            wanted.push(only.clone());
        }
        let name = wanted.into_iter().find(|name| names.contains(name)).ok_or_else(|| {
            Error::validation("the repository has no remote to push to")
                .with_hint("add one with `git remote add origin URL`, or set remote.pushDefault")
        })?;
        let url = self.git().subcommand("remote get-url --push --").arg(&name).line().await?;
        Ok(Remote { repository: self.clone(), name, url })
    }

    /// The remote that `git pull` would use on the branch `base`, if that branch follows one.
    pub(crate) async fn pull_remote(&self, base: &str) -> Result<Option<Remote>> {
        let setting = format!("branch.{base}.remote");
        let name = self.git().subcommand("config --get").arg(setting).answer().await?;
        let names = self.remotes().await?;
        let Some(name) = name.filter(|name| names.contains(name)) else { return Ok(None) };
        let url = self.git().subcommand("remote get-url --").arg(&name).line().await?;
        Ok(Some(Remote { repository: self.clone(), name, url }))
    }

    pub(crate) async fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.git().subcommand("remote").line().await?.lines().map(str::to_owned).collect())
    }
}

impl Remote {
    /// The account in an address such as `git@github.com:acme/shop.git`. A folder has none.
    pub(crate) async fn owner(&self) -> Result<Option<String>> {
        for key in ["pushurl", "url"] {
            let setting = format!("remote.{}.{key}", self.name);
            let url =
                self.repository.git().subcommand("config --get").arg(setting).answer().await?;
            if let Some(url) = url.filter(|url| url.contains(':') && !url.starts_with("file:")) {
                return Ok(url.trim_end_matches('/').rsplit(['/', ':']).nth(1).map(str::to_owned));
            }
        }
        Ok(None)
    }

    /// The commit that `branch` is at there, if it exists.
    pub(crate) async fn tip(&self, branch: &Branch) -> Result<Option<String>> {
        let reference = branch.reference();
        let list = self.git().subcommand("ls-remote --").arg(&self.url).arg(&reference);
        let rows = self.finish("reach", list.output().await?)?;
        let mut rows = rows.lines().filter_map(|row| row.split_once('\t'));
        Ok(rows.find(|(_, name)| *name == reference).map(|(commit, _)| commit.to_owned()))
    }

    /// Whether its `branch` has commits that `local` lacks. Nothing is fetched.
    pub(crate) async fn is_ahead(&self, branch: &Branch, local: &Revision) -> Result<bool> {
        let Some(tip) = self.tip(branch).await? else { return Ok(false) };
        let git = self.repository.git().env("GIT_NO_LAZY_FETCH", "1");
        // This also fails for a commit that was never fetched.
        let holds = git.subcommand("merge-base --is-ancestor").names([&tip, &local.commit]);
        Ok(!holds.output().await?.status.success())
    }

    /// Fetches `branch` into the ref `into`, and gives its tip.
    pub(crate) async fn fetch(&self, branch: &Branch, into: &str) -> Result<Revision> {
        let fetch = self.git().subcommand(
            "fetch --no-tags --no-write-fetch-head --no-recurse-submodules --no-auto-gc --",
        );
        let fetch = fetch.arg(&self.url).arg(format!("+{}:{into}", branch.reference()));
        self.finish("fetch from", fetch.output().await?)?;
        self.repository.resolve(into).await
    }

    /// Sets `branch` to `commit`, provided that it is still at `expected`, or still does not exist.
    pub(crate) async fn push(
        &self,
        branch: &Branch,
        commit: &str,
        expected: Option<&str>,
    ) -> Result<()> {
        let reference = branch.reference();
        // The user's pre-push hook runs, since Git LFS uploads its files there.
        let hooks = format!("core.hooksPath={}", self.repository.hooks_folder().await?.display());
        let push = self.git().settings(&[&hooks]);
        let push = push.subcommand("push --no-follow-tags --recurse-submodules=no");
        let push =
            push.arg(format!("--force-with-lease={reference}:{}", expected.unwrap_or_default()));
        let push = push.arg("--").arg(&self.name).arg(format!("{commit}:{reference}"));
        self.finish("push to", push.output().await?).map(drop)
    }

    /// How many commits up to `commit` its copy of `branch` lacked when it was last fetched.
    pub(crate) async fn lacks(&self, branch: &str, commit: &str) -> Option<usize> {
        let known = format!("^refs/remotes/{}/{branch}", self.name);
        let count =
            self.repository.git().subcommand("rev-list --count").names([commit, &known, "--"]);
        count.line().await.ok()?.parse().ok()
    }

    /// A prompt for a passphrase fails, where it would hang unseen.
    fn git(&self) -> Git<'_> {
        self.repository.git().no_terminal()
    }

    fn finish(&self, verb: &str, output: Output) -> Result<String> {
        if output.status.success() {
            return Ok(text(&output.stdout));
        }
        let mut said = output.stderr.replace(&self.url, &self.name);
        for password in url_passwords(&self.url) {
            said = said.replace(&password, "***");
        }
        Err(Error::new(ErrorKind::Environment, format!("cannot {verb} {}: {said}", self.name))
            .with_hint("see that `git push` works here with no prompt, then try again"))
    }
}
