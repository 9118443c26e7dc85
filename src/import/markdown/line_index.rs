//! A text's lines, and where its fences and comments end.

const FENCE_MARKS: [char; 2] = ['`', '~'];

/// A run of one of [`FENCE_MARKS`].
#[derive(Clone, Copy)]
pub(super) struct Fence {
    /// An index into [`FENCE_MARKS`].
    mark: usize,
    length: usize,
}

pub(super) fn opening_fence(content: &str) -> Option<Fence> {
    let mark = FENCE_MARKS.iter().position(|mark| content.starts_with(*mark))?;
    let info = content.trim_start_matches(FENCE_MARKS[mark]);
    let length = content.len() - info.len();
    let is_code_span = content.starts_with('`') && info.contains('`');
    (length >= 3 && !is_code_span).then_some(Fence { mark, length })
}

fn closing_fence(line: &str) -> Option<Fence> {
    opening_fence(line.trim()).filter(|fence| fence.length == line.trim().len())
}

/// The text's lines, indexed so that a search for an end that never comes costs nothing.
pub(super) struct LineIndex<'a> {
    text: &'a str,
    pub all: Vec<&'a str>,
    /// The offset of each line, and then of the end of the text.
    pub starts: Vec<usize>,
    last_comment_end: Option<usize>,
    /// For each line and fence mark, the longest closing fence further down.
    longest_below: Vec<[usize; 2]>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let all: Vec<_> = text.split_inclusive('\n').collect();
        let mut starts = vec![0];
        for (index, line) in all.iter().enumerate() {
            starts.push(starts[index] + line.len());
        }
        let mut longest = [0; 2];
        let mut longest_below = vec![[0; 2]; all.len()];
        for (line, below) in all.iter().zip(&mut longest_below).rev() {
            *below = longest;
            if let Some(Fence { mark, length }) = closing_fence(line) {
                longest[mark] = longest[mark].max(length);
            }
        }
        let last_comment_end = all.iter().rposition(|line| line.contains("-->"));
        let all = all.into_iter().map(|line| line.trim_end_matches('\n')).collect();
        Self { text, all, starts, last_comment_end, longest_below }
    }

    /// The lines from `start` up to `end`.
    pub fn span(&self, start: usize, end: usize) -> &'a str {
        &self.text[self.starts[start]..self.starts[end]]
    }

    pub fn comment_end(&self, start: usize) -> Option<usize> {
        (start..=self.last_comment_end?).find(|at| self.all[*at].contains("-->"))
    }

    pub fn fence_end(&self, start: usize, open: Fence) -> Option<usize> {
        if self.longest_below[start][open.mark] < open.length {
            return None;
        }
        let closes = |fence: Fence| fence.mark == open.mark && fence.length >= open.length;
        (start + 1..self.all.len()).find(|at| closing_fence(self.all[*at]).is_some_and(closes))
    }
}
