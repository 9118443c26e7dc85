//! What a repair step is told.

use crate::plan::{
    record::{Judgement, Review, Verdict, bulleted},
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

/// What a repair step is told of a `review` of the whole change, and `why` a person sides with it.
pub(super) fn findings_brief(review: &Review, why: Option<&str>) -> String {
    let mut parts = vec![
        "The plan's steps are done, and a reviewer has read the whole change. Fix each of its findings. If one is wrong, leave the code as it is, and give your reason in your closing message.".to_owned(),
        bulleted(review.must_fix()),
    ];
    parts.extend(why.map(|why| {
        format!(
            "A person has read them, and will not accept the work as it is:\n{}",
            fenced("text", why)
        )
    }));
    parts.join("\n\n")
}
