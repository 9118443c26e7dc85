//! This version against what each release recorded under `tests/compat/`. See `docs/compatibility.md`.

mod host;
mod matching;
mod pending_cancel;
mod record;
mod reviewed;
mod scene;
mod stored;
mod surface;
mod tour;
mod variants;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use self::{matching::assert_kept, scene::Scene};
use crate::needs::{Database, has};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compat");

/// The folders that are named after a version.
fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(FOLDER).unwrap().map(Result::unwrap);
    let named = entries.filter(|it| it.file_name().as_encoded_bytes()[0].is_ascii_digit());
    let folders = Vec::from_iter(named.map(|it| it.path()));
    assert!(!folders.is_empty(), "no release is recorded in {FOLDER}");
    folders
}

/// A file with a JSON value on each line.
fn lines_of(release: &Path, name: &str) -> Vec<Value> {
    let text = fs::read_to_string(release.join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn assert_plans_are_whole_and_carry_on(release: &Path, scene: &Scene, store: &str) {
    let recorded = lines_of(release, "plans.jsonl");
    let now = stored::plans(scene, store).await;
    assert_eq!(now.len(), recorded.len(), "the plans of {release:?}");
    for (mut recorded, now) in recorded.into_iter().zip(&now) {
        apply_safer_defaults_to_plan(&mut recorded);
        assert_kept(&recorded, now, format_args!("plan {} of {release:?}", recorded["row"]["id"]));
    }
}

#[tokio::test]
async fn each_releases_sqlite_store_reads_whole_and_carries_on() {
    for release in releases() {
        let scene = Scene::restored(&release);
        assert_plans_are_whole_and_carry_on(&release, &scene, &scene.store()).await;
    }
}

#[tokio::test]
async fn each_releases_postgres_dump_reads_whole_and_carries_on() {
    if !has("postgres", "a release's dump") {
        return;
    }
    for release in releases() {
        let scene = Scene::restored(&release);
        let database = Database::create();
        let dump = release.join("postgres.sql");
        scene.ask(&format!("psql -v ON_ERROR_STOP=1 -f {dump:?} '{}'", database.url));
        assert_plans_are_whole_and_carry_on(&release, &scene, &database.url).await;
    }
}

#[test]
fn each_releases_notebook_reads_whole() {
    if !has("tmux", "a release's notebook") {
        return;
    }
    for release in releases() {
        let now = stored::notebook(&Scene::restored(&release));
        assert_kept(&lines_of(&release, "notebook.jsonl").into(), &now.into(), release.display());
    }
}

/// The recorded results that a safer default has changed. `CHANGELOG.md` explains each.
fn apply_safer_defaults(stop: &mut Value) {
    // An agent that changes nothing, and does not say why, is blocked.
    if stop["run"].as_str().unwrap().starts_with("echo '- [ ] Idle'") {
        stop["exit"] = 4.into();
        stop["prints"]["state"] = "waiting".into();
        stop["prints"]["error"]["kind"] = "blocked".into();
        stop["prints"]["head"] = "(any)".into();
        stop["prints"]["steps"][0]["output"] = "(any)".into();
    }
    // A trusted command that fails at the base too is no longer blamed on the change.
    let pointers: &[&str] = match stop["run"].as_str().unwrap() {
        "planloom --json gate --test false --trust-exit-code" => &["/verdict", "/error/kind"],
        "planloom --json run ../clash.md --test false --trust-exit-code" => {
            &["/gate/verdict", "/error/kind"]
        }
        _ => return,
    };
    stop["exit"] = 3.into();
    for pointer in pointers {
        *stop["prints"].pointer_mut(pointer).unwrap() = "could_not_measure".into();
    }
}

/// The same, for how a stored plan ends once it is resumed.
fn apply_safer_defaults_to_plan(plan: &mut Value) {
    // The inbox has taken the place of this flag. How the plan carries on shows that the request is kept.
    plan["row"].as_object_mut().unwrap().remove("cancel_requested");
    // It has `--test false --trust-exit-code`.
    if plan["row"]["id"] == "01a2b13e-1b98-7743-b936-8fd621a39696" {
        plan["carried_on"]["verdict"] = "could_not_measure".into();
        plan["carried_on"]["error"] = "could_not_measure".into();
    }
    // Its agent changes nothing, and does not say why.
    if plan["row"]["title"] == "Bake" {
        let steps = json!([["mix", "blocked", 2, null]]);
        plan["carried_on"] = json!({ "state": "waiting", "error": "blocked", "steps": steps });
    }
}

#[test]
fn each_releases_tour_ends_and_prints_as_it_did() {
    if !tour::is_possible() {
        return;
    }
    for release in releases() {
        let scene = Scene::new();
        for mut recorded in lines_of(&release, "tour.jsonl") {
            apply_safer_defaults(&mut recorded);
            let (now, printed) = tour::stop(&scene, recorded["run"].as_str().unwrap());
            assert_kept(&recorded, &now, format_args!("{release:?}, {}: {printed}", now["run"]));
        }
    }
}

#[test]
fn no_command_flag_or_tool_argument_is_gone() {
    let now = surface::list(&Scene::new());
    for release in releases() {
        let recorded = fs::read_to_string(release.join("surface.txt")).unwrap();
        let gone = Vec::from_iter(recorded.lines().filter(|line| !now.contains(*line)));
        assert!(!recorded.is_empty() && gone.is_empty(), "{release:?} had {gone:#?}");
    }
}

#[test]
fn the_next_recording_tours_every_command_and_tool() {
    let lines = tour::lines();
    let missing = surface::missing_from(&Scene::new(), &lines);
    assert!(missing.is_empty(), "add {missing:?} to tour.txt");
}

#[tokio::test]
async fn every_state_and_kind_of_event_is_recorded_or_is_in_the_next_recording() {
    let mut missing = variants::all();
    for release in releases() {
        let scene = Scene::restored(&release);
        missing = &missing - &variants::in_store(stored::open(&scene.store()).await).await;
    }
    for (id, log) in host::logs().await {
        missing = &missing - &variants::in_log(id, &log);
    }
    assert!(missing.is_empty(), "make a plan with {missing:?} in compat/host.rs");
}
