//! The words and symbols that give a status. Each list of phrases has bars between them.

pub(super) const DONE_SYMBOLS: [char; 5] = ['✅', '✔', '✓', '☑', '☒'];
pub(super) const OPEN_SYMBOLS: [char; 14] =
    ['⬜', '☐', '🔲', '◻', '□', '⏳', '⌛', '🚧', '🔄', '❌', '⏸', '🔜', '⬛', '⚪'];
/// Emoji shortcodes that are drawn as ticks.
pub(super) const DONE_CODES: [&str; 2] = [":white_check_mark:", ":heavy_check_mark:"];
/// Follows a symbol to ask for its coloured form.
pub(super) const EMOJI_STYLE: char = '\u{fe0f}';

/// These two are clear even in lower case beside a title.
pub(super) const PLAINLY_DONE: &str = "done|complete|completed|finished|hecho|completado|completada|terminé|\
    terminée|fait|erledigt|abgeschlossen|concluído|concluída|completato|готово|выполнено|завершено|完成|\
    已完成|完了|완료";
pub(super) const PLAINLY_OPEN: &str = "todo|to do|pending|wip|in progress|not started|blocked|incomplete|planned|\
    pendiente|en cours|à faire|offen|pendente|进行中|未完成|待办|未开始|待开始|未着手";
/// These count only as the value of a field, or in capitals.
pub(super) const ALSO_DONE: &str = "closed|merged|shipped|implemented|resolved|fixed|verified|passed|cancelled|\
    canceled|skipped|deferred|dropped|superseded|wontfix|won t do|tombstone|archived|completo|\
    all done|fully implemented|100%|yes|true|x";
pub(super) const ALSO_OPEN: &str = "open|new|ready|available|claimed|assigned|error|planning|next|draft|proposed|approved|backlog|queued|\
    active|doing|started|running|inprogress|review|in review|waiting|on hold|failed|missing|tbd|\
    hooked|pinned|en progreso|no|false";
/// With one of these, "complete" does not mean complete.
pub(super) const HEDGES: &str =
    "not|partial|partially|partly|mostly|almost|except|pending|needs|yet|when|once|if";

/// Whether `phrases`, with bars between them, has `phrase`.
pub(in crate::import) fn is_among(phrase: &str, phrases: &str) -> bool {
    phrases.split('|').any(|known| known == phrase)
}

/// The words of `text` in lower case, with one space between them.
pub(in crate::import) fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '%');
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ").to_lowercase()
}
