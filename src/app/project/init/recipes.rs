//! The ways to test a project that its own files point to.

use std::{env, fs, path::Path};

use serde_json::Value;

use crate::{app::text::quoted, process::find_program};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Recipe {
    pub test: String,
    pub setup: Option<String>,
    /// What to add to the setup if the tests cannot do without the project's build.
    pub build: Option<String>,
}

impl Recipe {
    fn new(test: impl Into<String>) -> Self {
        Self { test: test.into(), setup: None, build: None }
    }
}

/// A lock file, the package manager that writes it, and how that installs from it.
const NODE_MANAGERS: [(&str, &str, &str); 6] = [
    (
        "pnpm-lock.yaml",
        "pnpm",
        "pnpm install --frozen-lockfile --prefer-offline --config.confirmModulesPurge=false",
    ),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun run", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun run", "bun install --frozen-lockfile"),
    // `npm ci` would throw away the packages that a worktree already has.
    ("package-lock.json", "npm", "npm install --no-save --prefer-offline --no-audit --no-fund"),
    ("npm-shrinkwrap.json", "npm", "npm install --no-save --prefer-offline --no-audit --no-fund"),
];
const PYTHON_MANAGERS: [(&str, &str, &str); 4] = [
    ("uv.lock", "uv", "uv sync --frozen"),
    ("poetry.lock", "poetry", "poetry install"),
    ("pdm.lock", "pdm", "pdm sync"),
    ("Pipfile.lock", "pipenv", "pipenv sync --dev"),
];

/// What `npm init` writes in place of a test command.
const PLACEHOLDER: &str = "no test specified";

/// The likeliest comes first. `ignored` is what git ignores in the checkout.
pub(super) fn recipes_for(root: &Path, ignored: &[String]) -> Vec<Recipe> {
    let project = Project(root);
    let mut recipes = Vec::new();
    if project.mentions("Cargo.toml", "[workspace]") {
        recipes.push(Recipe::new("cargo test --workspace"));
    }
    if project.has("Cargo.toml") {
        recipes.push(Recipe::new("cargo test"));
    }
    if project.has("go.mod") {
        recipes.push(Recipe::new("go test ./..."));
    }
    recipes.extend(project.python_recipes(ignored));
    recipes.extend(project.node_recipes());
    if project.text("Makefile").lines().any(|line| line.starts_with("test:")) {
        recipes.push(Recipe::new("make test"));
    }
    recipes
}

struct Project<'a>(&'a Path);

impl Project<'_> {
    fn has(&self, path: &str) -> bool {
        self.0.join(path).exists()
    }

    fn text(&self, path: &str) -> String {
        let bytes = fs::read(self.0.join(path)).unwrap_or_default();
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }

    fn mentions(&self, path: &str, word: &str) -> bool {
        self.text(path).contains(word)
    }

    /// The paths of what is in `folder`, less what is hidden.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let shown = names.filter(|name| !name.starts_with('.'));
        let mut paths: Vec<_> =
            shown.map(|name| Path::new(folder).join(name).display().to_string()).collect();
        paths.sort();
        paths
    }

    fn node_recipes(&self) -> Vec<Recipe> {
        let package: Value = serde_json::from_str(&self.text("package.json")).unwrap_or_default();
        let has_script = |name: &str| {
            package["scripts"][name].as_str().is_some_and(|it| !it.contains(PLACEHOLDER))
        };
        let is_workspace = package.get("workspaces").is_some() || self.has("pnpm-workspace.yaml");
        let locked = NODE_MANAGERS.iter().find(|(lock, ..)| self.has(lock));
        let manager = locked.map_or("npm", |(_, manager, _)| manager);
        let is_new_yarn = manager == "yarn" && self.mentions("yarn.lock", "__metadata:");
        let in_each_package = |script: &str| match manager {
            "pnpm" => format!("pnpm --recursive --no-bail run {script}"),
            "yarn" if is_new_yarn => {
                format!("yarn workspaces foreach --all --topological run {script}")
            }
            "yarn" => format!("yarn workspaces run {script}"),
            _ => format!("npm run {script} --workspaces --if-present"),
        };
        let test = if has_script("test") {
            format!("{manager} test")
        } else if is_workspace {
            in_each_package("test")
        } else if self.has("test.js") {
            "node test.js".to_owned()
        } else if self.has("package.json") && self.has("test") {
            "node --test".to_owned()
        } else {
            return Vec::new();
        };
        let build = if has_script("build") {
            Some(format!("{} run build", manager.trim_end_matches(" run")))
        } else if is_workspace {
            Some(in_each_package("build"))
        } else {
            None
        };
        let plain = Recipe { test, setup: None, build };
        let Some((.., setup)) = locked else { return vec![plain] };
        let setup = if is_new_yarn { "yarn install --immutable" } else { setup };
        vec![Recipe { setup: Some(setup.to_owned()), ..plain.clone() }, plain]
    }

    fn python_recipes(&self, ignored: &[String]) -> Vec<Recipe> {
        let runs = self.python_runs();
        let mut recipes = Vec::new();
        let locked = PYTHON_MANAGERS.iter().find(|(lock, ..)| self.has(lock));
        if let Some(((_, manager, setup), run)) = locked.zip(runs.first()) {
            let test = match run.as_str() {
                "-m pytest" => format!("{manager} run pytest"),
                _ => format!("{manager} run python {run}"),
            };
            recipes.push(Recipe { setup: Some((*setup).to_owned()), ..Recipe::new(test) });
        }
        // A compiled module must be built from the worktree's own sources.
        if let Some(run) = runs.first()
            && ignored.iter().any(|path| path.ends_with(".so"))
        {
            let setup = Some("pip install --no-deps --editable .".to_owned());
            recipes.push(Recipe { setup, ..Recipe::new(format!("python3 {run}")) });
        }
        let has_tox = self.has("tox.toml")
            || self.mentions("tox.ini", "[testenv")
            || self.mentions("pyproject.toml", "[tool.tox");
        // With no environment of the user's, only tox knows what to install.
        let has_venv = env::var_os("VIRTUAL_ENV").is_some()
            || [".venv", "venv", "env"].iter().any(|it| self.has(it));
        let tox_goes_first = !has_venv && find_program("tox").is_some();
        let tox_place = recipes.len() + if tox_goes_first { 0 } else { runs.len() };
        recipes.extend(runs.iter().map(|run| Recipe::new(format!("python3 {run}"))));
        if has_tox {
            recipes.insert(tox_place, Recipe::new("tox -e py"));
        }
        recipes
    }

    /// The arguments that would have Python run the tests.
    fn python_runs(&self) -> Vec<String> {
        let top = self.list("");
        let is_test = |path: &&String| {
            path.ends_with(".py")
                && path.rsplit('/').next().is_some_and(|name| name.contains("test"))
        };
        let near_the_top = [top.clone(), self.list("tests"), self.list("test")].concat();
        let tests: Vec<_> = near_the_top.iter().filter(is_test).collect();
        let settings = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile", "uv.lock"]
            .map(String::from);
        let mut requirements = [top.clone(), self.list("requirements")].concat();
        requirements.retain(|path| path.contains("requirements"));
        let names_pytest = ["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"]
            .iter()
            .any(|it| self.has(it))
            || settings
                .iter()
                .chain(&requirements)
                .chain(tests.iter().copied())
                .any(|it| self.mentions(it, "pytest"));

        let mut runs = Vec::new();
        if names_pytest {
            runs.push("-m pytest".to_owned());
        }
        runs.extend(
            ["runtests.py", "tests/runtests.py", "run_tests.py"]
                .into_iter()
                .filter(|it| self.has(it))
                .map(String::from),
        );
        if self.has("manage.py") {
            runs.push("manage.py test".to_owned());
        }
        for folder in top.iter().filter(|folder| self.has(&format!("{folder}/manage.py"))) {
            runs.push(format!(
                "{} test {}",
                quoted(&format!("{folder}/manage.py")),
                quoted(folder)
            ));
        }
        for module in ["tests/settings", "tests/test_settings", "test_settings"] {
            if self.mentions(&format!("{module}.py"), "INSTALLED_APPS") {
                runs.push(format!("-m django test --settings={}", module.replace('/', ".")));
            }
        }
        if let Some(file) = tests.iter().find(|file| self.mentions(file, "unittest")) {
            runs.push(match file.split_once('/') {
                Some((folder, _)) if !self.has(&format!("{folder}/__init__.py")) => {
                    format!("-m unittest discover -s {folder}")
                }
                _ => "-m unittest".to_owned(),
            });
        }
        let is_python = !tests.is_empty() || self.has("pyproject.toml") || self.has("setup.py");
        if is_python && !names_pytest {
            runs.push("-m pytest".to_owned());
        }
        runs
    }
}
