use super::*;

#[test]
fn a_done_mark_is_read_beside_a_title() {
    for text in [
        "Write ✅",
        "✅ Write",
        "✔️ Write",
        "[x] Write",
        "[DONE] Write",
        "DONE: Write",
        "Write - ✅ COMPLETE",
        "Write ✅ **DONE** (see the log)",
        "Write — done",
        "Write (completed 2026-01-05)",
        "Write [SKIPPED]",
        "Write **DONE**",
        "Write DONE",
        "Write :white_check_mark:",
        "Write（已完成）",
        "~~Write~~",
        "~~Write~~ ✅",
        "~~Write~~ (not needed)",
    ] {
        let (title, mark) = in_title(text);
        assert_eq!((title, mark.map(|it| it.status)), ("Write", Some(Status::Done)), "{text}");
    }
}

#[test]
fn a_sentence_about_being_done_has_no_mark() {
    for text in [
        "Complete the form",
        "Mark the order as COMPLETE",
        "Show ✅ when it passes",
        "Show `✅`",
        "Print ✅ or ❌",
        "Sign up - complete the form",
        "Style the header (fixed)",
        "Parse (done in the worker)",
        "~~Use bcrypt~~ Use argon2",
        "[P] Write",
        "API - PARTIALLY COMPLETE",
        "API NOT YET DONE",
        "API 50% COMPLETE",
    ] {
        for (title, mark) in [in_title(text), in_heading(text)] {
            assert!(title == text && mark.is_none(), "{text}: {mark:?}");
        }
    }
}

#[test]
fn a_fields_value_is_done_open_or_unknown() {
    let statuses = [
        (Status::Done, "complete|**Done**|✅|✅ Shipped (v2)|[x]|100%|deferred|🟢 Done"),
        (
            Status::Open,
            "|-|not started|in_progress|✅ Partially done|90% complete|[ ]|⬜|To Do|✅ Design, ❌ code|Complete when CI passes",
        ),
        (Status::Unknown, "200|purple|Design complete"),
    ];
    for (status, values) in statuses {
        for value in values.split('|') {
            assert_eq!(in_field(value).status, status, "{value}");
        }
    }
}
