//! Turns the coverage that node itself records into LCOV.

use std::{collections::BTreeSet, fs, io, path::Path};

use serde::Deserialize;

/// What one process leaves in `$NODE_V8_COVERAGE`.
#[derive(Deserialize)]
struct Profile {
    result: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Block>,
}

/// Its offsets count UTF-16 units.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    start_offset: usize,
    end_offset: usize,
    count: u64,
}

/// Reads the profiles in `folder/v8`, and writes `folder/node.lcov` if they ran any of `tree`.
pub(super) fn convert(folder: &Path, tree: &Path) -> io::Result<()> {
    let mut report = String::new();
    for entry in fs::read_dir(folder.join("v8")).into_iter().flatten() {
        // A process that was killed leaves half a profile.
        let Ok(profile) = serde_json::from_slice::<Profile>(&fs::read(entry?.path())?) else {
            continue;
        };
        for script in profile.result {
            let Some(url) = script.url.strip_prefix("file://") else { continue };
            let url = url.split('?').next().unwrap_or(url);
            let path = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
            let is_own = Path::new(&*path).starts_with(tree) && !path.contains("/node_modules/");
            if is_own && let Ok(text) = fs::read_to_string(&*path) {
                report += &format!("SF:{path}\n");
                report.extend(
                    script.covered_lines(&text).iter().map(|line| format!("DA:{line},1\n")),
                );
                report += "end_of_record\n";
            }
        }
    }
    if report.is_empty() { Ok(()) } else { fs::write(folder.join("node.lcov"), report) }
}

impl Script {
    /// A line of code is covered if the innermost block around its start ran.
    fn covered_lines(&self, text: &str) -> BTreeSet<usize> {
        let mut starts = Vec::new();
        let mut offset = 0;
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let code = line.trim_start();
            if !code.is_empty()
                && !["//", "/*", "*"].iter().any(|comment| code.starts_with(comment))
            {
                starts.push((offset + line.len() - code.len(), number));
            }
            offset += line.encode_utf16().count();
        }
        let mut blocks: Vec<_> =
            self.functions.iter().flat_map(|function| &function.ranges).collect();
        blocks.sort_by_key(|block| (block.start_offset, usize::MAX - block.end_offset));
        let mut covered = BTreeSet::new();
        for block in blocks {
            let first = starts.partition_point(|(start, _)| *start < block.start_offset);
            for (_, line) in
                starts[first..].iter().take_while(|(start, _)| *start < block.end_offset)
            {
                if block.count > 0 {
                    covered.insert(*line)
                } else {
                    covered.remove(line)
                };
            }
        }
        covered
    }
}
