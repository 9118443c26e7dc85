//! `kill -9` of the real binary, on a real repository. `PLANLOOM_KILLS` sets how many each test makes.

mod scene;

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst},
    thread,
    time::Instant,
};

use self::scene::{Kill, Scene};

/// The calls at the end, in which Apply writes. A short run leaves out none of them.
const LAST_CALLS: usize = 4;
const THREADS: usize = 4;

fn kills(default: usize) -> usize {
    std::env::var("PLANLOOM_KILLS").map_or(default, |count| count.parse().unwrap())
}

fn undisturbed(new_scene: fn() -> Scene) -> (Scene, String) {
    let mut scene = new_scene();
    scene.drive(Kill::Never);
    let outcome = scene.outcome();
    let files = "./list:apples\n./list:pears\n./list:plums\n./new/copy:apples\n./new/copy:pears\n\
        ./new/copy:plums\n./notes:one\n./notes:staged\n./notes:unstaged\n./untracked:mine\n";
    assert!(outcome.contains("## main\nMM notes\n?? untracked\n"), "{outcome}");
    assert!(outcome.ends_with(files), "{outcome}");
    assert!(scene.events().iter().any(|event| event["name"] == "step_conflicted"));
    (scene, outcome)
}

#[test]
fn a_kill_on_either_side_of_a_git_call_loses_nothing() {
    kill_around_git_calls(Scene::new);
}

#[test]
fn a_kill_loses_no_work_that_is_under_review() {
    let last_events = kill_around_git_calls(Scene::reviewed);
    assert!(last_events.contains("step_submitted"), "no kill came during a review");
}

/// Gives the events that the log ended in.
///
/// A kill after one call and a kill before the next fall on the two sides of any store write between them.
fn kill_around_git_calls(new_scene: fn() -> Scene) -> BTreeSet<String> {
    let (model, expected) = undisturbed(new_scene);
    let calls = model.git_calls();
    let wanted = kills(24);
    let sides = |call| [Kill::Before(call), Kill::After(call)];
    // An odd stride takes both sides in turn.
    let stride = (2 * calls / wanted) | 1;
    let early = (1..=calls - LAST_CALLS).flat_map(sides).step_by(stride);
    let all: Vec<_> = early.chain((calls - LAST_CALLS + 1..=calls).flat_map(sides)).collect();
    // Gives the event that the log ended in, unless the run made too few calls to be killed.
    let suffer = |kill: &Kill| {
        let mut scene = new_scene();
        let was_killed = scene.drive(*kill);
        let last = if was_killed { Some(scene.events().pop().unwrap_or_default()) } else { None };
        scene.drive(Kill::Never);
        assert_eq!(scene.outcome(), expected, "after {kill:?}");
        last.map(|event| event["name"].as_str().unwrap_or("nothing").to_owned())
    };
    let last_events: Vec<_> = thread::scope(|scope| {
        let shares = all.chunks(all.len().div_ceil(THREADS));
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(move || Vec::from_iter(share.iter().filter_map(suffer))))
            .collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let killed = last_events.len();
    let last_events = BTreeSet::from_iter(last_events);
    println!("{killed} kills around {calls} calls of git, with the log ending in {last_events:?}");
    let mut required = vec!["step_started", "apply_intended"];
    if stride == 1 {
        required.extend(["created", "execute_step", "assembled", "apply_started"]);
    }
    for name in required {
        assert!(last_events.contains(name), "no kill came straight after {name}");
    }
    last_events
}

#[test]
fn kills_at_random_times_lose_nothing() {
    let wanted = kills(40);
    let killed = AtomicUsize::new(0);
    let plans = AtomicU64::new(0);
    let kill_until_enough = || {
        // Timed beside the other threads, so that the kills reach the end of a run too.
        let start = Instant::now();
        let (_, expected) = undisturbed(Scene::new);
        let whole_run = start.elapsed();
        while killed.load(SeqCst) < wanted {
            let seed = plans.fetch_add(1, SeqCst);
            let mut scene = Scene::new();
            let mut random = fastrand::Rng::with_seed(seed);
            let mut kill = || Kill::Timed {
                wait: whole_run.mul_f64(random.f64() / 3.0),
                whole_group: random.bool(),
            };
            killed.fetch_add((0..20).take_while(|_| scene.drive(kill())).count(), SeqCst);
            scene.drive(Kill::Never);
            assert_eq!(scene.outcome(), expected, "with seed {seed}");
        }
    };
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(kill_until_enough);
        }
    });
    println!("{killed:?} kills at random times, in {plans:?} plans");
}
