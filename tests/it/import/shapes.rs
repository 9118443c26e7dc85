//! The shapes that plans come in, and the readings that must not be trusted.

use std::time::Duration;

use planloom::{Format, import_plan, import_plan_as};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::{read, sketch, tree};

/// A text, and its sketch. None is doubtful.
#[rustfmt::skip]
const CLEAR: &[(&str, &str)] = &[
    // Sections.
    ("# T\n## Now\n- x\n## Steps\n### 1. a\n### 2. b\n## Result\n- y", "headings: 1=a | 2=b<1"),
    ("## 🚀 Étape 1 : a\n1. x\n2. y\n## 🎨 Étape 2 : b", "headings: 1=a | 2=b<1"),
    ("## 阶段一：a（已完成）\n## 阶段二：b", "headings: !一=a | 二=b<一"),
    ("## **Phase 1: a** ✅\n## ~~Phase 2: b~~\n## Phase 3: c COMPLETE\n## ⬜ Phase 4: d", "headings: !1=a | !2=b<1 | !3=c<2 | 4=d<3"),
    ("## Stage 1: a\n**Status**: Complete\n## Stage 2: b\n- status: done\n\nStatus: 404", "headings: !1=a | 2=b<1"),
    ("## Phase 1: p\n### Task 1: a\n## Phase 2: q\n### Task 2: b\n## Phase 3: c", "headings: 1=a | 2=b<1 | 3=c<2"),
    ("## Phase 1: p ✅\n### 1. a\n### 2. b\n## Phase 2: q\n### 1. c", "headings: !1.1=a | !1.2=b<1.1 | 2.1=c<1.2"),
    ("## Phase 1: a\n### Changes\n#### 1. x\n#### 2. y\n### Success criteria\n- [x] z\n## Phase 2: b", "headings: !1=a | 2=b<1"),
    ("## Phase 1: a\n### Tasks\n1. x\n### Tests\n- [ ] z\n## Phase 2: b", "headings: 1=a | 2=b<1"),
    ("### Tarea 1: a\n- [x] **Paso 1: x**\n### Tarea 2: b\n- [ ] **Paso 1: y**", "headings: !1=a | 2=b<1"),
    ("## 1. Overview\n## 2. Work\n### Phase 1: a\n### Phase 2: b\n## 3. Risks", "headings: 1=a | 2=b<1"),
    ("## Option 1: x\n## Option 2: y\n## Fix 1: a\n## Fix 2: b\n## Future work\n### Fix 3: z", "headings: 1=a | 2=b<1"),
    ("| Phase | Status |\n|-|-|\n| 1 | ✅ |\n| 2 | ⏳ |\n## Phase 1: a\n## Phase 2: b", "headings: !1=a | 2=b<1"),
    ("## Progress\n- Phase 1 ✅\n## Phase 1: a\n## Phase 2: b\n> Completed on 2026-01-03\n## Phase 3: c\n**Done when:**", "headings: !1=a | !2=b<1 | 3=c<2"),
    ("## Phase 1: a\n## Phase 2: b\n### Deliverables\n- [ ] x\n## Launch checklist\n- [ ] y", "headings: 1=a | 2=b<1"),
    // Boxes.
    ("## Phase 1: p\n- [x] a\n## Phase 2: b\n## Phase 3: q\n- [ ] c", "checklist: !1=a | 2=b<1 | 3=c<2"),
    ("- [x] a\n- [/] b\n- [!] c\n- [] d\n- [o] e\n- [✓] f", "checklist: !1=a | 2=b<1 | 3=c<2 | 4=d<3 | 5=e<4 | !6=f<5"),
    ("# T\n- [ ] a\n## Risks & mitigations\n- [ ] x\n## Out of Scope\n- [ ] y\n## Input validation\n- [ ] b", "checklist: 1=a | 2=b<1"),
    ("- [ ] a\n\n**Acceptance criteria:**\n- [ ] x\n\n- [ ] b\n  - Done when:\n    - [ ] y", "checklist: 1=a | 2=b<1"),
    ("# Verification\n- [ ] a", "checklist: 1=a"),
    ("## 1. Build\n- [ ] 1.1 a\n## 2. Verification\n- [ ] 2.1 b", "openspec: 1.1=a | 2.1=b<1.1"),
    // Other Markdown.
    ("---\ntitle: 'a: b'\nstatus: Done\n---\n## Acceptance Criteria\n- [ ] x\n## Plan\n1. y", "task: !1=a: b"),
    ("# a\nDo it.\n## Definition of done\n- [ ] x", "task: 1=a"),
    ("# T\n## Goals\n- x\n## Steps\n1. a — done\n2. ~~b~~\n3. c\n## Verification\n- [ ] y", "lines: !1=a | !2=b<1 | 3=c<2"),
    ("T\n===\n- a\n- b", "lines: 1=a | 2=b<1"),
    ("| # | Task | Owner | Status |\n|-|-|-|-|\n| T1 | a \\| b | x | Done |\n| T2 | c | y | |", "table: !T1=a \\| b | T2=c<T1"),
    ("<task type=\"auto\">\n<name>Task 1: a &amp; b</name>\n<action>i<n && Vec<u8></action>\n</task>\n\
      <task type=\"checkpoint:human-verify\">\n<what-built>c</what-built>\n</task>\n- [ ] x", "gsd: 1=a & b | 2=c<1"),
    // Structured lists.
    ("---\nname: T\ntodos:\n  - id: a\n    content: A\n    status: completed\n  - id: b\n    content: B\n    dependencies: []\n\
      \x20 - id: c\n    content: C\n---\n- x", "cursor: !a=A | b=B | c=C<a,b"),
    ("# T\ntasks:\n  - title: a\n    completed: true\n  - title: b\n    parallel_group: 1\n  - title: c\n    parallel_group: 1", "yaml: !1=a | 2=b<1 | 3=c<1"),
    ("- id: a\n  depends_on: b\n- id: b", "yaml: a=a<b | b=b"),
    (r#"{"userStories": [{"id": "a", "priority": 2, "passes": false}, {"id": "b", "priority": 1, "passes": true}]}"#, "ralph: !b=b | a=a<b"),
    (r#"[{"description": "a", "steps": ["x"], "passes": false}]"#, "ralph: 1=a"),
    (r#"{"id": "a", "status": "open", "dependencies": [{"depends_on_id": "e", "type": "parent-child"}, {"depends_on_id": "c", "type": "related"}]}
        {"id": "b", "status": "closed"}
        {"id": "e", "status": "open", "dependencies": [{"depends_on_id": "b", "type": "blocks"}]}
        {"id": "e.1", "status": "in_progress"}
        {"id": "c", "status": "tombstone"}"#, "beads: !b=b | a=a<b | e.1=e.1<b | !c=c"),
    (r#"{"tasks": [{"id": 1, "status": "deferred"}]}"#, "taskmaster: !1=1"),
];

/// A text, and the start of its first doubt.
#[rustfmt::skip]
const DOUBTFUL: &[(&str, &str)] = &[
    ("# Notes\n## Errors\n- 402 means unpaid\n## Out of scope\n- x", "line 2: this section was left out"),
    ("# Notes\nOnly prose.", "line 1: no task was found"),
    ("# T\n## 1. Overview\n## 2. Storage\n## 3. Caching", "line 1: no task was found"),
    ("# Changelog\n## 1.2.0\n## 1.1.0", "line 1: no task was found"),
    ("Here is the plan:\n```\n- [ ] a\n```", "line 2: the list in this code block"),
    ("We would like the export to be faster than it is today, and we think that\nthe cache is to blame.", "line 2: this line carries on"),
    ("title,status\nWrite,done", "line 1: this looks like data"),
    ("- [ ] a\n- b\n- [ ] c", "line 2: this list item has no checkbox"),
    ("## Task 1: a\n## Also\n- [ ] b", "line 3: this checkbox is in no step's section"),
    ("## Phase 1: a\n## Phase 2: b\n## Launch\n- [ ] c", "line 1: this section looks like a task"),
    ("## Phase 1: a ✅\n- [ ] x\n## Phase 2: b", "line 2: this is open, but was left out"),
    ("## 🔧 Phase 1: a\n## ✅ Phase 2: Testing", "line 2: this section was taken as done"),
    ("## Phase 1: a\n### Storage ✅\n### Cache\n## Phase 2: b", "line 1: this section was taken as one open step"),
    ("# T\n**Status:** ✅ Complete\n## Phase 1: a\n## Phase 2: b", "line 2: the plan says that it is done"),
    ("| Task | Status |\n|-|-|\n| a | done |\n| b | purple |", "line 4: the status `purple` is unknown"),
    ("| Service | Status |\n|-|-|\n| a | failed |", "line 3: this table's rows"),
    ("- [ ] Replace the tick with ✅", "line 1: this box is open"),
    ("## Signup\n- [ ] a\n## Validation\n- [ ] b", "line 4: this checkbox was taken as a criterion"),
    ("## Task 1: a\n## Final task: deploy", "line 2: this section looks like a task"),
    ("# T\n## User flow\n## Step 1: a\n## Step 2: b", "line 3: this section was taken as a step"),
    ("# T\n## How login works\n### Step 1: a\n### Step 2: b", "line 3: this section was taken as a step"),
    ("| # | Task | Depends on | Status |\n|-|-|-|-|\n| 1 | a | 2 | todo |\n| 2 | b | | todo |", "line 3: this row depends"),
    ("## Validation Commands\n- make lint\n## Task 1: a", "line 2: this item does not have just one code span"),
    ("- [ ] a\n  timeout: 90", "line 2: `timeout: 90` is not a duration"),
    ("tasks:\n  - name: Install\n    apt: nginx", "line 2: this list was taken as the steps"),
    (r#"{"stories": [{"id": "a"}], "bugs": [{"id": "b", "status": "open"}]}"#, "line 1: `bugs` looks like more tasks"),
];

#[test]
fn each_shape_gives_its_steps_however_it_is_saved_or_pasted() {
    for (text, steps) in CLEAR {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for text in [text.to_string(), saved, format!("\n```markdown\n{text}\n```\n")] {
            let plan = read(&text);
            assert_eq!((sketch(&plan).as_str(), plan.warnings), (*steps, vec![]), "{text}");
        }
    }
}

#[test]
fn a_guess_is_a_doubt_until_the_format_is_given() {
    for (text, doubt) in DOUBTFUL {
        let plan = read(text);
        assert!(
            plan.doubts.first().is_some_and(|it| it.starts_with(doubt)),
            "{text}: {:?}",
            plan.doubts
        );
        assert!(plan.warnings.contains(&plan.doubts[0]));
        let insisted = import_plan_as(text, None, Some(plan.format)).unwrap();
        assert_eq!((insisted.strategy, insisted.doubts), (plan.strategy, vec![]), "{text}");
    }
}

#[test]
fn a_given_format_overrides_detection() {
    let text = "# T\n## Phase 1: p\n- [ ] a\n## Phase 2: q\n- [ ] b";
    let read_as = |format| import_plan_as(text, None, Some(format)).map(|plan| sketch(&plan));
    assert_eq!(read_as(Format::Headings).unwrap(), "headings: 1=p | 2=q<1");
    assert_eq!(read_as(Format::Task).unwrap(), "task: 1=T");
    assert!(read_as(Format::Table).unwrap_err().to_string().contains("has no tasks"));
}

#[test]
fn what_is_no_task_is_kept_as_checks_limits_and_context() {
    let plan = read(
        "# T\n## Overview\nUse gettext.\n## Validation Commands\n- `make`\n- Lint: `make lint`\n## Work\n\
         - [ ] p\n  timeout: 1h 30m\n  retries: 0\n  - [ ] a\n    check: `own`\n  - [ ] b\n    retries: `5`\n\
         - [ ] c\n  timeout: handle it\n## Acceptance criteria\n- [ ] It is fast",
    );
    let steps = plan.strategy.decisions.iter();
    let limits: Vec<_> = steps.map(|step| (step.timeout, step.retries)).collect();
    let long = Some(Duration::from_secs(5400));
    assert_eq!(limits, [(long, Some(0)), (long, Some(5)), (None, None)]);
    assert_eq!(plan.strategy.decisions[0].checks, ["own", "make", "make lint"]);
    assert_eq!(plan.strategy.decisions[2].body, "timeout: handle it");
    assert_eq!(
        plan.strategy.context,
        "# T\n## Overview\nUse gettext.\n## Acceptance criteria\n- [ ] It is fast"
    );

    let story =
        json!({"description": "Why", "userStories": [{"title": "a", "acceptanceCriteria": ["x"]}]});
    let plan = read(&story.to_string()).strategy;
    assert_eq!(
        [&plan.context, &plan.decisions[0].body],
        ["description: Why", "acceptanceCriteria:\n  - x"]
    );
}

#[test]
fn a_broken_file_is_refused_with_its_place() {
    let deep = format!("{{\"tasks\":\n{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    for (text, cause) in [
        ("tasks:\n  - title: a\n  - title: b: c", "line 3: not valid YAML"),
        ("tasks:\n  - k: &a [x, x]\n  - [*a, *a]", "line 3: an alias"),
        ("{\"id\": \"a\"}\n{\"id\":", "line 2: not valid JSON"),
        (&deep, "line 2: values nest at most"),
        (
            "{\"id\": \"a\", \"parent\": \"b\"}\n{\"id\": \"b\", \"parent\": \"a\"}",
            "task a: its parents form a cycle",
        ),
        ("<task type=\"auto\">\n<task type=\"auto\">\n</task>", "line 2: this `<task>`"),
    ] {
        let error = import_plan(text, None).unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

/// Each way to write a list of tasks that are done or not.
fn writings(tasks: &[(String, bool)]) -> Vec<String> {
    let each = |line: &dyn Fn(usize, &str, bool) -> String| -> String {
        tasks
            .iter()
            .zip(1..)
            .map(|((title, done), number)| line(number, title, *done) + "\n")
            .collect()
    };
    let status = |done| if done { "completed" } else { "pending" };
    vec![
        each(&|_, title, done| format!("- [{}] {title}", if done { 'x' } else { '/' })),
        each(&|n, title, done| format!("## Шаг {n}. {title}{}", if done { " ✅" } else { "" })),
        each(&|n, title, done| format!("## Stage {n}: {title}\n**Status:** {}", status(done))),
        "| Task | Status |\n|-|-|\n".to_owned()
            + &each(&|_, title, done| format!("| {title} | {} |", status(done))),
        "tasks:\n".to_owned()
            + &each(&|_, title, done| format!("- title: {title}\n  completed: {done}")),
        each(&|n, title, done| {
            json!({"id": n, "title": title, "status": status(done)}).to_string()
        }),
        each(&|_, title, done| {
            format!("<task type=\"auto\" status=\"{}\"><name>{title}</name></task>", status(done))
        }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_format_gives_back_the_tasks_that_were_written(
        tasks in prop::collection::vec(("Write [a-zé界]{1,8}( [a-z]{1,8}){0,3}", any::<bool>()), 2..12),
    ) {
        for text in writings(&tasks) {
            let plan = read(&text);
            let steps: Vec<_> = tree(&plan).decisions().iter().map(|step| (step.title.clone(), step.skipped)).collect();
            prop_assert_eq!((&steps, &plan.doubts), (&tasks, &vec![]), "{}", text);
        }
    }
}
