//! The documents that are kept with a plan.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use crate::{Error, Format, Result, app::notes::note, decode_plan};

const MAX_DOCUMENTS: usize = 500;
const MAX_BYTES: usize = 16 << 20;

/// The documents that each planning tool writes beside its list of tasks.
fn siblings(format: Format) -> &'static [&'static str] {
    match format {
        Format::SpecKit => {
            &["spec.md", "plan.md", "research.md", "data-model.md", "quickstart.md", "contracts"]
        }
        // A file with ids of either kind may have come from either tool.
        Format::Kiro | Format::OpenSpec => {
            &["requirements.md", "bugfix.md", "proposal.md", "design.md", "specs"]
        }
        _ => &[],
    }
}

/// The texts of the plan's siblings and of the files and folders in `given`, by names that do not clash.
pub(super) fn gather_documents(
    plan: Option<&Path>,
    format: Format,
    given: &[PathBuf],
) -> Result<BTreeMap<String, String>> {
    let beside = plan
        .into_iter()
        .flat_map(|plan| siblings(format).iter().map(|name| plan.with_file_name(name)));
    let beside = beside.filter(|path| path.exists() && Some(path.as_path()) != plan);
    let named = |path: PathBuf| {
        (path.file_name().unwrap_or("context".as_ref()).to_string_lossy().into_owned(), path)
    };
    let mut open: Vec<_> = beside.chain(given.iter().cloned()).map(named).rev().collect();
    let mut documents = BTreeMap::new();
    let mut bytes = 0;
    while let Some((mut name, path)) = open.pop() {
        let fault = |cause: &dyn Display| {
            Error::validation(format!("cannot keep {} with the plan: {cause}", path.display()))
                .with_hint("give --context text files, or small folders of them")
        };
        if path.is_dir() {
            for entry in fs::read_dir(&path).map_err(|cause| fault(&cause))?.flatten() {
                let inner = entry.file_name().to_string_lossy().into_owned();
                if !inner.starts_with('.')
                    && entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file())
                {
                    open.push((format!("{name}/{inner}"), entry.path()));
                }
            }
            continue;
        }
        let mut content = Vec::new();
        let read = fs::File::open(&path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut content));
        read.map_err(|cause| fault(&cause))?;
        let text = match decode_plan(&content) {
            Ok(text) => text,
            Err(_) if given.contains(&path) => return Err(fault(&"it is not UTF-8 text")),
            Err(_) => {
                note(format!(
                    "warning: {} is not text, so it is not kept with the plan",
                    path.display()
                ));
                continue;
            }
        };
        bytes += content.len();
        if bytes > MAX_BYTES || documents.len() == MAX_DOCUMENTS {
            return Err(fault(&format_args!(
                "the limit is {MAX_DOCUMENTS} documents and {} MiB",
                MAX_BYTES >> 20
            )));
        }
        while documents.get(&name).is_some_and(|other| *other != text) {
            name.insert_str(0, "more/");
        }
        documents.insert(name, text);
    }
    Ok(documents)
}
