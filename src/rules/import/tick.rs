//! Marking steps as done in a plan file, and altering no other byte.

use std::{collections::BTreeSet, ops::Range};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use serde::de::IgnoredAny;

use super::{Format, decode, import, taskmaster::place_field};
use crate::domain::{decision::StrategyDecision, error::Result};

/// A place in a file, and the text that goes there.
type Edit = (Range<usize>, String);

/// `file`, with each step ticked that `is_finished` picks.
pub(crate) fn tick(
    file: &[u8],
    tag: Option<&str>,
    is_finished: impl Fn(&StrategyDecision) -> bool,
) -> Result<Vec<u8>> {
    let text = decode(file)?;
    let mut read = import(&text, tag)?;
    let ticks = if read.format == Format::TaskMaster {
        // JSON is read without its positions, so each place is first given a field that numbers it.
        let (mut marks, mut ticks) = (Vec::new(), Vec::new());
        for (index, (at, key, tick)) in json_ticks(&text).into_iter().enumerate() {
            marks.push((at..at, format!("\"{}\": {index},", place_field(key))));
            ticks.push(tick);
        }
        read = import(&replaced(&text, &marks), tag)?;
        ticks
    } else {
        box_on_each_line(&text)
    };
    let finished =
        read.strategy.decisions.iter().zip(&read.boxes).filter(|(step, _)| is_finished(step));
    let boxes: BTreeSet<_> = finished.flat_map(|(_, boxes)| boxes).collect();
    let ticked = replaced(&text, boxes.into_iter().filter_map(|index| ticks.get(*index)));

    let (encoding, bom) = Encoding::for_bom(file).unwrap_or((encoding_rs::UTF_8, 0));
    let body: Vec<u8> = match encoding {
        it if it == UTF_16LE => ticked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        it if it == UTF_16BE => ticked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => ticked.into_bytes(),
    };
    Ok([&file[..bom], &body].concat())
}

/// `text`, with these edits, which are in order.
fn replaced<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let (mut edited, mut from) = (String::with_capacity(text.len()), 0);
    for (range, new) in edits {
        edited.extend([&text[from..range.start], new]);
        from = range.end;
    }
    edited + &text[from..]
}

/// For each line, an `x` after its first bracket: on a checkbox's line, that is inside the box.
fn box_on_each_line(text: &str) -> Vec<Edit> {
    let (mut boxes, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive(['\r', '\n']) {
        if !(line == "\n" && text[..start].ends_with('\r')) {
            let inside = line.find('[').map_or(start, |at| start + at + 1);
            boxes.push((inside..inside + 1, "x".to_owned()));
        }
        start += line.len();
    }
    boxes
}

/// Where each `status` or `id` field starts, its key, and the edit there that would make its task done.
fn json_ticks(json: &str) -> Vec<(usize, &'static str, Edit)> {
    let ticks = json.match_indices('"').filter_map(|(at, _)| {
        let (key, rest) = ["status", "id"]
            .into_iter()
            .find_map(|key| Some((key, json[at + 1..].strip_prefix(key)?.strip_prefix('"')?)))?;
        let before = Some(json[..at].trim_end()).filter(|before| before.ends_with(['{', ',']))?;
        let value = rest.trim_start().strip_prefix(':')?.trim_start();
        if key == "id" {
            let status = format!("\"status\": \"done\",{}", &json[before.len()..at]);
            return Some((at, key, (at..at, status)));
        }
        let mut values = serde_json::Deserializer::from_str(value).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let start = json.len() - value.len();
        Some((at, key, (start..start + values.byte_offset(), "\"done\"".to_owned())))
    });
    ticks.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticked(file: &[u8], keys: &[&str]) -> Vec<u8> {
        tick(file, None, |step| keys.contains(&step.key.as_str())).unwrap()
    }

    #[test]
    fn only_the_boxes_change_however_the_file_is_saved() {
        let plan = "\u{feff}# 计划 [ ]\r\n\r\n- [~] one [ ] \r- [ ] two\n```\n- [ ] code\n```\n1. [ ]* three";
        let expected = plan.replace("[~]", "[x]").replace("[ ]*", "[x]*");
        assert_eq!(ticked(plan.as_bytes(), &["1", "3"]), expected.as_bytes());
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide = |text: &str| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
            assert_eq!(ticked(&wide(plan), &["1", "3"]), wide(&expected));
        }
    }

    #[test]
    fn a_section_is_ticked_by_all_its_boxes() {
        let plan = "## Task 1: A\n- [X] a\n- [ ] b\n## Task 2: B\n- [ ] c\n";
        assert_eq!(ticked(plan.as_bytes(), &["1"]), plan.replace("[ ] b", "[x] b").as_bytes());
    }

    #[test]
    fn a_json_task_is_ticked_by_its_status() {
        let plan = r#"{"other": {"tasks": [{"id": 1, "status": "review"}]}, "master": {"tasks": [
            {"id": 1, "details": "\"status\": \"x\"", "status" : "in-progress"}, {"status": "pending", "id": 2}]}}"#;
        assert_eq!(ticked(plan.as_bytes(), &["1"]), plan.replace("in-progress", "done").as_bytes());
    }

    #[test]
    fn a_json_task_with_no_status_is_given_one() {
        let plan = "{\"tasks\": [{\n  \"id\": 1}, {\"id\": 2, \"status\": null}, {\"id\": 3},
            {\"id\": 4, \"subtasks\": [{\"title\": \"a\",\"id\":5}]}]}";
        let expected = plan
            .replace("\"id\": 1", "\"status\": \"done\",\n  \"id\": 1")
            .replace("null", "\"done\"")
            .replace("\"id\":5", "\"status\": \"done\",\"id\":5");
        assert_eq!(String::from_utf8(ticked(plan.as_bytes(), &["1", "2", "4.5"])), Ok(expected));
    }

    /// Splices pieces of the sample plans into each other. `PLANLOOM_FUZZ` sets how often.
    #[test]
    fn a_mangled_plan_is_refused_or_else_read_and_ticked_in_place() {
        let folder =
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/plans"))
                .unwrap();
        let mut plans: Vec<_> =
            folder.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
        plans.sort();
        let rounds = std::env::var("PLANLOOM_FUZZ").map_or(2000, |count| count.parse().unwrap());
        for seed in 0..rounds {
            let mut dice = fastrand::Rng::with_seed(seed);
            let mut plan = dice.choice(&plans).unwrap().clone();
            for _ in 0..dice.u8(1..8) {
                let donor = dice.choice(&plans).unwrap();
                let (at, from) = (dice.usize(..=plan.len()), dice.usize(..donor.len()));
                let piece = donor[from..]
                    .iter()
                    .take(dice.usize(..30))
                    .copied()
                    .chain(dice.choice(*b"\r\n\t ["));
                plan.splice(at..plan.len().min(at + dice.usize(..30)), piece);
            }
            let Ok(before) = decode(&plan).and_then(|text| import(&text, None)) else { continue };
            let ticked =
                tick(&plan, None, |_| true).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let after = import(&decode(&ticked).unwrap(), None).unwrap().strategy.decisions;
            assert_eq!(after.len(), before.strategy.decisions.len(), "seed {seed}");
            assert!(
                before
                    .boxes
                    .iter()
                    .zip(after)
                    .all(|(boxes, step)| boxes.is_empty() || step.skipped),
                "seed {seed}"
            );
        }
    }
}
