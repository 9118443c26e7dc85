//! What a repair step is told.

use crate::plan::{
    record::{Judgement, Verdict},
    text::{fenced, head},
};

const TEST_NAMES_BYTES: usize = 32 * 1024;

/// What a repair step is told: the checks that failed, and the end of the tests' output.
pub(super) fn repair_brief(verdict: &Verdict, test_command: Option<&str>) -> String {
    let mut parts = vec![
        "The plan's steps are done, but the gate measured a failure. Mend its cause. Do not delete, skip or weaken a test, or change a test setting, to get past it.".to_owned(),
    ];
    parts.extend(
        test_command.map(|command| format!("The test command:\n{}", fenced("sh", command))),
    );
    for check in verdict.checks.iter().filter(|check| check.judgement == Judgement::Failed) {
        parts.push(format!(
            "The check `{}` failed:\n{}\nRemedy: {}",
            check.name,
            fenced("text", &check.detail),
            check.remedy
        ));
    }
    if !verdict.output.is_empty() {
        parts.push(format!("The end of the output:\n{}", fenced("text", &verdict.output)));
    }
    parts.join("\n\n")
}

/// What a repair step is told when a person has turned down the changes to these `tests`.
pub(super) fn rejected_tests_brief(
    tests: &[String],
    why: &str,
    test_command: Option<&str>,
) -> String {
    let mut parts = vec![
        "The plan's steps changed or removed tests, and a person has rejected that. Unless their reason says otherwise, put those tests back as they were, and mend the code so that they pass.".to_owned(),
        format!("Their reason:\n{}", fenced("text", why)),
        format!("The tests:\n{}", fenced("text", &head(&tests.join("\n"), TEST_NAMES_BYTES))),
    ];
    parts.extend(
        test_command.map(|command| format!("The test command:\n{}", fenced("sh", command))),
    );
    parts.join("\n\n")
}
