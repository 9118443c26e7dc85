//! Plan files, read through the public API. The fixtures' expected results are model-labelled.

use std::{collections::HashSet, fs};

mod shapes;
mod wait_for;

use planloom::{
    DecisionTree, ErrorKind, Imported, MAX_PLAN_BYTES, MAX_STEPS, decode_plan, import_plan,
};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{}/tests/fixtures/plans/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn expected() -> serde_json::Map<String, Value> {
    serde_json::from_str(&fixture("expected.json")).unwrap()
}

fn read(text: &str) -> Imported {
    import_plan(text, None).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

fn tree(plan: &Imported) -> DecisionTree {
    DecisionTree::new(plan.strategy.clone()).unwrap()
}

/// The dependencies of `key` that no other of them implies.
fn reduced<'a>(tree: &'a DecisionTree, key: &str) -> Vec<&'a str> {
    let direct: Vec<_> = tree.dependencies(key).iter().map(|step| step.key.as_str()).collect();
    let implied =
        |key: &str| tree.dependents(key).iter().any(|step| direct.contains(&step.key.as_str()));
    direct.iter().copied().filter(|key| !implied(key)).collect()
}

/// The format, then each step as `key=title<dependencies`, with `!` before one that is done.
fn sketch(plan: &Imported) -> String {
    let tree = tree(plan);
    let steps = tree.decisions().iter().map(|step| {
        let done = if step.skipped { "!" } else { "" };
        let after = reduced(&tree, step.key.as_str());
        format!("{done}{}={}<{}", step.key, step.title, after.join(","))
            .trim_end_matches('<')
            .to_owned()
    });
    format!("{}: {}", plan.format, steps.collect::<Vec<_>>().join(" | "))
}

#[test]
fn each_fixture_gives_its_expected_steps() {
    assert_eq!(expected().len(), 8);
    for (name, expected) in expected() {
        let plan = read(&fixture(&name));
        let tree = tree(&plan);
        let steps = tree.decisions().iter().map(|step| {
            let depends_on = reduced(&tree, step.key.as_str());
            json!({"key": step.key, "title": step.title, "done": step.skipped, "depends_on": depends_on})
        });
        let invariants: Vec<_> = plan.strategy.invariants.iter().map(|rule| &rule.text).collect();
        let steps: Vec<_> = steps.collect();
        assert_eq!(
            json!({"format": plan.format, "invariants": invariants, "steps": steps}),
            expected,
            "{name}"
        );
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for name in expected().keys() {
        let text = fixture(name).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let marked = format!("\u{feff}{text}");
        let exact = [
            marked.clone().into_bytes(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in exact {
            assert_eq!(read(&decode_plan(&bytes).unwrap()), read(&text), "{name}");
        }
        let tabbed =
            text.replace("\n\t", "\n  ").replace("\n    ", "\n\t\t").replace("\n  ", "\n\t");
        for respaced in
            [marked, tabbed, text.replace("\n- [", "\n-\u{a0}["), text.replace('\n', " \t\n")]
        {
            assert_eq!(sketch(&read(&respaced)), sketch(&read(&text)), "{name}");
        }
    }
}

/// A text, its sketch, and the start of each warning.
#[rustfmt::skip]
const CASES: &[(&str, &str, &[&str])] = &[
    ("", "lines: 1=Complete the plan objectives", &["line 1: no task"]),
    (" \n- \n1. \n", "lines: 1=Complete the plan objectives", &["line 1: no task"]),
    ("• a\n\n10. b\n2) - c", "lines: 1=a | 2=b<1 | 3=- c<2", &[]),
    ("- a\n  - b\n  - c", "lines: 1=b | 2=c<1", &[]),
    ("a\n```\nb\n```\n- [P] c", "lines: 1=a | 2=[P] c<1", &["line 5: plain text and a list"]),
    ("# T\nprose\n- a\n  - b\n- c", "lines: 1=a | 2=c<1", &[]),
    ("# Task list\n- a\n1. b\n## Task N: x", "lines: 1=b", &["line 2: this list item was left out"]),
    ("# T\n- a\n## global constraints:\n1. [ ] T001 r", "lines: 1=a", &[]),
    ("---\nname: x\n- [ ] a\n---\nb", "lines: 1=b", &[]),
    ("---\n- [ ] a\n---", "checklist: 1=a", &[]),
    ("<!-- x\n- [ ] a\n~~~\n- [X]* b", "checklist: 1=a | !2=b<1", &["line 1: this comment", "line 3: this fence"]),
    ("```a``` b\n- [ ] a <!-- x --> <!-- y -->\n- [x](link)\n- [ ]\n```", "checklist: 1=a", &["line 3: this list item", "line 5:"]),
    ("- [ ] a\nshell: `x`", "checklist: 1=a", &["line 2: this line is under no task"]),
    ("- [ ] a\n  shell: run `x`\n  check: `a` or `b`", "checklist: 1=a", &["line 2: `shell:`", "line 3: `check:`"]),
    ("- [ ] a\n  After: 9\n  CHECK: `x`\n  Check: it works\n  After: tea", "checklist: 1=a", &["line 2: `after:` must", "line 3: `check:` must"]),
    ("- [ ] a\n  shell: `x`\n  - [ ] b", "checklist: 1=b", &["line 2: `shell:` is ignored"]),
    ("- [ ] 3 a\n- [ ] T01 b\n- [ ] T001AB c", "checklist: 1=3 a | 2=T01 b<1 | 3=T001AB c<2", &[]),
    ("- [ ] **1. a**\n- [ ] b", "kiro: 1=a", &["line 2: this checkbox has no id"]),
    ("- [ ] 1. a\n- [ ] 1. b\n- [ ] 1.1 c\n- [ ] 1. d\n  after: 1", "kiro: 1=a | 1.1=c<1 | 1-3=d<1", &["line 2:", "line 4:"]),
    ("- [ ] 1. a\n  - [ ]* 1.1 b\n- [ ] 2. c\n  after: 1", "kiro: 1=a | 1.1=b<1 | 2=c<1", &[]),
    ("- [ ] [1.1] a\n- [ ] 1.2: b\n- [ ] 1.3. c", "openspec: 1.1=a | 1.2=b<1.1 | 1.3=c<1.2", &[]),
    ("# step 1) a\n- [x] z\n# STEP 2\n# Step 3 --force", "headings: !1=a | 2=STEP 2<1 | 3=--force<2", &[]),
    ("- [ ] z\n# Iteration 4b — a\n# Step 1\n- [x] y", "headings: !4b=a", &["line 1: this checkbox is in no"]),
    ("- [ ] T001 [P] a\n- [ ] T002 [P] b\n# h\n- [ ] T003 [P] c", "speckit: T001=a | T002=b | T003=c<T001,T002", &[]),
    ("- [ ] T001 [P] a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n- [ ] T004 [P] d\n  (depends on T001-T002, and\n  T009 + T004 but T003)",
        "speckit: T001=a | T002=b | T003=c | T004=d<T001,T002", &["line 5: the dependency on T009", "line 5: the dependency on T004"]),
    ("- [ ] T001 [P] a\n- [ ] T002 b\n  (depends on T001)\n  - [ ] T003 [P] c\n    (depends on T002)\n  - [ ] T004 [P] d",
        "speckit: T001=a | T003=c<T001 | T004=d<T001", &["line 5: the dependency on T002"]),
    (r#"{"z": {"tasks": [{"id": 1, "title": "z"}]}, "a": {"tasks": [{"id": 2}]}, "master": {"tasks": []}}"#, "taskmaster: 1=z", &[]),
    (r#"{"tasks": [{"id": 1, "status": "done", "dependencies": [2, 9, 1]}, {"id": 2}]}"#, "taskmaster: !1=1<2 | 2=2", &["task 1: its dependency 9", "task 1: its dependency on itself"]),
    (r#"{"tasks": [{"id": 1, "dependencies": [2], "subtasks": [{"id": 5, "status": "done"}, {"id": 6}]}, {"id": 2, "dependencies": [1.5]}]}"#,
        "taskmaster: !1.5=1.5 | 1.6=1.6<2 | 2=2<1.5", &["task 1.5: it is done"]),
    (r#"{"tasks": [{"id": 1, "status": "done", "subtasks": [{"id": 2, "dependencies": [1]}]}]}"#, "taskmaster: !1.2=1.2", &["task 1.2: it is open", "task 1.2: its dependency on its own parent"]),
];

#[test]
fn each_rule_has_its_steps_and_warnings() {
    for (text, steps, warnings) in CASES {
        let plan = read(text);
        assert_eq!(sketch(&plan), *steps, "{text:?}");
        let alike = plan.warnings.iter().zip(*warnings).all(|(got, start)| got.starts_with(start));
        assert!(alike && plan.warnings.len() == warnings.len(), "{text:?}: {:?}", plan.warnings);
    }
}

#[test]
fn notation_leaves_the_body_and_a_parents_text_is_kept_once() {
    let plan = read(
        "# Title\n## Invariants\n- [ ] Keep\n  it\n  - check: `c`\n  protect: `*.lock`\n## Work\n\
         - [ ] z\n- [ ] Outer\n  why\n  after: none\n  check: `outer`\n  - [ ] a\n    how\n\n      deeper\n\
         \x20   agent: `x`\n    model: `y`\n    shell: `` a`b ``\n    shell:\n    ```sh\n    if\n      fi\n    ```\n\
         \x20 - [ ] b\n    check: `own`",
    );
    let ([_, a, b], [outer, _], [rule]) =
        (&plan.strategy.decisions[..], &plan.strategy.groups[..], &plan.strategy.invariants[..])
    else {
        panic!("{plan:?}")
    };
    assert_eq!(
        (plan.title.as_str(), sketch(&plan).as_str()),
        ("Title", "checklist: 1=z | 2=a | 3=b<1,2")
    );
    assert_eq!(
        json!([rule.text, rule.checks, rule.protect]),
        json!(["Keep it", ["c"], ["*.lock"]])
    );
    assert_eq!(
        json!([a.body, a.shell, a.agent, a.model]),
        json!(["how\n\n  deeper", ["a`b", "if\n  fi"], "x", "y"])
    );
    assert_eq!(json!([b.checks, b.after]), json!([["own", "outer"], []]));
    assert_eq!(
        json!([a.parent, b.parent, b.within, outer.text]),
        json!(["1", "2", outer.key, "Outer\n\nwhy"])
    );
    assert_eq!(read("a\nb").title, "a");
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let deep: String = (0..101).map(|depth| format!("{}- [ ] a\n", " ".repeat(depth))).collect();
    let ferry = fixture("taskmaster-tags-ferry.json");
    let import = |text: &str, tag| import_plan(text, tag).unwrap_err();
    let refusals = [
        (
            import("a\nb\n  after: 3\nc", None),
            "line 3: the steps wait for each other in a cycle: 2 after 3 after 2",
        ),
        (import("a\n  after: 7", None), "line 2: `after:` names \"7\""),
        (import("- [ ] a\n  - [ ] b\n- [ ] c\n  after: (group 1)", None), "line 4: `after:` names"),
        (import(&deep, None), "line 101: tasks nest at most 100"),
        (import(&"a\n".repeat(MAX_STEPS + 1), None), "line 250001: a plan has at most"),
        (import(&"\n".repeat(4_000_001), None), "at most 4000000 lines"),
        (import(&"a".repeat(MAX_PLAN_BYTES + 1), None), "32 MiB"),
        (import("{\n\"tasks\": [,", None), "line 2: not valid JSON"),
        (import("{}", None), "no tasks"),
        (import(r#"{"tasks": [{"id": 1}, {}]}"#, None), "after task 1 has no usable id"),
        (
            import(r#"{"tasks": [{"id": 1, "subtasks": 2}]}"#, None),
            "task 1: `subtasks` is not a list",
        ),
        (
            import(
                r#"{"tasks": [{"id": 1, "dependencies": [2]}, {"id": 2, "dependencies": [1]}]}"#,
                None,
            ),
            "1 after 2 after 1",
        ),
        (import(&ferry, Some("x")), "is unknown; the tags are night-sailings, master, empty"),
        (import(&ferry, Some("empty")), "has no tasks"),
        (import(&ferry, Some("night-sailings")), "task 1: its dependency 99"),
        (import("a", Some("x")), "has no tags"),
        (
            decode_plan(b"a\rb\r\n\xe9").unwrap_err(),
            "line 3: the plan is not valid text; save it as UTF-8",
        ),
        (decode_plan(b"a\n\0").unwrap_err(), "line 2: the plan is binary"),
        (decode_plan(&vec![b'a'; MAX_PLAN_BYTES + 1]).unwrap_err(), "32 MiB"),
    ];
    for (error, cause) in refusals {
        assert_eq!(error.kind(), ErrorKind::Validation);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn wide_dependencies_take_few_edges() {
    let task = |n: usize| match n {
        ..2000 => format!("- [ ] T{n:04} [P] a\n"),
        _ => format!("- [ ] T{n:04} [P] b (depends on T0001-T{:04})\n", n - 1),
    };
    let text = [(0..2000).map(task).collect::<String>(), (2000..4000).map(task).collect()]
        .join("# Next\n");
    let plan = read(&text);
    let of_steps = plan.strategy.decisions.iter().map(|step| step.after.len() + step.follows.len());
    let of_groups = plan.strategy.groups.iter().map(|group| group.members.len());
    assert!(of_steps.chain(of_groups).sum::<usize>() < 50_000);
    assert_eq!(tree(&plan).dependencies("T3999").len(), 3999);
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n  ", "\n- [ ] ", "\n  - [x] ", "\n\t- [ ]* ", "\n- [ ] T001 ", "\n  - [ ] T002 [P] ", "\n- [ ] T003 ", "\n- [ ] 1. ",
    "\n- [ ] 1.1 ", "\n# Task 1", "\n## Step 2", "\n## Invariants\n", "\n```\n", "<!--", "-->", "---\n", "\r", "**", "é", "\u{a0}", "a: b",
    "\n  after: 1\n", "\n  shell:", "\n  check: `", "`", "(depends on T001-T003", "(depends on T002", "[",
    "\n## Étape 1: ", "\n## Étape 2 ", "\n### 1. ", "\n### 2.1 ", "\n## Verification\n", "\n## Validation Commands\n- `", " ✅", "⬜ ", "~~", " - DONE",
    "\n**Status**: ", "\n| Task | Status |\n|-|-|\n| ", " | done |", "\n- [/] ", "\n  timeout: 1", "\n  retries: ", "\n<task type=\"auto\">", "<name>", "</name>",
    "</task>", "\n===\n", "第1", "：",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_sound_tree_or_names_a_line(pieces in prop::collection::vec(select(PIECES), 0..25), tail in "\\PC{0,4}") {
        match import_plan(&(pieces.concat() + &tail), None) {
            Ok(plan) => {
                let keys: HashSet<_> = tree(&plan).plan_order().map(|step| step.key.clone()).collect();
                prop_assert_eq!(keys.len(), plan.strategy.decisions.len());
            }
            Err(error) => prop_assert!(error.to_string().starts_with("line "), "{}", error),
        }
    }
}
