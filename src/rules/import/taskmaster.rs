//! Reads Task Master's `tasks.json`.

use std::{collections::HashMap, fmt};

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::{
    Boxes,
    outline::{Outline, Task},
    report::{Place, Warnings},
};
use crate::domain::{
    decision::{DecisionTree, Strategy},
    error::{Error, Result},
};

/// A task's id is repeated in each subtask's key, so it may not be huge.
const MAX_ID_BYTES: usize = 200;
const DEFAULT_TAG: &str = "master";
const DONE_STATUSES: [&str; 3] = ["done", "completed", "cancelled"];

/// The name of a field that ticking adds to a copy of the file, to number the place of the field `key`.
pub(super) fn place_field(key: &str) -> String {
    format!("\u{e000}{key}")
}

pub(super) fn read(
    text: &str,
    tag: Option<&str>,
    warnings: &mut Warnings,
) -> Result<(Strategy, Boxes)> {
    let Fields(fields) = serde_json::from_str(text).map_err(|cause| {
        Place::Line(cause.line()).error(
            format!("not valid JSON: {cause}"),
            "mend the JSON; a plan that starts with `{` is read as a Task Master file",
        )
    })?;
    let mut list = List::default();
    for task in tagged(&fields, tag)? {
        list.add(task, None, warnings)?;
    }
    let mut outline = Outline::new(std::mem::take(&mut list.tasks), warnings)?;
    let needs = list.resolve(&outline, warnings)?;
    let forward = link(&mut outline, &needs);
    let mut strategy = outline.strategy;
    if DecisionTree::new(strategy.clone()).is_err() {
        // Finished work cannot really be waiting for later work, so those edges are the ones to go.
        for (step, forward) in strategy.decisions.iter_mut().zip(forward) {
            if step.skipped && forward > 0 {
                step.after.truncate(step.after.len() - forward);
                let message =
                    "it is done, so its dependencies on later steps are dropped to break a cycle";
                warnings.add(&Place::Task(step.key.to_string()), message);
            }
        }
        DecisionTree::new(strategy.clone()).map_err(|cycle| {
            cycle.with_hint("remove one of these from its task's `dependencies`")
        })?;
    }
    Ok((strategy, outline.boxes))
}

/// The tasks of the tag asked for, or of the likeliest one.
fn tagged<'a>(fields: &'a [(String, Value)], wanted: Option<&str>) -> Result<&'a [Value]> {
    let untagged =
        fields.iter().find_map(|(name, value)| value.as_array().filter(|_| name == "tasks"));
    let tags: Vec<_> = match untagged {
        Some(tasks) => vec![(DEFAULT_TAG, tasks)],
        None => fields
            .iter()
            .filter_map(|(name, value)| Some((name.as_str(), value["tasks"].as_array()?)))
            .collect(),
    };
    let filled = |wanted: Option<&str>| {
        tags.iter().find(|(name, tasks)| wanted.is_none_or(|tag| tag == *name) && !tasks.is_empty())
    };
    let names: Vec<_> = tags.iter().map(|(name, _)| *name).collect();
    let Some(wanted) = wanted.filter(|_| !tags.is_empty()) else {
        let tag = filled(Some(DEFAULT_TAG)).or_else(|| filled(None));
        return tag.map(|(_, tasks)| tasks.as_slice()).ok_or_else(|| {
            Error::validation("the JSON has no tasks")
                .with_hint("put the tasks in a `tasks` array, at the top level or in a tag")
        });
    };
    filled(Some(wanted)).map(|(_, tasks)| tasks.as_slice()).ok_or_else(|| {
        let fault = if names.contains(&wanted) { "has no tasks" } else { "is unknown" };
        Error::validation(format!("the tag {wanted:?} {fault}; the tags are {}", names.join(", ")))
            .with_hint("choose a tag that has tasks")
    })
}

/// One tag's tasks and subtasks, in file order.
#[derive(Default)]
struct List {
    tasks: Vec<Task>,
    /// The ids that each task depends on, as written.
    dependencies: Vec<Vec<String>>,
    /// Each subtask, by its parent and its own id.
    subtasks: HashMap<(usize, String), usize>,
}

impl List {
    fn add(&mut self, json: &Value, parent: Option<usize>, warnings: &mut Warnings) -> Result<()> {
        let index = self.tasks.len();
        let own_id = id_text(&json["id"]).ok_or_else(|| self.missing_id())?;
        let outer = parent.map(|parent| &self.tasks[parent]);
        let id = match outer.and_then(|outer| outer.id.as_ref()) {
            Some(outer) if !own_id.starts_with(&format!("{outer}.")) => format!("{outer}.{own_id}"),
            _ => own_id.clone(),
        };
        let place = Place::Task(id.clone());
        let ticked = json["status"].as_str().is_some_and(|status| DONE_STATUSES.contains(&status));
        let ticked_at = if json.get("status").is_some() { "status" } else { "id" };
        let number = json[place_field(ticked_at)].as_u64().filter(|_| !ticked);
        let boxes = Vec::from_iter(number.map(|number| number as usize));
        let done = ticked || outer.is_some_and(|outer| outer.done);
        if done && !ticked {
            warnings.add(&place, "it is open, but counts as done because its parent is");
        }
        let text = |field| json[field].as_str().map(str::trim).filter(|text| !text.is_empty());
        let title = text("title").unwrap_or(&id).replace(['\r', '\n'], " ");
        let body: Vec<_> =
            ["description", "details", "testStrategy"].into_iter().filter_map(text).collect();
        let dependencies = list(json, "dependencies", &place)?.iter();
        self.dependencies
            .push(dependencies.map(|id| id_text(id).unwrap_or_else(|| id.to_string())).collect());
        let mut subtasks = list(json, "subtasks", &place)?;
        if let Some(parent) = parent {
            self.subtasks.entry((parent, own_id)).or_insert(index);
            if !std::mem::take(&mut subtasks).is_empty() {
                warnings.add(&place, "the subtasks of a subtask are skipped");
            }
        }
        let body = body.join("\n\n");
        self.tasks.push(Task {
            place,
            id: Some(id),
            title,
            body,
            done,
            boxes,
            optional: false,
            parent,
        });
        subtasks.iter().try_for_each(|subtask| self.add(subtask, Some(index), warnings))
    }

    fn missing_id(&self) -> Error {
        let task = self
            .tasks
            .last()
            .map_or("the first task".into(), |last| format!("the entry after {}", last.place));
        Error::validation(format!("{task} has no usable id")).with_hint(format!(
            "give it an `id`: a number, or text of at most {MAX_ID_BYTES} bytes"
        ))
    }

    /// The tasks that each task depends on, less the dependencies that are dropped.
    fn resolve(&self, outline: &Outline, warnings: &mut Warnings) -> Result<Vec<Vec<usize>>> {
        let mut needs = vec![Vec::new(); outline.tasks.len()];
        for (index, (task, ids)) in outline.tasks.iter().zip(&self.dependencies).enumerate() {
            let place = Place::Task(task.key.to_string());
            let done =
                outline.strategy.decisions[task.first..=task.last].iter().all(|step| step.skipped);
            for id in ids {
                let sibling =
                    task.parent.and_then(|parent| self.subtasks.get(&(parent, id.clone())));
                let Some(other) = sibling.copied().or_else(|| outline.find(id)) else {
                    let cause = format!("its dependency {id:.60} is not in the plan");
                    if !done {
                        return Err(place.error(cause, "correct or remove it in `dependencies`"));
                    }
                    warnings.add(&place, format!("{cause}, and is dropped"));
                    continue;
                };
                let its_own = |whom| format!("its dependency on {whom} is dropped");
                if other == index {
                    warnings.add(&place, its_own("itself"));
                } else if task.parent == Some(other) {
                    warnings.add(&place, its_own("its own parent"));
                } else if outline.tasks[other].parent == Some(index) {
                    warnings.add(&place, its_own("its own subtask"));
                } else {
                    needs[index].push(other);
                }
            }
            needs[index].sort_unstable();
            needs[index].dedup();
        }
        Ok(needs)
    }
}

/// Fills in each step's `after`, and returns how many keys at its end point later in the file.
fn link(outline: &mut Outline, needs: &[Vec<usize>]) -> Vec<usize> {
    let mut forward = Vec::new();
    let mut inherited = [None, None];
    for (index, needs) in needs.iter().enumerate() {
        let (earlier, later) = needs.split_at(needs.partition_point(|other| *other < index));
        let [mut earlier, mut later]: [Vec<_>; 2] = [earlier, later]
            .map(|tasks| tasks.iter().map(|other| outline.tasks[*other].key.clone()).collect());
        let task = &outline.tasks[index];
        if !task.is_step {
            inherited = [outline.join(earlier), outline.join(later)];
            continue;
        }
        if task.parent.is_some() {
            earlier.extend(inherited[0].clone());
            later.extend(inherited[1].clone());
        }
        forward.push(later.len());
        outline.strategy.decisions[task.first].after = [earlier, later].concat();
    }
    forward
}

fn id_text(id: &Value) -> Option<String> {
    let text = match id {
        Value::Number(number) => number.to_string(),
        other => other.as_str()?.trim().to_owned(),
    };
    (1..=MAX_ID_BYTES).contains(&text.len()).then_some(text)
}

fn list<'a>(task: &'a Value, field: &str, place: &Place) -> Result<&'a [Value]> {
    match &task[field] {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(place.error(format!("`{field}` is not a list"), "put it in square brackets")),
    }
}

/// A JSON object's fields in file order, which `Value` does not keep.
struct Fields(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
