//! A store's URL, and the variables that fill its gaps, read as libpq reads them.

use std::{collections::BTreeMap, num::NonZeroUsize, path::PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::{Config, config::SslMode};

use super::tls::{Tls, Trust};
use crate::plan::error::Source;

const POOL_SIZE: usize = 8;

/// Each parameter that a variable stands in for.
const VARIABLES: [(&str, &str); 7] = [
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("sslcert", "PGSSLCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
];

/// What providers and other clients put in their URLs, and that changes nothing here.
const IGNORED: [&str; 14] = [
    "client_encoding",
    "connection_limit",
    "fallback_application_name",
    "pgbouncer",
    "pool_mode",
    "pool_timeout",
    "prepared_statements",
    "schema",
    "sslcompression",
    "sslsni",
    "statement_cache_size",
    "supa",
    "uselibpqcompat",
    "workaround",
];

type Parameters = BTreeMap<String, String>;

pub(super) struct Address {
    pub config: Config,
    pub pool_size: usize,
    pub tls: Tls,
    /// The URL, with no password.
    pub name: String,
}

impl Address {
    /// `variable` gives the value of an environment variable.
    pub(super) fn read(
        url: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Source> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        // With a stray @, part of a password could be taken for a name, and shown in messages.
        let after_host = address.splitn(4, '/').nth(3).unwrap_or_default();
        if after_host.contains('@') || query.contains('@') || address.matches('@').count() > 1 {
            return Err("it has an @ that is not percent-encoded".into());
        }
        let mut parameters = parameters(query)?;
        fill_from_variables(&mut parameters, &variable)?;
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let usual_folder = variable("HOME").map(|home| PathBuf::from(home).join(".postgresql"));
        let (mode, tls) = take_tls(&mut parameters, usual_folder)?;
        let pool_size = parameters.remove("pool_size").map(|size| size.parse::<NonZeroUsize>());
        let pool_size = pool_size.transpose()?.map_or(POOL_SIZE, NonZeroUsize::get);

        let rest = parameters.iter().map(|(name, value)| {
            format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
        });
        let mut config: Config = format!("{address}?{}", Vec::from_iter(rest).join("&")).parse()?;
        config.ssl_mode(mode);
        if config.get_password().is_none()
            && let Some(password) = variable("PGPASSWORD")
        {
            config.password(password);
        }
        Ok(Self { config, pool_size, tls, name: without_password(url) })
    }
}

/// The parameters in `query`, by the names that the client knows. Of two with one name, the later counts.
fn parameters(query: &str) -> Result<Parameters, Source> {
    let mut parameters = Parameters::new();
    for pair in query.split_terminator('&') {
        let (name, value) = pair.split_once('=').ok_or("a parameter is empty, or has no `=`")?;
        let name = percent_decode_str(name).decode_utf8()?;
        let value = percent_decode_str(value).decode_utf8()?;
        let (name, value) = match (&*name, &*value) {
            (name, _) if IGNORED.contains(&name) => continue,
            ("ssl", "true" | "1") | ("requiressl", "1") => ("sslmode", "require"),
            ("ssl", "false" | "0") | ("requiressl", "0") => continue,
            ("sslaccept", "strict") => ("sslmode", "verify-full"),
            ("keepalives_count", count) => ("keepalives_retries", count),
            ("target_session_attrs", "primary") => ("target_session_attrs", "read-write"),
            known => known,
        };
        parameters.insert(name.to_owned(), value.to_owned());
    }
    Ok(parameters)
}

/// Adds the parameters that the URL leaves out and a variable gives.
fn fill_from_variables(
    parameters: &mut Parameters,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<(), Source> {
    // An empty variable counts as unset, except for this one, which is refused below.
    let empty_mode = variable("PGSSLMODE").filter(String::is_empty);
    let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
    for (parameter, name) in VARIABLES {
        if let Some(value) = variable(name) {
            parameters.entry(parameter.to_owned()).or_insert(value);
        }
    }
    if variable("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
        parameters.entry("sslmode".to_owned()).or_insert("require".to_owned());
    }
    if let Some(mode) = empty_mode {
        parameters.entry("sslmode".to_owned()).or_insert(mode);
    }
    match parameters.get("sslmode") {
        Some(mode) if mode.is_empty() => return Err("its sslmode is empty".into()),
        // A service file may demand encryption, and is not read.
        None if variable("PGSERVICE").is_some() => {
            return Err("PGSERVICE is not supported; put sslmode in the URL".into());
        }
        _ => {}
    }
    Ok(())
}

/// Takes the parameters about encryption. `usual_folder` holds the files that none of them names.
fn take_tls(
    parameters: &mut Parameters,
    usual_folder: Option<PathBuf>,
) -> Result<(SslMode, Tls), Source> {
    let mut take = |name: &str| parameters.remove(name).filter(|value| !value.is_empty());
    let usual = |name: &str| Some(usual_folder.as_ref()?.join(name)).filter(|it| it.exists());
    if take("gssencmode").is_some_and(|mode| mode == "require") {
        return Err("gssencmode=require is not supported".into());
    }
    if take("sslcrl").is_some() {
        return Err("sslcrl is not supported".into());
    }
    let root = take("sslrootcert");
    let is_system = root.as_deref() == Some("system");
    let mode = take("sslmode");
    let mode = mode.as_deref().unwrap_or(if is_system { "verify-full" } else { "prefer" });
    let ssl_mode = match mode {
        _ if is_system && mode != "verify-full" => {
            return Err(format!("sslmode={mode} is too weak for sslrootcert=system").into());
        }
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err(format!("there is no sslmode {mode:?}").into()),
    };
    let mut file = root.map(PathBuf::from);
    if ssl_mode == SslMode::Require {
        file = file.or_else(|| usual("root.crt"));
    }
    let trust = match file {
        _ if is_system => Trust::System,
        _ if ssl_mode == SslMode::Disable => Trust::Anyone,
        Some(path) => Trust::File { path, checks_name: mode == "verify-full" },
        None if mode.starts_with("verify") => Trust::System,
        None => Trust::Anyone,
    };
    // As in libpq, a client certificate that is not there is not sent.
    let certificate = take("sslcert").map(PathBuf::from).or_else(|| usual("postgresql.crt"));
    let key = take("sslkey").map(PathBuf::from).or_else(|| usual("postgresql.key"));
    let identity = match certificate.filter(|path| path.exists()) {
        Some(certificate) => Some((certificate, key.ok_or("sslcert needs an sslkey")?)),
        None => None,
    };
    Ok((ssl_mode, Tls { trust, identity }))
}

/// `url`, as it may be shown.
fn without_password(url: &str) -> String {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let address = if let Some((scheme, rest)) = address.split_once("://")
        && let Some((login, host_and_path)) = rest.rsplit_once('@')
    {
        let user = login.split(':').next().unwrap_or_default();
        format!("{scheme}://{user}@{host_and_path}")
    } else {
        address.to_owned()
    };
    let shown = query.split('&').filter(|pair| !pair.is_empty() && !pair.contains("password="));
    [address, shown.collect::<Vec<_>>().join("&")].join("?").trim_end_matches('?').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str, variables: &[(&str, &str)]) -> Result<Address, String> {
        let variable =
            |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Address::read(url, variable).map_err(|error| error.to_string())
    }

    #[test]
    fn a_password_is_never_shown_however_it_is_written() {
        let name = |url| read(url, &[]).map_or_else(|error| error, |address| address.name);
        assert_eq!(
            name("postgres://me:swordfish@db:5/x?password=swordfish&pool_size=2"),
            "postgres://me@db:5/x?pool_size=2"
        );
        for url in [
            "postgres://me:sword/fish@db/x",
            "postgres://me:sword?fish@db/x",
            "postgres://me:sword@fish@db/x",
            "postgres://me:sword%zzfish@db/x?sslmode=odd",
        ] {
            assert!(!name(url).contains("sword") && !name(url).contains("fish"), "{}", name(url));
        }
    }

    #[test]
    fn plain_text_is_possible_only_where_libpq_allows_it() {
        use SslMode::*;
        for (query, variables, mode) in [
            ("", &[][..], Some(Prefer)),
            ("sslrootcert=system", &[], Some(Require)),
            ("", &[("PGSSLROOTCERT", "system")], Some(Require)),
            ("", &[("PGSSLMODE", "verify-full")], Some(Require)),
            ("sslmode=disable", &[("PGSSLMODE", "require")], Some(Disable)),
            ("ssl=true&pgbouncer=true&supa=base-pooler.x&", &[], Some(Require)),
            ("sslrootcert=system&sslmode=prefer", &[], None),
            ("&sslmode=require", &[], None),
            ("application_name=a&&sslmode=verify-full", &[], None),
            ("gssencmode=require", &[], None),
        ] {
            let address = read(&format!("postgres://db/x?{query}"), variables);
            assert_eq!(address.ok().map(|it| it.config.get_ssl_mode()), mode, "{query}");
        }
    }
}
