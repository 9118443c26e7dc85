//! Creating the file, migrating an older one, and refusing any other.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{
    Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior, config::DbConfig,
};

use crate::{
    plan::error::{Error, ErrorKind, Result, Source},
    store::{batch::too_new, private},
};

/// One of the two files that planloom keeps.
pub(crate) struct Kind {
    /// What its header is marked with.
    pub(crate) application_id: i32,
    /// The script that makes format 1, and then the script that leads to each later format.
    pub(crate) scripts: &'static [&'static str],
}

impl Kind {
    fn format(&self) -> i32 {
        self.scripts.len() as i32
    }
}

/// Each commit writes whole pages, and most commits are much smaller than SQLite's usual page. Older files keep theirs.
const NEW_PAGE_SIZE: u32 = 2048;
/// SQLite starts its journal again after 1,000 pages, each with a small header.
const PAGES_OF_A_FULL_JOURNAL: u64 = 1024;
/// The size of the pieces in which Linux caches a file.
const BLOCK_SIZE: usize = 4096;

pub(crate) fn open(path: &Path, kind: &Kind) -> Result<Connection> {
    if !path.exists() {
        create(path, kind).map_err(|cause| {
            Error::caused(
                ErrorKind::Store,
                format_args!("cannot create the store {}", path.display()),
                cause,
            )
        })?;
    }
    let refuse = |what: &str, hint: &str| {
        Err(Error::new(ErrorKind::Store, format!("{} {what}", path.display())).with_hint(hint))
    };
    let restore_hint = "restore it from a backup, or name a file that does not exist yet";
    let length = path.metadata().map_err(Error::io("read", path))?.len();
    // SQLite would take an empty file for a new database, and delete the journal beside it.
    if length == 0 {
        return refuse(
            "is empty, so it is not a planloom store or has been truncated",
            restore_hint,
        );
    }
    let has_journal = beside(path, "-wal").metadata().is_ok_and(|journal| journal.len() > 0);
    let failed = |cause| failure(path, &cause);
    let mut db = connect(path).map_err(failed)?;
    // SQLite would read the rest of a cut page as zeros. With a journal, it can mend one.
    if !has_journal && !length.is_multiple_of(page_size(&db).map_err(failed)?) {
        return refuse("is damaged, or is not a planloom store: it ends in mid-page", restore_hint);
    }
    let header =
        |name| db.pragma_query_value(None, name, |row| row.get::<_, i32>(0)).map_err(failed);
    let application_id = header("application_id")?;
    let format = header("user_version")?;
    if application_id != kind.application_id {
        return refuse("is another program's database, not a planloom store", restore_hint);
    }
    if !(1..=kind.format()).contains(&format) {
        return Err(too_new(path.display(), format, kind.format()));
    }
    prepare(&db).map_err(failed)?;
    if format < kind.format() {
        migrate(&mut db, kind).map_err(failed)?;
    }
    for file in [path.to_owned(), beside(path, "-wal"), beside(path, "-shm")] {
        private::restrict(&file);
    }
    Ok(db)
}

/// Brings the file up to date in one transaction. Of several processes, all but the first find that done.
fn migrate(db: &mut Connection, kind: &Kind) -> rusqlite::Result<()> {
    let migration = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let format: u16 = migration.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (script, format) in kind.scripts.iter().zip(1..).skip(format.into()) {
        migration.execute_batch(script)?;
        migration.pragma_update(None, "user_version", format)?;
    }
    migration.commit()
}

/// One of the files that SQLite keeps beside the store.
fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into_os_string();
    name.push(ending);
    name.into()
}

/// Builds the store aside and links it into place, so that nobody ever sees half of one.
fn create(path: &Path, kind: &Kind) -> Result<(), Source> {
    let application_id = kind.application_id;
    let format = kind.format();
    let schema = kind.scripts.concat();
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    private::create_folder(folder)?;
    let aside = tempfile::tempdir_in(folder)?;
    let draft = aside.path().join("store");
    let db = Connection::open(&draft)?;
    db.execute_batch(&format!(
        "PRAGMA page_size = {NEW_PAGE_SIZE};
         BEGIN; PRAGMA application_id = {application_id}; PRAGMA user_version = {format}; {schema} COMMIT;
         PRAGMA journal_mode = WAL;"
    ))?;
    db.close().map_err(|(_, cause)| cause)?;
    private::restrict(&draft);
    match tempfile::TempPath::try_from_path(draft)?.persist_noclobber(&path) {
        Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error.into()),
        _ => Ok(fs::File::open(folder)?.sync_all()?),
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    // Closing would otherwise write to a file that is about to be refused.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.busy_timeout(Duration::from_secs(60))?;
    Ok(db)
}

fn prepare(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; SELECT count(*) FROM sqlite_schema;",
    )?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map(drop)
}

/// Pads the journal with zeros to its full length, since overwriting a file syncs about twice as fast as growing it.
///
/// SQLite reads its journal only as far as the checksums hold, so the zeros mean nothing to it.
pub(super) fn lengthen_journal(path: &Path, db: &Connection) -> Result<(), Source> {
    // No other process can add to the journal while this is held.
    let _write_lock = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    let mut journal = fs::File::options().append(true).open(beside(path, "-wal"))?;
    let full_length = PAGES_OF_A_FULL_JOURNAL * page_size(db)?;
    let missing = full_length.saturating_sub(journal.metadata()?.len());
    // After one large write, Linux would cache the file in large pieces, and write a whole piece at each sync.
    for _ in 0..missing / BLOCK_SIZE as u64 {
        journal.write_all(&[0; BLOCK_SIZE])?;
    }
    Ok(())
}

fn page_size(db: &Connection) -> rusqlite::Result<u64> {
    db.pragma_query_value(None, "page_size", |row| row.get::<_, u32>(0)).map(u64::from)
}

pub(crate) fn durability(db: &Connection) -> rusqlite::Result<String> {
    let journal: String = db.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
    let level: u8 = db.pragma_query_value(None, "synchronous", |row| row.get(0))?;
    let level = ["OFF", "NORMAL", "FULL", "EXTRA"].get(usize::from(level)).unwrap_or(&"unknown");
    Ok(format!("journal_mode={journal} synchronous={level}"))
}

/// Has SQLite read every page and index.
pub(crate) fn check(path: &Path, db: &Connection) -> rusqlite::Result<Result<()>> {
    let finding: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if finding == "ok" {
        return Ok(Ok(()));
    }
    let finding = finding.lines().last().unwrap_or_default();
    let message = format!("the store {} is damaged: {finding}", path.display());
    Ok(Err(Error::new(ErrorKind::Store, message)
        .with_hint("restore it from a backup, or move it aside")))
}

/// Says what SQLite's error means for this store.
pub(crate) fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    let error = |what: &str| {
        Error::new(ErrorKind::Store, format!("the store {} {what}: {cause}", path.display()))
    };
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            error("is damaged, or is not a planloom store")
                .with_hint("restore it from a backup, or move it aside")
        }
        Some(ErrorCode::DiskFull) => {
            error("cannot grow").with_hint("free some disk space, then resume")
        }
        Some(ErrorCode::DatabaseBusy) => error("is locked by another process").transient(),
        _ => error("failed"),
    }
}
