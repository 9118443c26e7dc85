//! How a check puts a plugin of its own into pytest.

use std::{
    ffi::OsString,
    fs,
    path::{self, Path, PathBuf},
};

use crate::plan::error::{Error, Result};

/// A pytest plugin for one run. It leaves what it finds in its own folder.
pub(crate) struct Plugin {
    pub folder: PathBuf,
}

impl Plugin {
    /// Puts `source` in a fresh folder, in `logs`, for the run called `run`.
    pub(crate) fn install(logs: &Path, run: &str, source: &str) -> Result<Self> {
        let folder = logs.join(format!("{run}-plugin"));
        let install = || {
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            let package = folder.join("planloom_check-0.dist-info");
            fs::create_dir_all(&package)?;
            fs::write(package.join("METADATA"), "Name: planloom_check\nVersion: 0\n")?;
            let entry = "[pytest11]\nplanloom_check = planloom_check\n";
            fs::write(package.join("entry_points.txt"), entry)?;
            fs::write(folder.join("planloom_check.py"), source)?;
            path::absolute(&folder)
        };
        Ok(Self { folder: install().map_err(Error::io("write in", &folder))? })
    }

    /// The variable that makes a run load it.
    pub(crate) fn env(&self) -> Vec<(String, OsString)> {
        vec![("PLANLOOM_PLUGIN".into(), self.folder.clone().into())]
    }
}
