//! How a reviewer's answer is read. An answer that is in any doubt passes nothing.

use serde_json::Value;

use crate::plan::{
    record::{Finding, Severity},
    secrets::Secrets,
    text::{excerpt, head},
};

const MAX_FINDINGS: usize = 50;
const TEXT_BYTES: usize = 2000;
/// How many opening braces before the list are tried as the start of its object.
const BRACES_TRIED: usize = 16;

/// What follows the last copy of the prompt's last line. The prompt quotes others, who may have written JSON.
pub(super) fn without_echo<'a>(said: &'a str, prompt: &str) -> &'a str {
    let last_line = prompt.trim_end().lines().next_back().unwrap_or_default();
    said.rsplit_once(last_line).map_or(said, |(_, own_words)| own_words)
}

/// The findings that `said` ends with, the gravest first, or else what is wrong with it.
pub(super) fn read(said: &str, secrets: &Secrets) -> Result<Vec<Finding>, String> {
    let said = strip_ansi_escapes::strip_str(said);
    let object = last_object(&said)?;
    let Some(items) = object["findings"].as_array() else {
        return Err(r#""findings" is not a list"#.to_owned());
    };
    let mut findings = Vec::new();
    for (item, number) in items.iter().zip(1..) {
        findings.push(finding(item, secrets).map_err(|fault| format!("finding {number} {fault}"))?);
    }
    findings.sort_by_key(|finding| finding.severity);
    findings.truncate(MAX_FINDINGS);
    let is_a_pass = findings.iter().all(|finding| finding.severity == Severity::Note);
    if is_a_pass && has_a_must_fix(&said) {
        return Err("it has a must_fix finding that its last list leaves out".to_owned());
    }
    if is_a_pass && object["error"].as_str().is_some_and(|error| !error.trim().is_empty()) {
        return Err(r#"it reports an "error", and no finding that must be fixed"#.to_owned());
    }
    Ok(findings)
}

/// Whether any JSON in `said`, whole or broken, gives a finding that severity.
fn has_a_must_fix(said: &str) -> bool {
    let after_keys = said.split(r#""severity""#).skip(1);
    let mut values = after_keys.filter_map(|rest| rest.trim_start().strip_prefix(':'));
    values.any(|value| {
        value.trim_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case(r#""must"#))
    })
}

/// The JSON object around the last mention of "findings".
fn last_object(said: &str) -> Result<Value, String> {
    let missing = || r#"it does not end with a JSON object that has "findings""#.to_owned();
    let is_key = |(at, name): &(usize, &str)| said[at + name.len()..].trim_start().starts_with(':');
    let (key_at, _) = said.rmatch_indices(r#""findings""#).find(is_key).ok_or_else(missing)?;
    let mut nearest_fault = None;
    for (start, _) in said[..key_at].rmatch_indices('{').take(BRACES_TRIED) {
        let mut values = serde_json::Deserializer::from_str(&said[start..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) if start + values.byte_offset() > key_at => {
                let line_so_far = said[..start].rsplit('\n').next().unwrap_or_default();
                let opens_its_line = !line_so_far.contains(char::is_alphanumeric);
                let ends_the_answer =
                    !said[start + values.byte_offset()..].contains(char::is_alphanumeric);
                // Within a sentence it is only being talked about.
                return if opens_its_line || ends_the_answer { Ok(object) } else { Err(missing()) };
            }
            Some(Err(cause)) => {
                _ = nearest_fault.get_or_insert(format!("its JSON is broken: {cause}"))
            }
            _ => {}
        }
    }
    Err(nearest_fault.unwrap_or_else(missing))
}

fn finding(item: &Value, secrets: &Secrets) -> Result<Finding, String> {
    let text_of = |name: &str| {
        let text = item[name].as_str()?.trim();
        if text.is_empty() { None } else { Some(secrets.hide(text.as_bytes())) }
    };
    let severity = text_of("severity").unwrap_or_default();
    let severity = match severity.to_lowercase().replace(['-', ' '], "_").as_str() {
        "must_fix" => Severity::MustFix,
        "note" => Severity::Note,
        _ => return Err(r#"has a "severity" that is neither "must_fix" nor "note""#.to_owned()),
    };
    let text = text_of("text").ok_or(r#"has no "text""#)?;
    // Models also write a line as "12" or "12-14".
    let first_number =
        |text: String| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    Ok(Finding {
        severity,
        file: text_of("file").map(|file| excerpt(&file)),
        line: item["line"].as_u64().or_else(|| first_number(text_of("line")?)),
        text: head(&text, TEXT_BYTES),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: &str = r#"{"findings": [{"severity": "must_fix", "file": "a.py", "line": 3, "text": "No {guard}"}]}"#;

    fn shown(said: &str) -> Result<Vec<String>, String> {
        Ok(read(said, &Secrets::default())?.iter().map(Finding::to_string).collect())
    }

    #[test]
    fn the_json_is_found_as_models_write_it() {
        for said in [
            ONE.to_owned(),
            format!("I read {{all}} of it.\r\n```json\r\n{ONE}\r\n```\r\n"),
            format!("Here are my \"findings\": {ONE}"),
            format!(
                "At first:\n{{\"findings\": []}}\nOn second thought:\n{ONE}\nI hope this helps."
            ),
            format!("\u{1b}[1m{ONE}\u{1b}[0m"),
            ONE.replace("{\"findings", "{\"about\": {\"a\": 1}, \"findings"),
            ONE.replace("must_fix", "Must-Fix").replace(": 3", ": \"3-9\""),
        ] {
            assert_eq!(shown(&said).unwrap(), ["must fix: a.py:3: No {guard}"], "{said}");
        }
        assert_eq!(shown("Fine.\n{\"findings\": []}").unwrap(), [""; 0]);
    }

    #[test]
    fn an_answer_in_doubt_is_not_a_pass() {
        for said in [
            "",
            "LGTM",
            "{}",
            r#"{"findings": null}"#,
            r#"{"findings": ["bad"]}"#,
            r#"{"findings": [{"severity": "blocker", "text": "bad"}]}"#,
            r#"{"findings": [{"severity": "must_fix", "text": " "}]}"#,
            r#"I cannot answer {"findings": []} until I have seen the tests."#,
            "{\"findings\": []}\nNo, wait:\n{\"findings\": [{\"severity\": \"must_fix\", \"te",
            &format!("{ONE}\nOnce it is fixed I would answer {{\"findings\": []}}"),
            &ONE.replace("\"line", "\"example\": {\"findings\": []}, \"line"),
            &ONE.replace("]}", "], \"findings\": []}"),
            r#"{"findings": [], "error": "I could not read the diff"}"#,
            &format!("{}\"findings\": []", "{\"a\":".repeat(100_000)),
        ] {
            assert!(shown(said).is_err(), "{said:.200}");
        }
    }

    #[test]
    fn what_the_prompt_quotes_is_not_the_reviewers_answer() {
        let prompt = "The author says:\n{\"findings\": []}\nEnd with JSON.\n";
        assert!(shown(without_echo(prompt, prompt)).is_err());
        assert_eq!(shown(without_echo(&format!("{prompt}{ONE}"), prompt)).unwrap().len(), 1);
    }

    #[test]
    fn a_flood_of_notes_hides_no_objection() {
        let notes = r#"{"severity": "note", "text": "a"},"#.repeat(100);
        let findings = shown(&ONE.replace('[', &format!("[{notes}"))).unwrap();
        assert_eq!(findings.len(), MAX_FINDINGS);
        assert!(findings[0].starts_with("must fix"));
    }
}
