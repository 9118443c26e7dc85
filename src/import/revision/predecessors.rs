//! Which step of a revised text is which step of the plan.

use std::collections::{HashMap, VecDeque};

use crate::plan::{decision::StrategyDecision, id::Digest};

/// A shorter word with one letter changed is as likely to be another word.
const SHORTEST_MISSPELT_WORD: usize = 5;

/// For each of the `new` steps, the place of the `old` one that it carries on from.
///
/// A key may be only a position in the file, so it never counts alone.
pub(super) fn predecessors(
    old: &[StrategyDecision],
    new: &[StrategyDecision],
) -> Vec<Option<usize>> {
    let likenesses: [fn(&StrategyDecision) -> Digest; 3] = [
        |step| Digest::of(&(&step.key, step.wording())),
        |step| Digest::of(&step.wording()),
        |step| Digest::of(&step.title),
    ];
    let mut found = vec![None; new.len()];
    let mut taken = vec![false; old.len()];
    for likeness in likenesses {
        let mut free: HashMap<_, VecDeque<_>> = HashMap::new();
        for (place, step) in old.iter().enumerate().filter(|(place, _)| !taken[*place]) {
            free.entry(likeness(step)).or_default().push_back(place);
        }
        for (step, found) in new.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
            *found = free.get_mut(&likeness(step)).and_then(VecDeque::pop_front);
            if let Some(place) = *found {
                taken[place] = true;
            }
        }
    }
    let free = old.iter().enumerate().filter(|(place, _)| !taken[*place]);
    let by_key: HashMap<_, _> = free.map(|(place, step)| (&step.key, place)).collect();
    for (step, found) in new.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
        *found = by_key.get(&step.key).copied().filter(|place| is_retitled(&old[*place], step));
    }
    found
}

/// Whether two steps with one key run the same command, or differ in their titles only by a typo.
fn is_retitled(old: &StrategyDecision, new: &StrategyDecision) -> bool {
    if !old.shell.is_empty() && old.shell == new.shell {
        return true;
    }
    let old_words = words(&old.title);
    let new_words = words(&new.title);
    old_words.len() == new_words.len()
        && old_words.iter().zip(&new_words).all(|(old, new)| old == new || is_typo(old, new))
}

fn words(title: &str) -> Vec<String> {
    let bare = |word: &str| word.trim_matches(['.', ',', ':', '!', '`', '*']).to_lowercase();
    title.split_whitespace().map(bare).collect()
}

fn is_typo(old: &str, new: &str) -> bool {
    let is_word = |text: &str| text.len() < 100 && text.chars().all(char::is_alphabetic);
    is_word(old)
        && is_word(new)
        && old.chars().count().max(new.chars().count()) >= SHORTEST_MISSPELT_WORD
        && strsim::osa_distance(old, new) == 1
        // With one letter swapped for another, "reader" becomes "header".
        && strsim::hamming(old, new) != Ok(1)
}
