//! Reads the lists under `Invariants` and `Constraints` headings.

use super::{
    blocks::Block,
    notation::{self, Notation, Word},
};
use crate::{import::report::Warnings, plan::decision::Invariant};

/// For each block, the invariant's item that it is, or is part of.
pub(super) fn locate(blocks: &[Block], in_task: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let (mut rules, mut heading) = (Vec::<Option<usize>>::new(), None);
    for (index, block) in blocks.iter().enumerate() {
        if block.level().is_some() {
            heading = (announces_invariants(block.text) && !in_task(index)).then_some(index);
        }
        let outer =
            block.owner.filter(|owner| Some(*owner) > heading).and_then(|owner| rules[owner]);
        rules.push(heading.and(outer.or(block.is_item().then_some(index))));
    }
    rules
}

pub(super) fn read(
    blocks: &[Block],
    rules: &[Option<usize>],
    warnings: &mut Warnings,
) -> Vec<Invariant> {
    let listed: Vec<_> = (0..blocks.len()).filter(|index| rules[*index].is_some()).collect();
    let read_one = |lines: &[usize]| {
        let item = &blocks[lines[0]];
        // A rule may be nothing but its `check:` or `protect:`, which is then its text too.
        let is_notation = notation::split(item, &notation::OF_INVARIANTS).is_some();
        let body = &lines[usize::from(!is_notation)..];
        let (notation, mut prose) =
            Notation::extract(blocks, body, &notation::OF_INVARIANTS, warnings);
        prose.retain(|block| block.line != item.line);
        let first = item.checkbox().map_or(item.text, |checkbox| checkbox.text);
        let rest = prose.iter().flat_map(|block| block.raw.lines()).map(str::trim);
        let parts: Vec<_> =
            [first].into_iter().chain(rest).filter(|part| !part.is_empty()).collect();
        let (checks, protect) = (notation.values(Word::Check), notation.values(Word::Protect));
        Invariant { text: parts.join(" "), checks, protect }
    };
    let invariants = listed.chunk_by(|a, b| rules[*a] == rules[*b]).map(read_one);
    invariants.filter(|invariant| *invariant != Invariant::new("")).collect()
}

fn announces_invariants(heading: &str) -> bool {
    let heading = heading.strip_suffix(':').unwrap_or(heading).to_ascii_lowercase();
    let words: Vec<_> = heading.split_whitespace().take(3).collect();
    matches!(words.strip_prefix(&["global"]).unwrap_or(&words), ["invariants" | "constraints"])
}
