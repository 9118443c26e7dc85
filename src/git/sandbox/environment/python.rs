//! The user's own Python environment: a virtual one, conda's or the system's.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::Deserialize;

use super::dependencies::is_venv;
use crate::{
    git::sandbox::files::{children, file_name},
    process::{find_program, output_of},
};

/// Tools that keep a project's environment outside it: the lock file, the program, and how to ask it where.
const MANAGERS: [(&str, &str, &[&str]); 2] = [
    ("poetry.lock", "poetry", &["env", "info", "--path"]),
    ("Pipfile.lock", "pipenv", &["--venv"]),
];

#[derive(Debug, Clone)]
pub(super) struct Python {
    /// The virtual environment's folder, if it is one.
    pub venv: Option<PathBuf>,
    pub executable: PathBuf,
    /// The text of `pyvenv.cfg`.
    pub config: String,
    /// The folder under `lib`, such as `python3.11`.
    pub library: String,
    /// Its `site-packages` folders, in the order that it searches them.
    pub packages: Vec<PathBuf>,
    /// The folders that hold its commands.
    pub scripts: Vec<PathBuf>,
}

/// What `interpreter.py` prints.
#[derive(Deserialize)]
struct Description {
    prefix: PathBuf,
    executable: PathBuf,
    version: String,
    library: String,
    packages: Vec<PathBuf>,
    scripts: Vec<PathBuf>,
}

impl Python {
    /// The virtual environment in `folder`, unless it is broken.
    pub(super) fn in_venv(folder: &Path) -> Option<Self> {
        let libraries = children(&folder.join("lib"));
        let library = libraries.iter().rfind(|library| library.join("site-packages").is_dir())?;
        Some(Self {
            venv: Some(folder.to_owned()),
            executable: folder.join("bin/python").canonicalize().ok()?,
            config: fs::read_to_string(folder.join("pyvenv.cfg")).ok()?,
            library: file_name(library).to_owned(),
            packages: vec![library.join("site-packages")],
            scripts: vec![folder.join("bin")],
        })
    }

    /// The virtual environment that is active.
    pub(super) fn active() -> Option<Self> {
        Self::in_venv(&Path::new(&env::var_os("VIRTUAL_ENV")?).canonicalize().ok()?)
    }

    /// The environment of a `checkout` that holds none itself.
    pub(super) async fn outside(checkout: &Path) -> Option<Self> {
        match Self::managed(checkout).await {
            Some(venv) => Some(venv),
            None => Self::on_path(checkout).await,
        }
    }

    /// The virtual environment that the project's package manager has made for `checkout`.
    async fn managed(checkout: &Path) -> Option<Self> {
        let (_, program, arguments) =
            MANAGERS.iter().find(|(lock, ..)| checkout.join(lock).is_file())?;
        let printed = output_of(&find_program(program)?, arguments, checkout).await?;
        Self::in_venv(Path::new(printed.lines().last()?))
    }

    /// The Python that `python3` starts in `checkout`.
    async fn on_path(checkout: &Path) -> Option<Self> {
        let program = find_program("python3")?;
        let prefix = program.parent()?.parent()?;
        if is_venv(prefix) {
            return Self::in_venv(prefix);
        }
        // It may be a version manager's shim, so only Python itself can say where it is.
        let arguments = ["-B", "-c", include_str!("interpreter.py")];
        let printed = output_of(&program, &arguments, checkout).await?;
        let found: Description = serde_json::from_str(printed.lines().last()?).ok()?;
        if is_venv(&found.prefix) {
            return Self::in_venv(&found.prefix);
        }
        let executable = found.executable.canonicalize().ok()?;
        let config = format!(
            "home = {}\ninclude-system-site-packages = false\nversion = {}\n",
            executable.parent()?.display(),
            found.version
        );
        let Description { library, packages, scripts, .. } = found;
        Some(Self { venv: None, executable, config, library, packages, scripts })
    }
}

/// Whether any of `folders` holds Python code or its settings.
pub(super) fn is_used_in(folders: impl Iterator<Item = PathBuf>) -> bool {
    const SETTINGS: [&str; 4] = ["pyproject.toml", "setup.cfg", "requirements.txt", "tox.ini"];
    let mut files = folders.flat_map(|folder| children(&folder));
    files.any(|file| file_name(&file).ends_with(".py") || SETTINGS.contains(&file_name(&file)))
}

/// Whether the untracked `path` may be something that building a package wrote among its sources.
pub(super) fn may_be_built(path: &Path) -> bool {
    let name = file_name(path);
    !name.starts_with('.') && name != "__pycache__"
}

/// Has the packages in `folders` built again when they are next installed.
///
/// uv remembers a build by the times of these files, even once what it wrote has been removed.
pub(super) fn invalidate_builds(folders: impl Iterator<Item = PathBuf>) -> io::Result<()> {
    for file in
        folders.flat_map(|folder| ["pyproject.toml", "setup.py"].map(|name| folder.join(name)))
    {
        if file.symlink_metadata().is_ok_and(|file| file.is_file()) {
            File::open(file)?.set_modified(SystemTime::now())?;
        }
    }
    Ok(())
}
