//! What the tools call each part of a task. Of two names that a task has, the first counts.

/// The list of tasks, at the top of a file.
pub(super) const LIST: &[&str] = &[
    "tasks",
    "todos",
    "userStories",
    "user_stories",
    "stories",
    "features",
    "issues",
    "phases",
    "milestones",
    "epics",
    "steps",
    "items",
];
/// The title of the whole plan.
pub(super) const PLAN_TITLE: &[&str] = &["title", "name", "project", "projectName"];

pub(super) const ID: &[&str] = &["id", "task_id", "taskId", "key"];
pub(super) const TITLE: &[&str] = &["title", "content", "name", "task", "summary", "subject"];
/// Text that is shown with no label. If there is no title, its first line serves.
pub(super) const DETAILS: &[&str] = &["description", "details", "testStrategy"];
pub(super) const STATUS: &[&str] = &["status", "state"];
/// True once the task is done.
pub(super) const DONE_FLAG: &[&str] =
    &["passes", "completed", "done", "complete", "passed", "isDone", "is_done", "isCompleted"];
pub(super) const SUBTASKS: &[&str] =
    &["subtasks", "tasks", "todos", "children", "stories", "userStories"];
pub(super) const PARENT: &[&str] = &["parent", "parent_id", "parentId"];
pub(super) const DEPENDENCIES: &[&str] = &[
    "dependencies",
    "depends_on",
    "dependsOn",
    "deps",
    "blocked_by",
    "blockedBy",
    "needs",
    "after",
];
/// In a dependency that is an object: the task that it names, and its kind.
pub(super) const DEPENDENCY_ID: &[&str] = &["depends_on_id", "id"];
pub(super) const DEPENDENCY_KIND: &[&str] = &["type", "dependency_type"];
pub(super) const PRIORITY: &[&str] = &["priority"];
/// Neighbours with the same number, above 0, may run side by side.
pub(super) const PARALLEL: &[&str] = &["parallel_group"];

/// What a tool keeps for itself, and no actor needs.
const BOOKKEEPING: &[&str] = &[
    "assignee",
    "branchName",
    "close_reason",
    "compaction_level",
    "complexity",
    "content_hash",
    "created_by",
    "expansionPrompt",
    "isProject",
    "issue_type",
    "metadata",
    "original_size",
    "owner",
    "parentTaskId",
    "recommendedSubtasks",
    "source_repo",
];

/// Whether a field holds something for the task's actor that no list above accounts for.
pub(super) fn is_extra(name: &str) -> bool {
    let known =
        [ID, DETAILS, STATUS, DONE_FLAG, PARENT, DEPENDENCIES, PRIORITY, PARALLEL, BOOKKEEPING];
    let is_counter_or_time = ["_at", "At", "_count"].iter().any(|ending| name.ends_with(ending));
    !is_counter_or_time && !known.iter().any(|names| names.contains(&name))
}
