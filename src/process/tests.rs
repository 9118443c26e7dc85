use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate, System};
use tempfile::TempDir;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{capture::MAX_LOG, *};
use crate::plan::secrets::Secrets;

/// Starts three sleepers: one in the group, one there with no tag, and one in a session of its own
/// that ignores TERM. Each writes its id to `pids` when it is in place.
const SLEEPERS: &str = r#"
note='echo $$ >>pids; while :; do sleep 1; done'
: >pids
sh -c "$note" &
env -i PATH="$PATH" sh -c "$note" &
perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "trap '' TERM; $note" &
until [ $(wc -l <pids) -eq 3 ]; do sleep 0.01; done
echo ready
"#;

struct Fixture {
    folder: TempDir,
    log: PathBuf,
    tag: String,
    cancel: CancellationToken,
    secrets: Secrets,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let log = folder.path().join("logs/run.log");
        Self {
            folder,
            log,
            tag: format!("{}/step", Uuid::now_v7()),
            cancel: CancellationToken::new(),
            secrets: Secrets::default(),
        }
    }

    fn shell<'a>(&'a self, command: &'a str) -> Shell<'a> {
        Shell {
            command,
            dir: self.folder.path(),
            env: Vec::new(),
            confinement: None,
            stdin: None,
            log: &self.log,
            secrets: &self.secrets,
            tag: &self.tag,
            timeout: Some(Duration::from_secs(120)),
            cancel: &self.cancel,
        }
    }

    async fn run(&self, command: &str) -> Finished {
        self.shell(command).run().await.unwrap()
    }

    async fn ready(&self) {
        until(|| fs::read_to_string(&self.log).is_ok_and(|log| log.contains("ready"))).await;
    }

    fn sleepers(&self) -> usize {
        let pids = fs::read_to_string(self.folder.path().join("pids")).unwrap();
        let pids: Vec<Pid> = pids.lines().map(|pid| pid.parse().unwrap()).collect();
        let mut system = System::new().unwrap();
        system.refresh_processes(ProcessesToUpdate::Some(&pids), true);
        system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie).count()
    }

    /// Runs [`nested_planloom`] in a process of its own, then `after`.
    async fn nest(&self, command: &str, after: &str) -> Finished {
        let outer = format!(r#""$EXE" --ignored nested_planloom >/dev/null; {after}"#);
        let mut shell = self.shell(&outer);
        shell.env = vec![
            ("EXE".into(), std::env::current_exe().unwrap().into()),
            ("NESTED".into(), command.into()),
            ("TAG".into(), self.tag.as_str().into()),
        ];
        shell.run().await.unwrap()
    }
}

async fn until(condition: impl Fn() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}

#[tokio::test]
#[ignore = "the body of a child process, which other tests start"]
async fn nested_planloom() {
    let (Ok(command), Ok(tag)) = (std::env::var("NESTED"), std::env::var("TAG")) else { return };
    stop_tagged(&tag).await;
    let fixture = Fixture { tag, ..Fixture::new() };
    let shell = Shell { dir: Path::new("."), ..fixture.shell(&command) };
    assert_eq!(shell.run().await.unwrap().end, End::Exited(0));
}

#[tokio::test]
async fn it_tells_how_the_command_ended() {
    let fixture = Fixture::new();
    for (command, end) in [
        ("cat", End::Exited(0)),
        ("exit 137", End::Exited(137)),
        ("kill -9 $$", End::Signalled(9)),
        ("kill $$", End::Signalled(15)),
        ("-no-such-program", End::Exited(127)),
        ("exec perl -e '1 while wait > 0'", End::Exited(0)),
    ] {
        assert_eq!(fixture.run(command).await.end, end, "{command}");
    }
}

#[tokio::test]
async fn it_passes_text_as_text_and_appends_both_streams() {
    let fixture = Fixture::new();
    let input = fixture.folder.path().join("it's $(a) file");
    fs::write(&input, b"in\xff ").unwrap();
    let mut shell = fixture.shell(r#"cat; printf %s "$WORD $PWD""#);
    shell.stdin = Some(input.as_path());
    shell.env = vec![("WORD".into(), "`x`".into())];
    let first = shell.run().await.unwrap().stdout;
    assert_eq!(first, format!("in\u{fffd} `x` {}", fixture.folder.path().display()));

    let second = fixture.run("echo oops >&2").await;
    assert_eq!((&*second.stdout, &*second.output), ("", "oops\n"));
    assert_eq!(String::from_utf8_lossy(&fs::read(&fixture.log).unwrap()), first + "oops\n");
}

#[tokio::test]
async fn a_flood_of_output_keeps_its_start_and_its_end() {
    let fixture = Fixture::new();
    let finished = fixture.run("echo start; head -c 100000000 /dev/zero; echo end").await;
    assert_eq!((finished.stdout.len(), finished.output.len()), (64 << 10, 8 << 10));
    let log = fs::read(&fixture.log).unwrap();
    assert!(log.len() < MAX_LOG as usize && log.starts_with(b"start\n") && log.ends_with(b"end\n"));
    assert!(finished.stdout.ends_with("end\n") && finished.output.ends_with("end\n"));
}

#[tokio::test]
async fn what_a_command_leaves_behind_neither_holds_it_nor_survives() {
    let fixture = Fixture::new();
    assert_eq!(fixture.run(SLEEPERS).await.end, End::Exited(0));
    until(|| fixture.sleepers() == 0).await;
}

#[tokio::test]
async fn a_timeout_ends_even_a_command_that_ignores_term() {
    let fixture = Fixture::new();
    let timeout = Some(Duration::from_millis(200));
    let shell = Shell { timeout, ..fixture.shell("trap '' TERM; sleep 1000") };
    assert_eq!(shell.run().await.unwrap().end, End::TimedOut);
}

#[tokio::test]
async fn cancelling_lets_it_tidy_up_and_ends_every_process() {
    let fixture = Fixture::new();
    let command = format!("trap 'echo tidied; exit' TERM; {SLEEPERS} wait");
    let (finished, ()) = tokio::join!(fixture.run(&command), async {
        fixture.ready().await;
        fixture.cancel.cancel();
    });
    assert_eq!((finished.end, &*finished.stdout), (End::Cancelled, "ready\ntidied\n"));
    until(|| fixture.sleepers() == 0).await;
}

#[tokio::test]
async fn dropping_the_run_ends_every_process() {
    let fixture = Fixture::new();
    let command = format!("{SLEEPERS} wait");
    tokio::select! {
        finished = fixture.run(&command) => panic!("{finished:?}"),
        alive = async { fixture.ready().await; fixture.sleepers() } => assert_eq!(alive, 3),
    }
    until(|| fixture.sleepers() == 0).await;
}

#[tokio::test]
async fn a_run_spares_another_with_its_tag_and_stop_tagged_does_not() {
    let fixture = Fixture::new();
    let command = format!("{SLEEPERS} wait");
    let (finished, ()) = tokio::join!(fixture.run(&command), async {
        fixture.ready().await;
        fixture.run("true").await;
        stop_tagged(&format!("{}-other", fixture.tag)).await;
        assert_eq!(fixture.sleepers(), 3);
        stop_tagged(&fixture.tag[..36]).await;
    });
    assert_eq!(finished.end, End::Signalled(15));
}

#[tokio::test]
async fn killing_planloom_ends_its_commands() {
    let fixture = Fixture::new();
    // With no tag and in a group of its own, only the closing pipe can end this one.
    let command = r#"exec env -i PATH="$PATH" sh -c "echo \$\$ >pids; kill -9 $PPID; sleep 60""#;
    assert_eq!(fixture.nest(command, "echo $?").await.stdout, "137\n");
    until(|| fixture.sleepers() == 0).await;
}

#[tokio::test]
async fn a_nested_planloom_spares_its_parent() {
    assert_eq!(Fixture::new().nest("true", "echo $?").await.stdout, "0\n");
}

#[tokio::test]
async fn the_callers_repository_is_not_inherited() {
    let fixture = Fixture::new();
    let command =
        r#"GIT_DIR=/x TAG="$PWD" NESTED='test -z "$GIT_DIR"' "$EXE" --ignored nested_planloom"#;
    let env = vec![("EXE".into(), std::env::current_exe().unwrap().into())];
    let finished = Shell { env, ..fixture.shell(command) }.run().await.unwrap();
    assert!(finished.stdout.contains("1 passed"), "{finished:?}");
}

#[tokio::test]
async fn what_cannot_start_is_an_error_that_names_the_cause() {
    let fixture = Fixture::new();
    let missing = Path::new("/no/such/place");
    let huge = "x".repeat(4 << 20);
    for (shell, message) in [
        (Shell { dir: missing, ..fixture.shell("true") }, "cannot run a command in /no/such/place"),
        (Shell { stdin: Some(missing), ..fixture.shell("true") }, "cannot read /no/such/place"),
        (
            Shell { log: Path::new("/dev/null/x"), ..fixture.shell("true") },
            "cannot write /dev/null",
        ),
        (fixture.shell(&huge), "cannot pass the command"),
        (fixture.shell("a\0b"), "cannot pass the command"),
    ] {
        let error = shell.run().await.unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn both_searches_find_the_same_tag() {
    let fixture = Fixture::new();
    let ours = |mut tagged: Vec<(_, String)>| {
        tagged.retain(|(_, variable)| variable.ends_with(&fixture.tag));
        tagged
    };
    // The tag comes last in a large environment.
    let command = r#"mark=$(env | grep "=$TAG$" | grep ^PLANLOOM_TAG_)
        exec env -i PATH="$PATH" BIG="$(printf %99999s)" "$mark" perl -e '$| = 1; print "ready"; sleep'"#;
    let shell =
        Shell { env: vec![("TAG".into(), fixture.tag.as_str().into())], ..fixture.shell(command) };
    _ = tokio::join!(shell.run(), async {
        fixture.ready().await;
        assert_eq!(ours(search::tagged_in_proc()).len(), 1);
        assert_eq!(ours(search::tagged_in_proc()), ours(search::tagged_by_sysinfo()));
        fixture.cancel.cancel();
    });
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_daemon_is_found_in_the_middle_of_an_exec() {
    let fixture = Fixture::new();
    let daemon = r#"[ -e pids ] || echo $$ >pids; [ -e daemon ] && exec /bin/sh daemon"#;
    fs::write(fixture.folder.path().join("daemon"), daemon).unwrap();
    for _ in 0..30 {
        fixture.run("rm -f pids; setsid sh daemon & until [ -s pids ]; do sleep 0.01; done").await;
        until(|| fixture.sleepers() == 0).await;
    }
}
