//! Reads the lists under `Invariants` and `Constraints` headings.

use super::{
    blocks::Block,
    notation::{self, Keyword, Notation},
};
use crate::{import::report::Warnings, plan::decision::Invariant};

/// For each block, the invariant's item that it is, or is part of.
pub(super) fn locate(blocks: &[Block], in_task: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let mut items: Vec<Option<usize>> = Vec::new();
    // The nearest heading, if it announces invariants.
    let mut heading = None;
    for (index, block) in blocks.iter().enumerate() {
        if block.level().is_some() {
            let has_invariants = announces_invariants(block.text) && !in_task(index);
            heading = if has_invariants { Some(index) } else { None };
        }
        let Some(heading) = heading else {
            items.push(None);
            continue;
        };
        let outer = block.owner.filter(|owner| *owner > heading).and_then(|owner| items[owner]);
        let own = if block.is_item() { Some(index) } else { None };
        items.push(outer.or(own));
    }
    items
}

/// `items` is what [`locate`] gave.
pub(super) fn read(
    blocks: &[Block],
    items: &[Option<usize>],
    warnings: &mut Warnings,
) -> Vec<Invariant> {
    let listed: Vec<_> = (0..blocks.len()).filter(|index| items[*index].is_some()).collect();
    listed
        .chunk_by(|one, next| items[*one] == items[*next])
        .map(|lines| read_one(blocks, lines, warnings))
        .filter(|invariant| *invariant != Invariant::new(""))
        .collect()
}

/// `lines` has the block of one list item, and then the blocks under it.
fn read_one(blocks: &[Block], lines: &[usize], warnings: &mut Warnings) -> Invariant {
    let item = &blocks[lines[0]];
    // A rule may be nothing but its `check:` or `protect:`, which is then its text too.
    let is_notation = notation::split(item, &notation::OF_INVARIANTS).is_some();
    let body = if is_notation { lines } else { &lines[1..] };
    let (notation, mut prose) = Notation::extract(blocks, body, &notation::OF_INVARIANTS, warnings);
    prose.retain(|block| block.line != item.line);
    let first = item.checkbox().map_or(item.text, |checkbox| checkbox.text);
    let rest = prose.iter().flat_map(|block| block.raw.lines()).map(str::trim);
    let parts: Vec<_> = [first].into_iter().chain(rest).filter(|part| !part.is_empty()).collect();
    Invariant {
        text: parts.join(" "),
        checks: notation.values(Keyword::Check),
        protect: notation.values(Keyword::Protect),
    }
}

fn announces_invariants(heading: &str) -> bool {
    let heading = heading.strip_suffix(':').unwrap_or(heading).to_ascii_lowercase();
    let words: Vec<_> = heading.split_whitespace().take(3).collect();
    matches!(words.strip_prefix(&["global"]).unwrap_or(&words), ["invariants" | "constraints"])
}
