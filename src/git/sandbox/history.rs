//! The commits that show an agent the steps before its own.

use std::path::Path;

use jiff::Timestamp;

use crate::{
    git::repository::Git,
    plan::{error::Result, id::TreeId, record::Ancestry},
};

/// How a prompt tells of them.
pub(super) const GUIDE: &str = "`git log` shows the earlier steps by title, and \
    `git diff planloom-base` shows all that the plan has changed so far. \
    Any work that this step has done already is the last commit.";

/// Gives the new repository at `git_dir` a commit for each ancestor, and a last one that holds `tree`.
///
/// One call writes them all, and no merge is computed: each step's input is on record already.
pub(super) async fn write(git_dir: &Path, ancestry: &Ancestry, tree: &TreeId) -> Result<()> {
    let mut script = ImportScript::new(ancestry);
    for step in &ancestry.steps {
        let parent = script.commit_with(&step.changeset.input, &step.after);
        let commit = script.commit(&step.title, &step.changeset.output, &[parent]);
        script.steps.push(commit);
    }
    let input = ancestry.input.as_ref().unwrap_or(tree);
    let mut head = script.commit_with(input, &ancestry.after);
    if tree != input {
        head = script.commit("This step's work so far", tree, &[head]);
    }
    script.branch("planloom", &head);
    script.branch("planloom-base", &ancestry.base.commit);
    // One pack is quicker to write than a file for each commit.
    let settings = ["core.fsync=none", "fastimport.unpackLimit=0"];
    let import = Git::in_git_dir(git_dir).settings(&settings).subcommand("fast-import --quiet");
    import.input(script.text.as_bytes()).run().await.map(drop)
}

/// The input of `git fast-import`. A commit is named by its mark, as in `:3`.
struct ImportScript<'a> {
    ancestry: &'a Ancestry,
    text: String,
    /// The commit of each ancestor so far.
    steps: Vec<String>,
    commits: i64,
    began: i64,
}

impl<'a> ImportScript<'a> {
    fn new(ancestry: &'a Ancestry) -> Self {
        let began = Timestamp::now().as_second();
        Self { ancestry, text: String::new(), steps: Vec::new(), commits: 0, began }
    }

    /// A commit that holds `tree` and follows the ancestors in `after`. It is made only if none of them holds it.
    fn commit_with(&mut self, tree: &TreeId, after: &[usize]) -> String {
        let Ancestry { base, steps, .. } = self.ancestry;
        match after.last() {
            None if base.tree == *tree => base.commit.clone(),
            None => self.commit("Earlier work", tree, std::slice::from_ref(&base.commit)),
            Some(last) if steps[*last].changeset.output == *tree => self.steps[*last].clone(),
            Some(_) => {
                let parents: Vec<_> =
                    after.iter().map(|index| self.steps[*index].clone()).collect();
                self.commit("Put the earlier work together", tree, &parents)
            }
        }
    }

    fn commit(&mut self, title: &str, tree: &TreeId, parents: &[String]) -> String {
        self.commits += 1;
        let mark = format!(":{}", self.commits);
        // `git log` sorts by time, so each commit is a second later than the last.
        let time = self.began + self.commits;
        let message = title.replace(char::is_control, " ") + "\n";
        self.text += &format!(
            "commit refs/heads/planloom\nmark {mark}\n\
             committer planloom <planloom@localhost> {time} +0000\ndata {}\n{message}",
            message.len()
        );
        for (index, parent) in parents.iter().enumerate() {
            let keyword = if index == 0 { "from" } else { "merge" };
            self.text += &format!("{keyword} {parent}\n");
        }
        self.text += &format!("M 040000 {} \"\"\n\n", tree.as_str());
        mark
    }

    fn branch(&mut self, name: &str, commit: &str) {
        self.text += &format!("reset refs/heads/{name}\nfrom {commit}\n\n");
    }
}
