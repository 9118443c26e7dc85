//! What a gate says of finished work.

use serde::{Deserialize, Serialize};

use super::TestCheck;
use crate::plan::{
    error::{Error, ErrorKind},
    id::Digest,
};

/// The three things that a check, or a whole gate, can say. A later one outweighs an earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    /// It was measured, and is good.
    Passed,
    /// Nothing was measured. This never passes, and never blames the work.
    CouldNotMeasure,
    /// It was measured, and is bad.
    Failed,
}

/// One question that a gate asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// Its name, such as `tests`.
    pub name: String,
    /// The answer.
    pub judgement: Judgement,
    /// What was seen. The first line stands alone as a summary.
    pub detail: String,
    /// What to do about it. A check that passed has none.
    pub remedy: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) advice: Option<Advice>,
}

/// A remedy that a front end can turn into the next command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Advice {
    RunAgain,
    SetUp,
    AllowKnownFailures,
    AllowWrite,
    NameReports,
}

impl Check {
    /// A check that measured, and passed.
    pub fn passed(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            judgement: Judgement::Passed,
            detail: detail.into(),
            remedy: String::new(),
            advice: None,
        }
    }

    /// A check that measured a failure.
    pub fn failed(
        name: impl Into<String>,
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { judgement: Judgement::Failed, remedy: remedy.into(), ..Self::passed(name, detail) }
    }

    #[cfg(feature = "git")]
    pub(crate) fn advising(self, advice: Advice) -> Self {
        Self { advice: Some(advice), ..self }
    }

    fn is_of_changed_tests(&self) -> bool {
        self.name == TestCheck::OriginalTests.name()
    }

    fn summary(&self) -> &str {
        self.detail.lines().next().unwrap_or_default()
    }

    /// A check that could not measure.
    pub fn blind(
        name: impl Into<String>,
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { judgement: Judgement::CouldNotMeasure, ..Self::failed(name, detail, remedy) }
    }
}

/// A gate's checks, and what they add up to.
///
/// ```
/// use planloom::{Check, Judgement, Verdict};
///
/// let verdict = Verdict::new([Check::passed("totals", "they add up"), Check::blind("stock", "no answer", "retry")]);
/// assert_eq!(verdict.judgement(), Judgement::CouldNotMeasure);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The checks, in the order they were asked.
    pub checks: Vec<Check>,
    /// The end of what the judged run printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The existing tests, and the test settings, that the judged change alters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touched_tests: Vec<String>,
    /// The tests that were removed, or whose originals do not pass on the new code. A person decides on them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_tests: Vec<String>,
    /// The tests that failed, and were excused because they fail on the base too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excused_failures: Vec<String>,
    /// Names exactly the changes to the tests, until a person has approved them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) test_changes: Option<Digest>,
}

impl Verdict {
    /// The verdict of these checks.
    pub fn new(checks: impl IntoIterator<Item = Check>) -> Self {
        Self {
            checks: checks.into_iter().collect(),
            output: String::new(),
            touched_tests: Vec::new(),
            changed_tests: Vec::new(),
            excused_failures: Vec::new(),
            test_changes: None,
        }
    }

    /// The changes to tests that a person must approve, if nothing else keeps it from passing.
    pub(crate) fn tests_to_approve(&self) -> Option<&Digest> {
        let mut others = self.checks.iter().filter(|check| !check.is_of_changed_tests());
        let others_passed = others.all(|check| check.judgement == Judgement::Passed);
        if others_passed { self.test_changes.as_ref() } else { None }
    }

    /// Passes the check that waited for that approval.
    pub(crate) fn approve_tests(&mut self) {
        self.test_changes = None;
        for check in self.checks.iter_mut().filter(|check| check.is_of_changed_tests()) {
            *check = Check::passed(&check.name, format!("a person approved: {}", check.detail));
        }
    }

    /// The worst judgement among its checks. With no checks, it is `CouldNotMeasure`.
    pub fn judgement(&self) -> Judgement {
        self.checks.iter().map(|check| check.judgement).max().unwrap_or(Judgement::CouldNotMeasure)
    }

    /// The first check that kept it from passing.
    pub fn cause(&self) -> Option<&Check> {
        let judgement = self.judgement();
        if judgement == Judgement::Passed {
            return None;
        }
        self.checks.iter().find(|check| check.judgement == judgement)
    }

    /// The verdict in one line.
    pub fn headline(&self) -> String {
        match (self.judgement(), self.cause()) {
            (Judgement::Passed, _) => format!("passed: {}", self.details()),
            (Judgement::Failed, Some(check)) => format!("failed: {}", check.summary()),
            (_, Some(check)) if self.tests_to_approve().is_some() => {
                format!("found changed tests: {}", check.summary())
            }
            (_, Some(check)) => format!("could not measure: {}", check.summary()),
            (_, None) => "could not measure: the gate made no check".to_owned(),
        }
    }

    pub(crate) fn details(&self) -> String {
        self.checks.iter().map(Check::summary).collect::<Vec<_>>().join("; ")
    }

    /// The error for work that got this verdict, unless it passed.
    pub(crate) fn to_error(&self) -> Option<Error> {
        let kind = match self.judgement() {
            Judgement::Passed => return None,
            Judgement::Failed => ErrorKind::GateFailed,
            Judgement::CouldNotMeasure => ErrorKind::CouldNotMeasure,
        };
        let remedy =
            self.cause().map(|check| check.remedy.as_str()).filter(|remedy| !remedy.is_empty());
        let error = Error::new(kind, format!("the gate {}", self.headline()));
        Some(error.with_hint(remedy.unwrap_or(kind.general_hint())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checks() -> [Check; 3] {
        [
            Check::passed("tests", "3 ran\nin a second"),
            Check::blind("coverage", "no report\nat all", ""),
            Check::failed("baseline", "one is gone\nfrom a.rs", "bring it back"),
        ]
    }

    #[test]
    fn the_worst_check_decides_and_heads_the_verdict() {
        let [passed, blind, failed] = checks();
        for (checks, cause, headline) in [
            (vec![&passed, &passed], None, "passed: 3 ran; 3 ran"),
            (vec![&passed, &blind], Some(&blind), "could not measure: no report"),
            (vec![&blind, &failed, &passed], Some(&failed), "failed: one is gone"),
            (vec![], None, "could not measure: the gate made no check"),
        ] {
            let verdict = Verdict::new(checks.into_iter().cloned());
            assert_eq!((verdict.cause(), verdict.headline().as_str()), (cause, headline));
        }
    }

    #[test]
    fn an_objection_gives_the_remedy_or_else_a_general_hint() {
        let [passed, blind, failed] = checks().map(|check| {
            Verdict::new([check]).to_error().map(|error| (error.kind(), error.hint().to_owned()))
        });
        let unmeasured = ErrorKind::CouldNotMeasure;
        assert_eq!(passed, None);
        assert_eq!(blind, Some((unmeasured, unmeasured.general_hint().to_owned())));
        assert_eq!(failed, Some((ErrorKind::GateFailed, "bring it back".to_owned())));
    }
}
