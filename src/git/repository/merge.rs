//! Three-way merges of trees, with no checkout.

use super::{Repository, Version, fields, text};
use crate::plan::{error::Result, id::TreeId};

/// Whether two changes conflict must not depend on the user's settings.
const SETTINGS: &[&str] =
    &["merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false"];

/// An older git merges only commits, which takes three more processes.
const MERGES_TREES: Version = (2, 45);

impl Repository {
    /// The merged tree and, if there are conflicts, the paths in which they are marked.
    pub(crate) async fn merge(
        &self,
        base: &TreeId,
        ours: &TreeId,
        theirs: &TreeId,
    ) -> Result<(TreeId, Option<Vec<String>>)> {
        let git = self.git().settings(SETTINGS);
        let mut git = git.subcommand("merge-tree --write-tree -z --name-only --no-messages");
        let (ours, theirs) = if self.version >= MERGES_TREES {
            git = git.arg(format!("--merge-base={base}"));
            (ours.to_string(), theirs.to_string())
        } else {
            let parent = self.git().scratch_commit(base, None).await?;
            let child = |tree| self.git().scratch_commit(tree, Some(&parent));
            tokio::try_join!(child(ours), child(theirs))?
        };
        let merge = git.names([&ours, &theirs]).output().await?;
        let tree = fields(&merge.stdout).take(1).map(text).collect::<String>().into();

        // Exit 1 is also a failure to merge at all, but then no tree is printed.
        if merge.status.code() != Some(1) || merge.stdout.is_empty() {
            return merge.success().map(|_| (tree, None));
        }
        // A file that clashes with a folder is listed under a name that ends in its side's id.
        let plain =
            |name| text(name).replace(&format!("~{ours}"), "").replace(&format!("~{theirs}"), "");
        let mut paths: Vec<_> = fields(&merge.stdout).skip(1).map(plain).collect();
        paths.dedup();
        Ok((tree, Some(paths)))
    }
}
