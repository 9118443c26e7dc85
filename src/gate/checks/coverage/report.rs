//! Reads LCOV and Cobertura, and finds the files that they speak of.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use quick_xml::{Reader, escape::unescape, events::Event};

use crate::{
    gate::run::files::{attribute, lines},
    plan::error::Source,
};

#[derive(Default)]
pub(super) struct CoverageReport {
    /// The folders that its names start from.
    sources: Vec<String>,
    /// The name of each file, and its lines that ran.
    pub files: Vec<(String, BTreeSet<usize>)>,
}

impl CoverageReport {
    pub(super) fn read(path: &Path) -> Result<Self, Source> {
        let first = lines(path)?.find(|line| !line.as_ref().is_ok_and(|it| it.trim().is_empty()));
        match first.ok_or("it is empty")??.trim_start_matches(['\u{feff}', ' ']) {
            line if line.starts_with('<') => Self::cobertura(path),
            line if ["#", "TN:", "SF:"].iter().any(|it| line.starts_with(it)) => Self::lcov(path),
            _ => Err("it is neither LCOV nor Cobertura".into()),
        }
    }

    fn lcov(path: &Path) -> Result<Self, Source> {
        let mut report = Self::default();
        let mut in_record = false;
        for line in lines(path)? {
            let line = line?;
            match line.trim().split_once(':') {
                Some(("SF", name)) => {
                    in_record = true;
                    report.files.push((name.to_owned(), BTreeSet::new()));
                }
                Some(("DA", fields)) => {
                    let mut fields = fields.split(',');
                    report.add_line(fields.next().unwrap_or(""), fields.next().unwrap_or(""))?;
                }
                None if line.trim() == "end_of_record" => in_record = false,
                _ => {}
            }
        }
        if in_record { Err("it is cut short".into()) } else { Ok(report) }
    }

    fn cobertura(path: &Path) -> Result<Self, Source> {
        let mut reader = Reader::from_file(path)?;
        reader.config_mut().expand_empty_elements = true;
        let mut report = Self::default();
        let mut buffer = Vec::new();
        let mut text = String::new();
        loop {
            match reader.read_event_into(&mut buffer)? {
                Event::Start(element) => {
                    let required = |name| -> Result<String, Source> {
                        Ok(attribute(&element, name)?.ok_or("it is not Cobertura")?)
                    };
                    match element.name().as_ref() {
                        "class" => report.files.push((required("filename")?, BTreeSet::new())),
                        "line" => report.add_line(&required("number")?, &required("hits")?)?,
                        _ => {}
                    }
                    text.clear();
                }
                Event::Text(part) => text += &part,
                Event::CData(part) => text += &part,
                Event::GeneralRef(name) => text += &unescape(&format!("&{};", &*name))?,
                Event::End(element) => match element.name().as_ref() {
                    "source" => report.sources.push(text.trim().to_owned()),
                    "coverage" => return Ok(report),
                    _ => {}
                },
                Event::Eof => return Err("it is cut short, or is not Cobertura".into()),
                _ => {}
            }
            buffer.clear();
        }
    }

    fn add_line(&mut self, line: &str, hits: &str) -> Result<(), Source> {
        let (_, covered) = self.files.last_mut().ok_or("it has a line of no file")?;
        let (Ok(line), Ok(hits)) = (line.parse::<usize>(), hits.parse::<f64>()) else {
            return Err("a line's number or count is not a number".into());
        };
        if hits > 0.0 {
            covered.insert(line);
        }
        Ok(())
    }

    /// Where the file `name` is within `root`, unless the report may mean one outside it.
    ///
    /// A relative name is from the nearest folder above `report` that has such a file.
    pub(super) fn locate(&self, name: &str, report: &Path, root: &Path) -> Option<PathBuf> {
        let from = |source: &str| {
            let folders = report.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
            folders.chain([root]).find_map(|it| fs::canonicalize(it.join(source).join(name)).ok())
        };
        let found: Vec<_> = match &self.sources[..] {
            [] => from("").into_iter().collect(),
            sources => sources.iter().filter_map(|source| from(source)).collect(),
        };
        let inside: Option<Vec<_>> = found.iter().map(|it| it.strip_prefix(root).ok()).collect();
        Some(inside?.first()?.to_path_buf())
    }
}
