//! `wait-for:` lines.

use planloom::{
    Correction, Engine, ExecuteStubActor, MemoryStore, PlanSpec, StrategyDecision, import_plan,
};

use super::read;

/// Each step that waits for a signal, as `key:name`.
fn waits(text: &str) -> String {
    let plan = read(text);
    assert_eq!(plan.warnings, [""; 0], "{text:?}");
    let steps = plan.strategy.decisions.iter();
    let waits = steps.filter_map(|step| Some(format!("{}:{}", step.key, step.awaits.as_ref()?)));
    Vec::from_iter(waits).join(" ")
}

#[test]
fn it_is_read_wherever_after_is() {
    for (text, expected) in [
        ("a\nb\n  wait-for: go", "2:go"),
        ("- [ ] a\n  - wait-for: `go on`\n- [ ] b", "1:go on"),
        ("- [ ] T001 a\n- [ ] T002 [P] b\n  wait-for: ci/green", "T002:ci/green"),
        ("- [ ] 1. a\n  wait-for: go\n- [ ] 2. b", "1:go"),
        ("- [ ] 1.1 a\n- [ ] 1.2 b\n  wait-for: go", "1.2:go"),
        ("# Step 1: a\n# Step 2: b\nwait-for: go", "2:go"),
    ] {
        assert_eq!(waits(text), expected, "{text:?}");
        assert!(read(text).strategy.decisions.iter().all(|step| step.body.is_empty()), "{text:?}");
    }
}

#[test]
fn one_signal_releases_all_of_a_parents_steps() {
    let parent = "- [ ] z\n- [ ] p\n  wait-for: go\n";
    for (subtasks, expected) in [
        ("  - [ ] a\n  - [ ] b\n- [ ] c", "2:go"),
        ("  - [ ] a\n  - [ ] b\n    after: none\n  - [ ] c", "2:go 3:go"),
        ("  - [x] a\n  - [ ] b\n  - [ ] c", "2:go 3:go"),
        ("  - [ ] a\n    after: 3\n  - [ ] b\n    after: 1", "3:go"),
        ("  - [ ] a\n  - [ ] b\n    after: 4\n- [ ] c\n  after: 2", "2:go"),
        ("  - [ ] a\n    wait-for: go\n  - [ ] b\n    wait-for: more", "2:go 3:more"),
    ] {
        assert_eq!(waits(&format!("{parent}{subtasks}")), expected, "{subtasks:?}");
    }
}

#[test]
fn a_line_that_names_no_single_signal_is_refused() {
    let long = format!("a\n  wait-for: {}", "n".repeat(1025));
    for (text, expected) in [
        ("a\n  wait-for:", "line 2: `wait-for:` names no signal"),
        ("a\n  wait-for: ` `", "line 2: `wait-for:` names no signal"),
        ("a\n  wait-for: x, y", "line 2: `wait-for:` is followed by more than one name"),
        ("a\n  wait-for: `x` `y`", "line 2: `wait-for:` is followed by more than one name"),
        (&long, "line 2: `wait-for:` has a name of more than 1024 bytes"),
        (
            "a\n  wait-for: x\n  wait-for: y",
            "line 3: this task already has a `wait-for:`, on line 2",
        ),
        (
            "- [ ] p\n  wait-for: x\n  - [ ] a\n    wait-for: y",
            "line 4: step 1 already waits for its parent's signal \"x\"",
        ),
    ] {
        assert_eq!(import_plan(text, None).unwrap_err().to_string(), expected);
    }
}

#[tokio::test]
async fn a_revision_of_typed_steps_adds_a_wait_and_keeps_those_that_it_does_not_name() {
    let engine = Engine::builder(MemoryStore::default()).actor("stub", ExecuteStubActor).build();
    let steps = [
        StrategyDecision::new("pay", "Pay").awaits("card"),
        StrategyDecision::new("ship", "Ship").after(["pay"]),
    ];
    let id = engine.create(PlanSpec::from_steps("stub", steps)).await.unwrap().id();
    engine.run(id).await.unwrap();
    let revision = Correction::revise("- Pay\n- Ship\n  wait-for: van");
    let plan = engine.correct(id, revision).await.unwrap();
    let waits = Vec::from_iter(plan.steps().map(|(step, _)| step.awaits.as_deref()));
    assert_eq!(waits, [Some("card"), Some("van")]);
}

#[test]
fn capitals_get_a_warning() {
    let plan = read("- [ ] a\n  Wait-for: go");
    assert_eq!(plan.strategy.decisions[0].awaits, None);
    assert!(plan.warnings[0].starts_with("line 2: `wait-for:` must be in lower case"));
}
