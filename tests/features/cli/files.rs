//! The developer's files and folders, and the notes that scripts leave.

use std::{fs, path::Path};

use cucumber::{gherkin::Step, given, then, when};

use super::{
    developer::Developer,
    helpers::{contents, joined, unescape, write, write_script},
};
use crate::support::list;

#[given(expr = "the file {string}:")]
fn the_file(me: &mut Developer, name: String, step: &Step) {
    write(&me.project().join(name), contents(step));
}

#[given(regex = r#"^I have written "(.*)" to "([^"]*)"(?: in (.*))?$"#)]
#[when(regex = r#"^I have written "(.*)" to "([^"]*)"(?: in (.*))?$"#)]
async fn i_have_written(me: &mut Developer, text: String, names: String, folder: String) {
    let folder = me.locate(&folder).await;
    for name in list(&names) {
        write(&folder.join(name), &(unescape(&text) + "\n"));
    }
}

#[given(regex = r#"^I have added the line "(.*)" to "([^"]*)"(?: in (.*))?$"#)]
#[when(regex = r#"^I have added the line "(.*)" to "([^"]*)"(?: in (.*))?$"#)]
async fn i_have_added(me: &mut Developer, line: String, name: String, folder: String) {
    let path = me.locate(&folder).await.join(name);
    let text = fs::read_to_string(&path).unwrap();
    write(&path, &format!("{text}{line}\n"));
}

#[given(regex = r#"^I have created "([^"]*)"(?: in (.*))?$"#)]
#[when(regex = r#"^I have created "([^"]*)"(?: in (.*))?$"#)]
async fn i_have_created(me: &mut Developer, names: String, folder: String) {
    let folder = me.locate(&folder).await;
    for name in list(&names) {
        write(&folder.join(name), "");
    }
}

#[given(regex = r#"^I have deleted "([^"]*)"(?: in (.*))?$"#)]
#[when(regex = r#"^I have deleted "([^"]*)"(?: in (.*))?$"#)]
async fn i_have_deleted(me: &mut Developer, names: String, folder: String) {
    let folder = me.locate(&folder).await;
    for name in list(&names) {
        let path = folder.join(name);
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else {
            fs::remove_file(path).unwrap();
        }
    }
}

#[given(regex = r#"^I have copied "(.*)" to "(.*)"$"#)]
async fn i_have_copied(me: &mut Developer, from: String, to: String) {
    me.ask(&format!("cp -a '{from}' '{to}'")).await;
}

#[given(expr = "I have replaced {string} with {string} in {string}")]
#[when(expr = "I have replaced {string} with {string} in {string}")]
fn i_have_replaced(me: &mut Developer, old: String, new: String, name: String) {
    let path = me.project().join(name);
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(&old), "{text}");
    fs::write(path, text.replace(&old, &new)).unwrap();
}

/// Deletes the first line that has the words, and all after it.
#[given(regex = r#"^I have cut "(.*)" off at "(.*)"$"#)]
async fn i_have_cut(me: &mut Developer, name: String, words: String) {
    me.ask(&format!("sed -i '/{words}/,$d' '{name}'")).await;
}

#[when(regex = r#"^I have kept both sides of the conflict in "([^"]*)" in (.*)$"#)]
async fn i_keep_both_sides(me: &mut Developer, name: String, folder: String) {
    me.ask_in(&folder, &format!("sed -i '/^[<=>]/d' '{name}'")).await;
}

#[given(regex = r#"^a program "(.*)" that prints "(.*)", with a link to it at "(.*)"$"#)]
fn a_linked_program(me: &mut Developer, name: String, words: String, link: String) {
    write_script(&me.project().join(&name), &format!("echo {words}"));
    let target = Path::new(&name).file_name().unwrap();
    std::os::unix::fs::symlink(target, me.project().join(link)).unwrap();
}

#[then(regex = r#"^the program "(.*)" still prints "(.*)"$"#)]
async fn the_program_prints(me: &mut Developer, name: String, words: String) {
    me.expect_lines(&name, &words).await;
}

/// Hidden files are left out.
#[then(
    regex = r#"^(my checkout|the worktree of "\w+"|the folder "[^"]*")(?: in (.*))? holds "(.*)"$"#
)]
async fn holds(me: &mut Developer, folder: String, parent: String, names: String) {
    let listing = if parent.is_empty() {
        me.ask_in(&folder, "ls").await
    } else {
        me.ask_in(&parent, &format!("ls {}", folder.trim_start_matches("the folder "))).await
    };
    assert_eq!(joined(&listing), names, "{:#?}", me.last);
}

#[then(regex = r#"^the folder "(.*)" holds nothing but "(.*)"$"#)]
async fn holds_nothing_but(me: &mut Developer, folder: String, names: String) {
    me.expect_lines(&format!("ls -A '{folder}'"), &names).await;
}

#[then(regex = r#"^(in time )?there is (a|no) file "([^"]*)"(?: in (.*))?$"#)]
async fn there_is_a_file(
    me: &mut Developer,
    in_time: String,
    article: String,
    name: String,
    folder: String,
) {
    let path = me.locate(&folder).await.join(name);
    expect_path(me, &in_time, &article, &path).await;
}

async fn expect_path(me: &Developer, in_time: &str, article: &str, path: &Path) {
    let not = if article == "no" { "!" } else { "" };
    me.expect(!in_time.is_empty(), &format!("test {not} -e {path:?}"), |_| true).await;
}

#[then(regex = r#"^no file is named with "(.*)"$"#)]
async fn no_file_is_named(me: &mut Developer, words: String) {
    me.expect(false, "ls -R", |names| !names.contains(&words)).await;
}

#[given(regex = r"^I remember where (.*) is$")]
async fn i_remember_where(me: &mut Developer, folder: String) {
    let path = me.locate(&folder).await;
    me.remembered.insert(folder, path.display().to_string());
}

#[then(regex = r"^(.*) is gone$")]
fn is_gone(me: &mut Developer, folder: String) {
    assert!(!Path::new(&me.remembered[&folder]).exists());
}

#[then(regex = r#"^"(.*)" is executable$"#)]
async fn is_executable(me: &mut Developer, name: String) {
    me.ask(&format!("test -x '{name}'")).await;
}

#[then(regex = r#"^"(.*)" has (\d+) lines? that ends? in CRLF$"#)]
fn has_crlf(me: &mut Developer, name: String, count: usize) {
    let text = fs::read_to_string(me.project().join(name)).unwrap();
    assert_eq!(text.matches("\r\n").count(), count, "{text:?}");
}

#[then(regex = r#"^"(.*)" has gained the numbers from 1 to (\d+), in order$"#)]
async fn has_gained_numbers(me: &mut Developer, name: String, last: u32) {
    me.ask(&format!("(echo start; seq {last}) | cmp - '{name}'")).await;
}

#[then(regex = r#"^of the steps' files, only "(.*)" holds "(.*)"$"#)]
async fn only_one_file_holds(me: &mut Developer, name: String, words: String) {
    me.expect_lines(&format!("grep -l '{words}' T*"), &name).await;
}

#[then(regex = r#"^a conflict is marked in "([^"]*)" in (.*)$"#)]
async fn a_conflict_is_marked(me: &mut Developer, name: String, folder: String) {
    me.ask_in(&folder, &format!("grep '^<<<<<<<' '{name}'")).await;
}

#[then("no conflict is marked in my files or in planloom's")]
async fn no_conflict_is_marked(me: &mut Developer) {
    me.ask(r#"! grep -r '<<<<<<<' . "$PLANLOOM_HOME" --exclude-dir=.git"#).await;
}

/// The scripts note each file's inode and times.
#[then("steps 1 and 2 saw the very same files, not new copies")]
async fn steps_saw_the_same_files(me: &mut Developer) {
    me.ask(r#"cmp "$NOTES/times-1" "$NOTES/times-2""#).await;
}

#[given(regex = r#"^I have left the note "(.*)"$"#)]
#[when(regex = r#"^I have left the note "(.*)"$"#)]
fn i_have_left_a_note(me: &mut Developer, name: String) {
    write(&me.note(&name), "");
}

#[given(regex = r#"^I have removed the note "(.*)"$"#)]
#[when(regex = r#"^I have removed the note "(.*)"$"#)]
fn i_have_removed_a_note(me: &mut Developer, name: String) {
    fs::remove_file(me.note(&name)).unwrap();
}

#[when(regex = r#"^I read the note "(.*)"$"#)]
async fn i_read_a_note(me: &mut Developer, name: String) {
    me.last = me.run(&format!("cat {:?}", me.note(&name))).await;
}

#[given(regex = r#"^(in time )?there is (a|no) note "(.*)"$"#)]
#[when(regex = r#"^(in time )?there is (a|no) note "(.*)"$"#)]
#[then(regex = r#"^(in time )?there is (a|no) note "(.*)"$"#)]
async fn there_is_a_note(me: &mut Developer, in_time: String, article: String, name: String) {
    expect_path(me, &in_time, &article, &me.note(&name)).await;
}

#[given(regex = r#"^in time the note "(.*)" is written$"#)]
#[then(regex = r#"^in time the note "(.*)" is written$"#)]
async fn the_note_is_written(me: &mut Developer, name: String) {
    me.expect(true, &format!("cat {:?}", me.note(&name)), |text| !text.is_empty()).await;
}

/// A note that is missing has no lines.
#[then(regex = r#"^(in time )?the note "(.*)" has (\d+) lines?$"#)]
async fn the_note_has_lines(me: &mut Developer, in_time: String, name: String, count: usize) {
    let script = format!("cat {:?} || true", me.note(&name));
    me.expect(!in_time.is_empty(), &script, |text| text.matches('\n').count() == count).await;
}
