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
const TASK_NAMES: &str =
    "task|tasks|task name|step|todo|action|work item|tarea|tâche|aufgabe|tarefa|задача|任务|タスク";
const WORK_NAMES: &str = "title|story|phase|milestone|stage|item|deliverable|work";
/// The names of the column that holds the title, likeliest first.
const TITLE_NAMES: [&str; 3] = [TASK_NAMES, WORK_NAMES, "name|description|summary"];
const MOST_COLUMNS: usize = 100;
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
            let first_row = start + 2;
            for (position, row) in read_table(&cells(header.text), &body) {
                rows.insert(first_row + position, row);
            }
        }
        start += run.len();
    }
    rows
}

/// The rows that are tasks, each with its position in `body`.
fn read_table<'a>(header: &[&str], body: &[Vec<&'a str>]) -> Vec<(usize, Row<'a>)> {
    let Some(columns) = Columns::find(header, body) else { return Vec::new() };
    let mut position_of_id = HashMap::new();
    if let Some(id) = columns.id {
        position_of_id.extend(column(body, id).zip(0..));
    }
    let mut rows = Vec::new();
    for (position, cells) in body.iter().enumerate() {
        let is_later = |id: &str| position_of_id.get(id).is_some_and(|other| *other > position);
        if let Some(row) = columns.read_row(header, cells, is_later) {
            rows.push((position, row));
        }
    }
    rows
}

/// Which column of a table holds what.
struct Columns {
    count: usize,
    status: usize,
    id: Option<usize>,
    title: usize,
    dependencies: Option<usize>,
    /// Whether a column's name says that the rows are work.
    is_work: bool,
}

impl Columns {
    /// `None` if no column holds a status, or none a title.
    fn find(header: &[&str], body: &[Vec<&str>]) -> Option<Self> {
        let names: Vec<_> =
            header.iter().take(MOST_COLUMNS).map(|name| plain_words(name)).collect();
        let count = names.len();
        let status = (0..count).find(|index| holds_statuses(&names[*index], body, *index))?;
        let others = || (0..count).filter(|index| *index != status);
        let holds_ids = |index: &usize| {
            column(body, *index).filter(|cell| is_id(cell)).count() * 2 > body.len()
        };
        let id = others().next().filter(holds_ids);
        let texts = || others().filter(|index| !holds_ids(index));
        let named_title =
            TITLE_NAMES.iter().find_map(|known| texts().find(|it| is_among(&names[*it], known)));
        let title = named_title.or_else(|| texts().next()).or(id)?;
        let dependencies =
            names.iter().position(|name| name.starts_with("depend") || name == "blocked by");
        let is_work =
            names.iter().any(|name| is_among(name, TASK_NAMES) || is_among(name, WORK_NAMES));
        Some(Self { count, status, id, title, dependencies, is_work })
    }

    /// `is_later` says whether an id is that of a row further down.
    fn read_row<'a>(
        &self,
        header: &[&str],
        cells: &[&'a str],
        is_later: impl Fn(&str) -> bool,
    ) -> Option<Row<'a>> {
        let cell = |index: usize| cells.get(index).copied().filter(|cell| !cell.is_empty());
        let (title, beside_title) = status::in_title(cell(self.title)?);
        let stated = status::in_field(cells.get(self.status)?);
        // A row that only has a title heads the rows below it.
        let lacks_id = self.id.is_some_and(|id| cell(id).is_none());
        if lacks_id && stated.written.is_empty() {
            return None;
        }
        let details: Vec<_> = (0..self.count)
            .filter(|index| {
                *index != self.status && *index != self.title && Some(*index) != self.id
            })
            .filter_map(|index| Some(format!("{:.LONGEST_NAME$}: {}", header[index], cell(index)?)))
            .collect();
        let id = self.id.and_then(cell).map(|id| id.trim_matches(['*', '`', '~', '.', '#']));
        let dependencies = self.dependencies.and_then(cell).unwrap_or_default();
        Some(Row {
            id: id.filter(|id| is_id(id)),
            title,
            details: details.join("\n"),
            mark: beside_title.filter(Mark::is_done).unwrap_or(stated),
            caption: format!("{:.LONGEST_NAME$} {}", header[0], cells[0]),
            is_work: self.is_work,
            needs_a_later_row: dependencies.split([',', ' ']).any(is_later),
        })
    }
}

fn column<'a>(body: &[Vec<&'a str>], index: usize) -> impl Iterator<Item = &'a str> {
    body.iter().filter_map(move |row| row.get(index).copied())
}

/// Whether the column at `index` is named for a status and has a known one, or has only boxes.
fn holds_statuses(name: &str, body: &[Vec<&str>], index: usize) -> bool {
    let is_named = is_among(name, STATUS_NAMES) || is_among(name, OTHER_STATUS_NAMES);
    let is_known = |cell: &str| status::in_field(cell).status != Status::Unknown;
    let is_box = |cell: &str| status::in_box(cell).is_some_and(|(_, rest)| rest.is_empty());
    (is_named && column(body, index).any(is_known)) || column(body, index).all(is_box)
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
