//! An overlay: a new virtual environment that sees the packages of the user's own.
//!
//! Editable installs lead into the worktree there, and whatever is installed stays in the overlay.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use super::{python::Python, relocate::Relocation};
use crate::{
    git::sandbox::files::{children, file_name, remove},
    process::find_program,
};

/// The Python module `planloom_tree`.
pub(crate) const PYTHON_REDIRECT: &str = include_str!("../planloom_tree.py");

/// `.pth` files run in order of name, and others may import from the folders that this one adds.
const FIRST_PTH: &str = "000-planloom.pth";

/// Linux cuts a longer `#!` line short.
const LONGEST_SHEBANG: usize = 127;

pub(super) struct Overlay<'a> {
    pub python: &'a Python,
    /// Where the overlay goes.
    pub folder: &'a Path,
    /// From the checkout to the worktree.
    pub relocation: &'a Relocation,
}

impl Overlay<'_> {
    pub(super) fn create(&self) -> io::Result<()> {
        remove(self.folder)?;
        let packages = self.folder.join("lib").join(&self.python.library).join("site-packages");
        fs::create_dir_all(&packages)?;
        fs::create_dir(self.folder.join("bin"))?;
        symlink("lib", self.folder.join("lib64"))?;
        fs::write(self.folder.join("pyvenv.cfg"), &self.python.config)?;
        fs::write(self.folder.join(".gitignore"), "*\n")?;
        self.write_packages(&packages)?;
        self.write_commands()
    }

    fn write_packages(&self, packages: &Path) -> io::Result<()> {
        let mut first = String::new();
        for original in &self.python.packages {
            first += &format!("{}\n", original.display());
            // The original is itself an overlay if planloom was started in a worktree.
            let inherited = fs::read_to_string(original.join(FIRST_PTH)).unwrap_or_default();
            first.extend(inherited.split_inclusive('\n').filter(|line| line.starts_with('/')));
        }
        for original in self.python.packages.iter().rev().flat_map(|folder| children(folder)) {
            if sets_the_import_path(file_name(&original))
                && let Ok(text) = fs::read_to_string(&original)
            {
                let moved = self.relocation.text(&text, self.python.venv.as_deref());
                fs::write(packages.join(file_name(&original)), moved)?;
            }
        }
        // A JSON string is a Python string too.
        let tree = serde_json::to_string(&self.relocation.to.to_string_lossy())?;
        first += &format!("import planloom_tree; planloom_tree.start_overlay({tree})\n");
        fs::write(packages.join("planloom_tree.py"), PYTHON_REDIRECT)?;
        fs::write(packages.join(FIRST_PTH), first)
    }

    fn write_commands(&self) -> io::Result<()> {
        let bin = self.folder.join("bin");
        for name in ["python", "python3", &self.python.library] {
            symlink(&self.python.executable, bin.join(name))?;
        }
        for original in self.python.scripts.iter().flat_map(|folder| children(folder)) {
            let copy = bin.join(original.file_name().unwrap_or_default());
            if !copy.exists() && original.is_file() {
                self.write_command(&original, &copy)?;
            }
        }
        // uv makes environments with no pip, and the next one on PATH would install in the user's.
        for name in ["pip", "pip3"].into_iter().filter(|name| !bin.join(name).exists()) {
            if let Some(pip) = find_program(name) {
                let python = quoted(&bin.join("python"));
                let script = format!("#!/bin/sh\nexec {} --python {python} \"$@\"\n", quoted(&pip));
                write_script(&bin.join(name), &script)?;
            }
        }
        Ok(())
    }

    fn write_command(&self, original: &Path, copy: &Path) -> io::Result<()> {
        let script = read_script(original);
        if let Some(body) = script.as_deref().and_then(|script| self.python_body(script)) {
            return write_script(copy, &format!("{}\n{body}", self.shebang()));
        }
        // Outside a virtual environment, the other commands in the folder are not Python's.
        let Some(venv) = &self.python.venv else { return Ok(()) };
        let relocation = Relocation { from: venv.clone(), to: self.folder.to_owned() };
        match script {
            Some(script) => write_script(copy, &relocation.text(&script, None)),
            None => symlink(original, copy),
        }
    }

    /// What follows the launcher of `script`, if this Python is what it launches.
    fn python_body<'s>(&self, script: &'s str) -> Option<&'s str> {
        let (shebang, body) = script.strip_prefix("#!")?.split_once('\n')?;
        // Installers write this form where a path is too long for `#!`, or holds a space.
        if let Some(launcher) = body.strip_prefix("'''exec' ") {
            let (_, rest) = launcher.split_once("' '''\n")?;
            return if self.python.venv.is_some() { Some(rest) } else { None };
        }
        let program = Path::new(shebang.split_whitespace().next()?);
        let is_in_venv = self.python.venv.is_some() && file_name(program).starts_with("python");
        (is_in_venv || program.canonicalize().ok()? == self.python.executable).then_some(body)
    }

    fn shebang(&self) -> String {
        let python = self.folder.join("bin/python");
        let plain = format!("#!{}", python.display());
        if plain.len() <= LONGEST_SHEBANG && !plain.contains(char::is_whitespace) {
            return plain;
        }
        // The shell runs the second line, and Python takes it for a string.
        format!("#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''", quoted(&python))
    }
}

/// An old-style namespace file is left out, since it only works in its own folder.
fn sets_the_import_path(name: &str) -> bool {
    let is_finder = name.contains("_editable_") && name.ends_with(".py");
    is_finder || (name.ends_with(".pth") && !name.ends_with("-nspkg.pth"))
}

/// The text of a script, or of a file that activates an environment. A program has none.
fn read_script(path: &Path) -> Option<String> {
    let mut start = [0; 2];
    File::open(path).ok()?.read_exact(&mut start).ok()?;
    if start != *b"#!" && !file_name(path).starts_with("activate") {
        return None;
    }
    fs::read_to_string(path).ok()
}

fn write_script(path: &Path, text: &str) -> io::Result<()> {
    fs::write(path, text)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
