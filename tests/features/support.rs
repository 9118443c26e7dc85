//! What more than one world needs.

use std::{
    io,
    sync::{Arc, LazyLock, Mutex},
    time::Duration,
};

use cucumber::gherkin::Step;
use planloom::{Error, ErrorKind, PlanId};
use tracing_subscriber::fmt::format::FmtSpan;

/// A list that a host's parts add to while a scenario reads it.
pub struct Journal<T>(Arc<Mutex<Vec<T>>>);

impl<T> Journal<T> {
    pub fn add(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn entries(&self) -> Vec<T>
    where
        T: Clone,
    {
        self.0.lock().unwrap().clone()
    }
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Journal<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl io::Write for Journal<String> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.add(String::from_utf8_lossy(line).into_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

static TRACES: LazyLock<Journal<String>> = LazyLock::new(Journal::default);

/// Keeps a line for each tracing event and each new span.
pub fn collect_traces() {
    let format = tracing_subscriber::fmt().with_ansi(false).with_span_events(FmtSpan::NEW);
    format.with_writer(|| TRACES.clone()).init();
}

/// Asserts that one line that was traced for the plan holds all of `parts`.
pub fn assert_traced(id: PlanId, parts: &[&str]) {
    let mut lines = TRACES.entries();
    lines.retain(|line| line.contains(&id.to_string()));
    assert!(lines.iter().any(|line| parts.iter().all(|part| line.contains(part))), "{lines:#?}");
}

/// Asserts that there is an error of the kind with this JSON name, and that it says `words`.
pub fn assert_error(error: Option<&Error>, kind: &str, words: &str) {
    let error = error.expect("the call succeeded");
    let kind: ErrorKind = serde_json::from_value(kind.replace(' ', "_").into()).unwrap();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// Turns a hang into a failure.
pub async fn eventually<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("it never ended")
}

/// The items of "a, b, c".
pub fn list(text: &str) -> Vec<&str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// The step's doc string, without the line breaks around it.
pub fn doc_string(step: &Step) -> String {
    step.docstring().unwrap().trim_matches('\n').to_owned()
}
