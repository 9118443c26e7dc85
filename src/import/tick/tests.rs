use super::*;
use crate::import::import;

/// `file`, with the steps of `plan` ticked that have these keys.
fn ticked_in(file: &[u8], plan: &str, keys: &[&str]) -> Vec<u8> {
    let tree = DecisionTree::new(import(plan, None).unwrap().strategy).unwrap();
    let finished = keys.iter().map(|key| StepKey::from(*key)).collect();
    Ticks { spec: Arc::new(PlanSpec::from_text("", plan)), tree: Arc::new(tree), finished }
        .apply(file)
        .unwrap()
}

/// Each plan has `«old→new»` where ticking these keys changes it.
#[rustfmt::skip]
const PLANS: &[(&str, &[&str])] = &[
    ("# 计划 [ ]\n\n- [«~→x»] one [ ] \n- [ ] two\n```\n- [ ] code\n```\n1. [« →x»]* three", &["1", "3"]),
    ("- [«/→x»] a\n- [«🔄→x»] b\n- [«→x»] c\n- [«WIP→x»] d", &["1", "2", "3", "4"]),
    ("## Task 1: A\n- [X] a\n- [« →x»] b\n## Task 2: B\n- [ ] c\n", &["1"]),
    ("## «⬜→✅» Étape 1: A\n## Étape 2: B («TODO→DONE»)\n## Étape 3: C\n## ⬜ Étape 4: D", &["1", "2", "3"]),
    ("## Stage 1: A\n**Status**: «Not Started→Complete»\n## Stage 2: B\n- **Status:** «in_progress→complete» (half)", &["1", "2"]),
    ("- [« →x»] Phase 1\n- [ ] Phase 2\n## Phase 1: A\n## Phase 2: B", &["1"]),
    ("| Task | Status |\n|-|-|\n| a | «not started→complete» |\n| b | «⏳ Pending→✅ Complete» |\n| c | todo |", &["1", "2"]),
    ("# T\n1. a - «⏳ PENDING→✅ DONE»\n2. b", &["1", "2"]),
    ("---\ntitle: A\nstatus: «To Do→Done»\n---\n## Acceptance Criteria\n- [ ] b", &["1"]),
    ("## Task 1: A\n- [« →x»] a\n### Out of scope\n- [ ] never", &["1"]),
    ("<task type=\"auto\" status=\"«pending→done»\"><name>a</name></task>", &["1"]),
    ("```markdown\n- [« →x»] a\n- [ ] b\n```", &["1"]),
    ("---\nname: é\ntodos:\n  - id: a # é\n    content: é\n    status: '«pending→completed»'\n---\n# T", &["a"]),
    ("tasks:\n  - title: é\n    completed: «false→true» # so far\n  - «→completed: true\n    »title: b\n  - {title: c, completed: «no→true»}", &["1", "2", "3"]),
    (r#"{"userStories": [{"id": "b", "priority": 2, "passes": «false→true»}, {"id": "a", "priority": 1, "passes": false}]}"#, &["b"]),
    ("{\"id\":\"a\",\"title\":\"é\",\"status\":\"«open→closed»\"}\n{\"id\":\"b\",\"status\":\"open\"}", &["a"]),
    (r#"{"other": {"tasks": [{"id": 1, "status": "review"}]}, "master": {"tasks": [
        {"id": 1, "details": "\"status\": \"x\"", "status" : "«in-progress→done»"}, {"status": "pending", "id": 2}]}}"#, &["1"]),
    ("{\"tasks\": [{«→\n  \"status\": \"done\",»\n  \"id\": 1}, {\"id\": 2, \"status\": «null→\"done\"»}, {\"id\": 3}]}", &["1", "2"]),
];

/// The plan before it is ticked, and after.
fn versions(marked: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let parts = marked.split(['«', '»']);
        parts.map(|part| part.split('→').nth(side).unwrap_or(part)).collect()
    })
}

#[test]
fn only_the_marks_change_however_the_file_is_saved() {
    fn wide(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| wide(text, u16::to_le_bytes),
        |text| wide(&text.replace('\n', "\r\n"), u16::to_be_bytes),
    ];
    for (marked, keys) in PLANS {
        let [before, after] = versions(marked);
        for saved in ways {
            let ticked = ticked_in(&saved(&before), &before, keys);
            assert_eq!(decode(&ticked).unwrap(), decode(&saved(&after)).unwrap());
            assert_eq!(ticked, saved(&after));
        }
    }
}

#[test]
fn a_step_is_found_by_its_wording_in_a_file_that_has_changed() {
    let plan = "## API\n- [ ] test\n## UI\n- [ ] test\n- [ ] ship\n- [ ] tell";
    let [file, expected] = versions(
        "## CLI\n- [ ] test\n## API\n- [ ] test\n## UI\n- [« →x»] test\n- [ ] new\n\
         - [« →x»] ship\n- [ ] tell\n  everyone",
    );
    assert_eq!(ticked_in(file.as_bytes(), plan, &["2", "3", "4"]), expected.as_bytes());
}

/// Splices pieces of the sample plans into each other. `PLANLOOM_FUZZ` sets how often.
#[test]
fn a_mangled_plan_is_refused_or_else_read_and_ticked_in_place() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/plans"));
    let mut plans: Vec<_> =
        folder.unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
    plans.sort();
    plans.extend(PLANS.iter().map(|(marked, _)| versions(marked)[0].clone().into_bytes()));
    let rounds = std::env::var("PLANLOOM_FUZZ").map_or(4000, |count| count.parse().unwrap());
    for seed in 0..rounds {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut plan = dice.choice(&plans).unwrap().clone();
        for _ in 0..dice.u8(1..6) {
            let donor = dice.choice(&plans).unwrap();
            let at = dice.usize(..=plan.len());
            let piece = donor[dice.usize(..donor.len())..].iter().take(dice.usize(..30));
            let piece = piece.copied().chain(dice.choice(*b"\r\n\t ["));
            plan.splice(at..plan.len().min(at + dice.usize(..30)), piece);
        }
        let Ok(text) = decode(&plan) else { continue };
        let Ok(before) = import(&text, None) else { continue };
        let keys: Vec<_> = before.strategy.decisions.iter().map(|step| step.key.as_str()).collect();
        let ticked = decode(&ticked_in(&plan, &text, &keys)).unwrap();
        let case = format!("seed {seed}:\n{text}\nbecame\n{ticked}");
        let after = import(&ticked, None).unwrap_or_else(|error| panic!("{error}, {case}"));
        // A doubtful reading is never run without a format, so it is never ticked without one.
        if before.doubts.is_empty() {
            assert_eq!(after.strategy.decisions.len(), keys.len(), "{case}");
            let mut steps = before.ticks.iter().zip(&after.strategy.decisions);
            assert!(steps.all(|(tick, step)| tick.edits.is_empty() || step.skipped), "{case}");
        }
    }
}
