//! planloom asks git only about the paths that it finds changed. Git, looking at every file, must agree with it.

use std::path::Path;

use planloom::{Purpose, Sandbox, TreeId};

use super::{Project, sh};

const STEPS: usize = 25;
const NAMES: [&str; 6] = ["a", "b", "src", "cache", "x.o", ":s *"];
const IGNORE_RULES: [&str; 7] = ["", "cache", "*.o", "src/", "src/*\n!src/a", "/b", "*\n!*/\n!a"];
const KEPT_CACHE: &str = "cache";

/// A path of up to three parts, quoted for the shell.
fn random_path(random: &mut fastrand::Rng) -> String {
    let depth = random.usize(1..=3);
    let parts = Vec::from_iter((0..depth).map(|_| random.choice(NAMES).unwrap()));
    format!("'./{}'", parts.join("/"))
}

/// Up to three edits. One that makes no sense where it lands fails, and is passed over.
fn random_script(random: &mut fastrand::Rng) -> String {
    let mut script = String::new();
    for _ in 0..random.usize(0..=3) {
        let path = random_path(random);
        let other = random_path(random);
        let digit = random.digit(10);
        let make_room = format!("mkdir -p \"$(dirname {path})\"");
        let edit = match random.usize(0..13) {
            0..=2 => format!("{make_room} && echo {digit} > {path}"),
            // The size and the modification time stay as they were.
            3 => format!("test -f {path} && echo {digit} > {path} && touch -t 202001010000 {path}"),
            4 => format!("rm -r {path}"),
            5 => format!("mkdir -p {path}"),
            6 => format!("mv {other} {path}"),
            7 => format!("test -f {path} && chmod +x {path}"),
            8 => format!("rm -rf {path} && ln -s {} {path}", random.choice(["a", "src"]).unwrap()),
            9 => format!("rm -rf {path} && mkdir {path} && echo {digit} > {path}/x.o"),
            10 => format!("rm -rf {path} && echo {digit} > {path}"),
            11 => format!("test -d {path} && mv {path} moved && ln -s \"$PWD/moved\" {path}"),
            _ => format!("echo '{}' > .gitignore", random.choice(IGNORE_RULES).unwrap()),
        };
        script += &format!("({edit}) 2> /dev/null || true\n");
    }
    script
}

/// Runs `commands` on the files in `root`, with a new index that holds `tree`.
fn with_new_index(root: &Path, tree: &TreeId, commands: &str) -> String {
    let index = "export GIT_INDEX_FILE=../oracle; rm -f ../oracle";
    sh(root, &format!("{index}; git read-tree {tree}; {commands}"))
}

async fn check_steps(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let project = Project::new().await;
    let other_sandbox = project.other_sandbox().await;
    let mut tree = project.base.tree.clone();
    let mut story = format!("seed {seed}\n");

    for _ in 0..STEPS {
        let sandbox = if random.usize(0..10) == 0 { &other_sandbox } else { &project.sandbox };
        let keep = [KEPT_CACHE.to_owned()];
        let mut workspace = sandbox.open_keeping(&tree, Purpose::Step, &keep).await.unwrap();
        let root = workspace.root().to_owned();
        let look = format!(
            "git update-index -q --refresh; git diff-files --name-only
             git ls-files --others --directory | while read -r name; do
                 find \"./$name\" | grep -q {KEPT_CACHE} || echo \"$name\"
             done"
        );
        assert_eq!(with_new_index(&root, &tree, &look), "", "left after {story}");

        let script = random_script(&mut random);
        story += &format!("# a step\n{script}");
        sh(&root, &script);
        let output = workspace.snapshot().await.expect(&story);
        let compare = format!("git add --all; git diff-index --cached --name-status {output}");
        assert_eq!(with_new_index(&root, &tree, &compare), "", "missed after {story}");

        if random.usize(0..3) == 0 {
            let script = random_script(&mut random);
            story += &format!("# its check\n{script}");
            sh(&root, &script);
            workspace.close().await;
        } else {
            workspace.close_as_snapshotted().await;
        }
        if random.usize(0..10) == 0 {
            story += "# it failed\n";
        } else {
            tree = output;
        }
    }
}

/// `PLANLOOM_EDIT_SEEDS` sets how many seeds are tried, and `PLANLOOM_SEED` the first.
#[tokio::test]
async fn each_step_starts_clean_and_its_snapshot_is_what_git_would_add() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let first = setting("PLANLOOM_SEED", 0);
    for seed in first..first + setting("PLANLOOM_EDIT_SEEDS", 16) {
        check_steps(seed).await;
    }
}
