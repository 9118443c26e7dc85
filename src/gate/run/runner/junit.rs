//! Reads a JUnit XML report, one element at a time.

use std::path::Path;

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use crate::{
    gate::run::{evidence::Status, files::attribute},
    plan::error::Source,
};

pub(super) struct Case {
    /// `class::name`.
    pub name: String,
    pub status: Status,
    /// The message of its `<error>`, if it has one.
    pub message: String,
}

pub(super) fn read(path: &Path) -> Result<Vec<Case>, Source> {
    let mut reader = Reader::from_file(path)?;
    reader.config_mut().expand_empty_elements = true;
    let mut cases = Vec::new();
    let mut buffer = Vec::new();
    let mut depth = 0_usize;
    let mut counts_failures = false;
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) => {
                if element.name().as_ref().starts_with("testsuite") {
                    for count in ["failures", "errors"] {
                        let count = attribute(&element, count)?.unwrap_or_default();
                        counts_failures |= count.parse().is_ok_and(|count: u64| count > 0);
                    }
                } else if depth == 0 {
                    return Err("it is not a JUnit report".into());
                }
                depth += 1;
                read_element(&element, &mut cases)?;
            }
            Event::End(_) if depth == 1 => {
                if counts_failures && cases.iter().all(|case| case.status != Status::Failed) {
                    return Err("it counts a failure that no test shows".into());
                }
                return Ok(cases);
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Err("the report is cut short".into()),
            _ => {}
        }
        buffer.clear();
    }
}

fn read_element(element: &BytesStart<'_>, cases: &mut Vec<Case>) -> Result<(), Source> {
    let attribute = |name| attribute(element, name).map(Option::unwrap_or_default);
    match (element.name().as_ref(), cases.last_mut()) {
        ("testcase", _) => {
            let class = attribute("classname")?;
            let name = attribute("name")?;
            let name = if class.is_empty() { name } else { format!("{class}::{name}") };
            // GoogleTest and CTest mark a test that did not run in this way.
            let ran = !matches!(attribute("status")?.as_str(), "notrun" | "disabled" | "skipped");
            let status = if ran { Status::Passed } else { Status::Skipped };
            cases.push(Case { name, status, message: String::new() });
        }
        ("skipped", Some(case)) if case.status == Status::Passed => case.status = Status::Skipped,
        ("failure", Some(case)) => case.status = Status::Failed,
        ("error", Some(case)) => {
            case.status = Status::Failed;
            case.message = attribute("message")?;
        }
        ("failure" | "error", None) => return Err("it reports an error outside any test".into()),
        _ => {}
    }
    Ok(())
}
