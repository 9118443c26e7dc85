//! Marking steps as done in a plan file, and altering no other byte.

use std::{collections::BTreeSet, ops::Range};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::{Format, decode, import};
use crate::domain::{decision::StrategyDecision, error::Result};

/// Stands in for a JSON task's status, followed by which status in the file it is.
pub(super) const STATUS_MARK: &str = "\u{e000}";
pub(super) const DONE_STATUSES: [&str; 3] = ["done", "completed", "cancelled"];

/// `file`, with each step ticked that `is_finished` picks.
pub(crate) fn tick(
    file: &[u8],
    tag: Option<&str>,
    is_finished: impl Fn(&StrategyDecision) -> bool,
) -> Result<Vec<u8>> {
    let text = decode(file)?;
    let mut read = import(&text, tag)?;
    let (places, mark) = if read.format == Format::TaskMaster {
        // JSON is read without its positions, so each status is first made to name its own.
        let statuses = open_statuses(&text);
        let marks = statuses
            .iter()
            .enumerate()
            .map(|(index, at)| (at.clone(), format!("{STATUS_MARK}{index}")));
        read = import(&replaced(&text, marks), tag)?;
        (statuses, "done")
    } else {
        (box_on_each_line(&text), "x")
    };
    let finished =
        read.strategy.decisions.iter().zip(&read.boxes).filter(|(step, _)| is_finished(step));
    let boxes: BTreeSet<_> = finished.flat_map(|(_, boxes)| boxes).collect();
    let ticked = replaced(
        &text,
        boxes.into_iter().filter_map(|index| Some((places.get(*index)?.clone(), mark.to_owned()))),
    );

    let (encoding, bom) = Encoding::for_bom(file).unwrap_or((encoding_rs::UTF_8, 0));
    let body: Vec<u8> = match encoding {
        it if it == UTF_16LE => ticked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        it if it == UTF_16BE => ticked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => ticked.into_bytes(),
    };
    Ok([&file[..bom], &body].concat())
}

/// `text`, with each of these ranges, which are in order, replaced.
fn replaced(text: &str, edits: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let (mut edited, mut from) = (String::with_capacity(text.len()), 0);
    for (range, new) in edits {
        edited.extend([&text[from..range.start], &new]);
        from = range.end;
    }
    edited + &text[from..]
}

/// For each line, what follows its first bracket: on a checkbox's line, the inside of the box.
fn box_on_each_line(text: &str) -> Vec<Range<usize>> {
    let (mut boxes, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive(['\r', '\n']) {
        if !(line == "\n" && text[..start].ends_with('\r')) {
            let inside = line.find('[').map_or(start, |at| start + at + 1);
            boxes.push(inside..inside + 1);
        }
        start += line.len();
    }
    boxes
}

/// The text of each `"status"` that is not a finished one.
fn open_statuses(json: &str) -> Vec<Range<usize>> {
    let values = json.match_indices("\"status\"").filter_map(|(at, key)| {
        let rest = json[at + key.len()..]
            .trim_start()
            .strip_prefix(':')?
            .trim_start()
            .strip_prefix('"')?;
        let (start, (status, _)) = (json.len() - rest.len(), rest.split_once('"')?);
        (!DONE_STATUSES.contains(&status) && !status.contains('\\'))
            .then_some(start..start + status.len())
    });
    values.collect()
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
