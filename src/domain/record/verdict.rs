//! What a gate says of finished work.

use serde::{Deserialize, Serialize};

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
}

impl Check {
    /// A check that measured, and passed.
    pub fn passed(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            judgement: Judgement::Passed,
            detail: detail.into(),
            remedy: String::new(),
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
}

impl Verdict {
    /// The verdict of these checks.
    pub fn new(checks: impl IntoIterator<Item = Check>) -> Self {
        Self {
            checks: checks.into_iter().collect(),
            output: String::new(),
            touched_tests: Vec::new(),
        }
    }

    /// One measured failure fails it; else one blind check, or none at all, leaves it unmeasured.
    pub fn judgement(&self) -> Judgement {
        self.checks.iter().map(|check| check.judgement).max().unwrap_or(Judgement::CouldNotMeasure)
    }

    /// The first check that kept it from passing.
    pub fn cause(&self) -> Option<&Check> {
        let judgement = self.judgement();
        self.checks
            .iter()
            .find(|check| check.judgement == judgement && judgement != Judgement::Passed)
    }

    /// The verdict in one line.
    pub fn headline(&self) -> String {
        let summary = |check: &Check| check.detail.lines().next().unwrap_or_default().to_owned();
        match (self.judgement(), self.cause()) {
            (Judgement::Passed, _) => {
                format!(
                    "passed: {}",
                    self.checks.iter().map(summary).collect::<Vec<_>>().join("; ")
                )
            }
            (Judgement::Failed, Some(check)) => format!("failed: {}", summary(check)),
            (_, Some(check)) => format!("could not measure: {}", summary(check)),
            (_, None) => "could not measure: the gate made no check".to_owned(),
        }
    }
}
