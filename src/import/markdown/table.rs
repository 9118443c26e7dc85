//! The rows of tables that have a status column.

use std::collections::{BTreeMap, HashMap};

use super::{
    blocks::{Block, Kind},
    label::label,
};
use crate::import::status::{self, Mark, Status, is_among, plain_words};

pub(super) const STATUS_NAMES: &str =
    "status|estado|statut|stato|статус|状态|狀態|状態|ステータス|상태";
const OTHER_STATUS_NAMES: &str = "state|done|completed|complete|progress|état";
/// The likeliest first.
const TITLE_NAMES: [&str; 3] = [
    "task|tasks|task name|step|todo|action|work item|tarea|tâche|aufgabe|tarefa|задача|任务|タスク",
    "title|story|phase|milestone|stage|item|deliverable|work",
    "name|description|summary",
];
/// A row repeats each column's name in its details.
const LONGEST_NAME: usize = 40;

pub(super) struct Row<'a> {
    pub id: Option<&'a str>,
    pub title: &'a str,
    /// The other cells, each after its column's name.
    pub details: String,
    pub mark: Mark<'a>,
    /// Its first cell after that column's name, as in "Phase 1".
    pub caption: String,
    /// Whether a column's name says that the rows are work.
    pub is_work: bool,
    pub needs_a_later_row: bool,
}

/// Each such row, by its block.
pub(super) fn rows<'a>(blocks: &[Block<'a>]) -> BTreeMap<usize, Row<'a>> {
    let is_row = |block: &Block| block.kind == Kind::Text && block.text.contains('|');
    let mut rows = BTreeMap::new();
    let mut start = 0;
    for run in blocks.chunk_by(|one, next| is_row(one) && is_row(next) && !next.after_blank) {
        if let [header, rule, body @ ..] = run
            && rule.text.chars().all(|c| "|-: ".contains(c))
        {
            let body: Vec<_> = body.iter().map(|row| cells(row.text)).collect();
            let read = read_table(&cells(header.text), &body).unwrap_or_default();
            rows.extend(read.into_iter().map(|(offset, row)| (start + 2 + offset, row)));
        }
        start += run.len();
    }
    rows
}

fn read_table<'a>(header: &[&str], body: &[Vec<&'a str>]) -> Option<Vec<(usize, Row<'a>)>> {
    let names: Vec<_> = header.iter().take(100).map(|name| plain_words(name)).collect();
    let column = |index: usize| body.iter().filter_map(move |row| row.get(index).copied());
    let is_known = |cell: &str| status::in_field(cell).status != Status::Unknown;
    let is_status = |index: &usize| {
        let name = names[*index].as_str();
        let is_named = is_among(name, STATUS_NAMES) || is_among(name, OTHER_STATUS_NAMES);
        let is_box = |cell: &str| status::in_box(cell).is_some_and(|(_, rest)| rest.is_empty());
        (is_named && column(*index).any(is_known)) || column(*index).all(is_box)
    };
    let status = (0..names.len()).find(is_status)?;
    let others = || (0..names.len()).filter(|index| *index != status);
    let holds_ids =
        |index: &usize| column(*index).filter(|cell| is_id(cell)).count() * 2 > body.len();
    let id = others().next().filter(holds_ids);
    let texts = || others().filter(|index| !holds_ids(index));
    let named =
        TITLE_NAMES.iter().find_map(|known| texts().find(|it| is_among(&names[*it], known)));
    let title = named.or_else(|| texts().next()).or(id)?;
    let is_work =
        names.iter().any(|name| TITLE_NAMES[..2].iter().any(|known| is_among(name, known)));

    let dependencies =
        names.iter().position(|name| name.starts_with("depend") || name == "blocked by");
    let positions: HashMap<&str, usize> = id.into_iter().flat_map(column).zip(0..).collect();

    let read_row = |position: usize, cells: &Vec<&'a str>| {
        let cell = |index: usize| cells.get(index).copied().filter(|cell| !cell.is_empty());
        let details = others().filter(|index| *index != title && Some(*index) != id);
        let details =
            details.filter_map(|it| Some(format!("{:.LONGEST_NAME$}: {}", header[it], cell(it)?)));
        let (text, struck) = status::in_title(cell(title)?, false);
        // A row that only has a title heads the rows below it.
        let stated = status::in_field(cells.get(status)?);
        let is_divider =
            id.is_some_and(|id| id != title && cell(id).is_none()) && stated.written.is_empty();
        (!is_divider).then(|| Row {
            id: id
                .and_then(cell)
                .map(|id| id.trim_matches(['*', '`', '~', '.', '#']))
                .filter(|it| is_id(it)),
            title: text,
            details: Vec::from_iter(details).join("\n"),
            mark: struck.filter(Mark::is_done).unwrap_or(stated),
            caption: format!("{:.LONGEST_NAME$} {}", header[0], cells[0]),
            is_work,
            needs_a_later_row: (dependencies.and_then(cell).unwrap_or_default().split([',', ' ']))
                .any(|id| positions.get(id).is_some_and(|other| *other > position)),
        })
    };
    Some(
        body.iter()
            .enumerate()
            .filter_map(|(index, row)| Some((index, read_row(index, row)?)))
            .collect(),
    )
}

fn is_id(cell: &str) -> bool {
    label(cell).is_some_and(|label| !label.title.contains(char::is_alphanumeric))
}

/// A row's cells, trimmed. A bar after a backslash is text.
fn cells(row: &str) -> Vec<&str> {
    let row = row.strip_prefix('|').unwrap_or(row);
    let row = row.strip_suffix('|').unwrap_or(row);
    let mut is_escaped = false;
    let cells = row.split(|c| {
        let ends_cell = c == '|' && !is_escaped;
        is_escaped = c == '\\';
        ends_cell
    });
    // An empty cell keeps a place after its first space, where a tick can go.
    cells.map(|cell| cell.strip_prefix(' ').unwrap_or(cell).trim_end().trim_start()).collect()
}
