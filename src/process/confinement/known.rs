//! Where well-known tools keep their caches and their credentials. Paths are as `expand` reads them.

/// A folder that a tool must be able to write.
pub(super) struct Cache {
    /// If this program is installed, a missing folder is created, since the sandbox could not create it.
    pub program: Option<&'static str>,
    pub path: &'static str,
}

const fn cache_of(program: &'static str, path: &'static str) -> Cache {
    Cache { program: Some(program), path }
}

const fn if_present(path: &'static str) -> Cache {
    Cache { program: None, path }
}

/// Folders of installed programs, such as `~/.cargo/bin`, are left out: the user runs those unconfined.
pub(super) const CACHES: &[Cache] = &[
    cache_of("sh", "${XDG_CACHE_HOME:-~/.cache}"),
    if_present("~/Library/Caches"),
    cache_of("cargo", "${CARGO_HOME:-~/.cargo}/registry"),
    cache_of("cargo", "${CARGO_HOME:-~/.cargo}/git"),
    if_present("${CARGO_HOME:-~/.cargo}/.package-cache"),
    if_present("${CARGO_HOME:-~/.cargo}/.package-cache-mutate"),
    cache_of("go", "${GOPATH:-~/go}/pkg"),
    cache_of("go", "${GOMODCACHE}"),
    cache_of("go", "${GOCACHE}"),
    cache_of("npm", "${npm_config_cache:-~/.npm}"),
    cache_of("npm", "${NPM_CONFIG_CACHE}"),
    cache_of("pnpm", "${XDG_DATA_HOME:-~/.local/share}/pnpm/store"),
    cache_of("pnpm", "${PNPM_HOME}/store"),
    cache_of("yarn", "~/.yarn/berry"),
    cache_of("yarn", "${YARN_CACHE_FOLDER}"),
    cache_of("bun", "${BUN_INSTALL:-~/.bun}/install/cache"),
    cache_of("pip", "${PIP_CACHE_DIR}"),
    cache_of("uv", "${UV_CACHE_DIR}"),
    cache_of("java", "~/.m2/repository"),
    cache_of("java", "~/.m2/wrapper"),
    cache_of("java", "${GRADLE_USER_HOME:-~/.gradle}"),
    cache_of("dotnet", "${NUGET_PACKAGES:-~/.nuget/packages}"),
    if_present("${CCACHE_DIR:-~/.ccache}"),
    if_present("${SCCACHE_DIR}"),
];

/// These lie among the caches, and are the user's own environments.
pub(super) const NOT_CACHES: &[&str] = &["${XDG_CACHE_HOME:-~/.cache}/pypoetry/virtualenvs"];

/// Each command gets these empty. The last two hold the sockets of the user's desktop and key agents.
pub(super) const PRIVATE_FOLDERS: &[&str] =
    &["/tmp", "/var/tmp", "/run/user", "${XDG_RUNTIME_DIR}"];

/// The credentials for one service. To allow any of the paths is to have all of them, and the variables.
pub(super) struct Credentials {
    pub paths: &'static [&'static str],
    pub variables: &'static [&'static str],
}

const fn in_files(paths: &'static [&'static str]) -> Credentials {
    Credentials { paths, variables: &[] }
}

pub(super) const CREDENTIALS: &[Credentials] = &[
    Credentials { paths: &["~/.ssh", "${SSH_AUTH_SOCK}"], variables: &["SSH_AUTH_SOCK"] },
    Credentials {
        paths: &["~/.aws", "${AWS_SHARED_CREDENTIALS_FILE}", "${AWS_WEB_IDENTITY_TOKEN_FILE}"],
        variables: &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    },
    Credentials {
        paths: &["~/.config/gcloud", "${CLOUDSDK_CONFIG}", "${GOOGLE_APPLICATION_CREDENTIALS}"],
        variables: &["CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_CREDENTIALS"],
    },
    Credentials {
        paths: &["~/.azure", "${AZURE_CONFIG_DIR}"],
        variables: &["AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET"],
    },
    Credentials {
        paths: &["${XDG_CONFIG_HOME:-~/.config}/gh", "${GH_CONFIG_DIR}"],
        variables: &["GH_TOKEN", "GITHUB_TOKEN"],
    },
    Credentials { paths: &["~/.vault-token"], variables: &["VAULT_TOKEN"] },
    in_files(&["~/.kube", "${KUBECONFIG}"]),
    in_files(&["~/.oci"]),
    in_files(&["~/.terraform.d/credentials.tfrc.json"]),
    in_files(&["~/.docker/config.json", "${DOCKER_CONFIG}/config.json"]),
    // Whoever can reach Docker can write anywhere.
    in_files(&["/var/run/docker.sock", "~/.docker/desktop/docker.sock"]),
    in_files(&["~/.gnupg", "${GNUPGHOME}"]),
    in_files(&["~/.password-store"]),
    in_files(&["${XDG_DATA_HOME:-~/.local/share}/keyrings"]),
    in_files(&["~/.git-credentials", "${XDG_CONFIG_HOME:-~/.config}/git/credentials"]),
    in_files(&["~/.netrc"]),
    in_files(&["~/.pgpass", "${PGPASSFILE}"]),
    in_files(&["~/.pypirc"]),
    in_files(&["${CARGO_HOME:-~/.cargo}/credentials.toml", "${CARGO_HOME:-~/.cargo}/credentials"]),
];
