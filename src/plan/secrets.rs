//! Which values are secrets, and keeping them out of text.

use std::{cmp::Reverse, fmt, sync::Arc};

use percent_encoding::percent_decode_str;

const MASK: &[u8] = b"[hidden]";
/// A shorter value would match ordinary text.
const MIN_LENGTH: usize = 8;

/// A variable holds a secret if its name has one of these in it, at its end, or as a word.
const NAME_PARTS: [&str; 7] =
    ["APIKEY", "CREDENTIAL", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "WEBHOOK"];
const NAME_ENDINGS: [&str; 4] = ["_KEY", "_PWD", "PASS", "TOKEN"];
const NAME_WORDS: [&str; 2] = ["PASS", "PAT"];

/// `API_KEY_PROD` holds a secret too, and `TOKEN_URL` only describes one.
const QUALIFIED_KEYS: [&str; 3] = ["_TOKEN_", "_API_KEY_", "_PRIVATE_KEY_"];
const DESCRIPTIONS: [&str; 12] = [
    "_COUNT",
    "_ENDPOINT",
    "_EXPIRY",
    "_FILE",
    "_HEADER",
    "_ID",
    "_LIMIT",
    "_NAME",
    "_PATH",
    "_TTL",
    "_TYPE",
    "_URL",
];
/// In `https://TOKEN@host`, a user's name of this length is a token.
const SHORTEST_TOKEN: usize = 20;

/// The known secrets, longest first.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<[Secret]>);

#[derive(Clone)]
struct Secret {
    /// The variable that it came from.
    name: String,
    value: String,
    /// One way in which it may be written.
    spelling: String,
}

impl Secrets {
    /// The secrets in these variables, each a name and a value.
    pub(crate) fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut secrets = Vec::new();
        for (name, text) in variables {
            let mut found = url_secrets(&text);
            if is_secret_name(&name) {
                found.extend(with_lines(&text).map(|value| (value.to_owned(), value.to_owned())));
            }
            for (value, spelling) in found {
                if spelling.len() < MIN_LENGTH {
                    continue;
                }
                // Agents print JSON, which spells some characters differently.
                let json = serde_json::Value::from(spelling.as_str()).to_string();
                for spelling in [json[1..json.len() - 1].to_owned(), spelling] {
                    secrets.push(Secret { name: name.clone(), value: value.clone(), spelling });
                }
            }
        }
        secrets.sort_by_cached_key(|it| (Reverse(it.spelling.len()), it.spelling.clone()));
        secrets.dedup_by(|one, other| one.spelling == other.spelling);
        Self(secrets.into())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn values(&self) -> Vec<String> {
        let mut values: Vec<_> = self.0.iter().map(|secret| secret.value.clone()).collect();
        values.sort();
        values.dedup();
        values
    }

    /// These secrets, less the values that are `public`.
    pub(crate) fn without(&self, public: &[String]) -> Self {
        Self(self.0.iter().filter(|secret| !public.contains(&secret.value)).cloned().collect())
    }

    /// Those of them that `bytes` holds.
    pub(crate) fn found_in(&self, bytes: &[u8]) -> Self {
        let is_held = |it: &&Secret| memchr::memmem::find(bytes, it.spelling.as_bytes()).is_some();
        Self(self.0.iter().filter(is_held).cloned().collect())
    }

    /// The variable that one of them came from.
    pub(crate) fn name(&self) -> Option<&str> {
        self.0.first().map(|secret| secret.name.as_str())
    }

    /// A whole text, with each secret masked.
    pub(crate) fn hide(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(&self.drain(&mut bytes.to_vec(), true)).into_owned()
    }

    /// Takes what is safe to show from `pending`, and leaves what may be the start of a secret.
    pub(crate) fn drain(&self, pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
        let spellings = || self.0.iter().map(|secret| secret.spelling.as_bytes());
        let mut may_start = [false; 256];
        for spelling in spellings() {
            may_start[usize::from(spelling[0])] = true;
        }
        let mut shown = Vec::with_capacity(pending.len());
        let mut rest = pending.as_slice();
        while !rest.is_empty() {
            let may_grow = |secret: &[u8]| secret.len() > rest.len() && secret.starts_with(rest);
            if !is_last && spellings().any(may_grow) {
                break;
            }
            if let Some(secret) = spellings().find(|secret| rest.starts_with(secret)) {
                shown.extend(MASK);
                rest = &rest[secret.len()..];
            } else {
                let plain = rest[1..].iter().take_while(|it| !may_start[usize::from(**it)]).count();
                shown.extend(&rest[..=plain]);
                rest = &rest[plain + 1..];
            }
        }
        *pending = rest.to_vec();
        shown
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|secret| &secret.name)).finish()
    }
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_uppercase();
    let has_ending = NAME_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let has_qualified_key = QUALIFIED_KEYS.iter().any(|key| format!("_{name}").contains(key));
    NAME_PARTS.iter().any(|part| name.contains(part))
        || (has_ending && !name.ends_with("BYPASS") && !name.ends_with("ASKPASS"))
        || name.split('_').any(|word| NAME_WORDS.contains(&word))
        || (has_qualified_key && !DESCRIPTIONS.iter().any(|ending| name.ends_with(ending)))
}

/// The value, and each of its lines, since a program may print those apart.
fn with_lines(value: &str) -> impl Iterator<Item = &str> {
    let lines = value.lines().flat_map(|line| line.split("\\n")).map(str::trim);
    // Every PEM key has the same first and last lines.
    lines.filter(|line| !line.starts_with("-----")).chain([value.trim()])
}

/// Each password in a URL in `text`, with each way to write it.
fn url_secrets(text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for Login { user, password, in_context } in logins(text) {
        let plain = decoded(password);
        // A short password, or one that is the user's name too, is hidden only with the punctuation around it.
        if plain.len() < MIN_LENGTH || password == user {
            found.push((in_context.to_owned(), in_context.to_owned()));
        } else {
            found.extend([in_context, password, &plain].map(|it| (plain.clone(), it.to_owned())));
        }
    }
    found
}

/// The passwords of the URLs in `text`.
#[cfg(feature = "git")]
pub(crate) fn url_passwords(text: &str) -> Vec<String> {
    logins(text).iter().map(|login| decoded(login.password)).collect()
}

struct Login<'a> {
    user: &'a str,
    password: &'a str,
    /// As `://user:password@` or `password=…`.
    in_context: &'a str,
}

fn logins(text: &str) -> Vec<Login<'_>> {
    let in_authority =
        text.match_indices("://").filter_map(|(start, _)| login_in_authority(text, start));
    let in_query =
        text.match_indices("password=").filter_map(|(start, _)| login_in_query(&text[start..]));
    in_authority.chain(in_query).collect()
}

/// The `user:password@` or `token@` that follows the `://` at `start`.
fn login_in_authority(text: &str, start: usize) -> Option<Login<'_>> {
    let url_start = start + "://".len();
    let url = text[url_start..].split("://").next()?.split(char::is_whitespace).next()?;
    // A password that was not percent-encoded may hold a slash or an @ itself.
    let authority = url.split('/').next()?;
    let end = authority.rfind('@').or_else(|| url.find('@'))?;
    let is_token =
        end >= SHORTEST_TOKEN && end < authority.len() && text[..start].ends_with("https");
    let (user, password) = match url[..end].split_once(':') {
        Some(login) => login,
        None if is_token => ("", &url[..end]),
        None => return None,
    };
    // As in `https://host:8080/@scope`.
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    if password.is_empty() || is_port {
        return None;
    }
    Some(Login { user, password, in_context: &text[start..=url_start + end] })
}

/// The `password=…` at the start of `text`.
fn login_in_query(text: &str) -> Option<Login<'_>> {
    let in_context = text.split(['&', ';', ' ', '\n']).next()?;
    let password = in_context.strip_prefix("password=")?;
    if password.is_empty() {
        return None;
    }
    Some(Login { user: "", password, in_context })
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(variables: &[(&str, &str)]) -> Secrets {
        Secrets::among(variables.iter().map(|it| (it.0.into(), it.1.into())))
    }

    #[test]
    fn a_secret_is_hidden_wherever_the_stream_is_cut() {
        let secrets = among(&[
            ("A_API_KEY", "sk-12345"),
            ("B_TOKEN", "sk-12345678"),
            ("db_password", "say \"friend\""),
            ("SHORT_TOKEN", "and"),
            ("HOME", "/home/dev"),
        ]);
        let text = br#"ssk-12345678 and sk-12345 in /home/dev "say \"friend\"" sk-1"#;
        for size in 1..text.len() {
            let mut pending = Vec::new();
            let mut shown = Vec::new();
            for chunk in text.chunks(size) {
                pending.extend(chunk);
                shown.extend(secrets.drain(&mut pending, false));
            }
            shown.extend(secrets.drain(&mut pending, true));
            assert_eq!(shown, br#"s[hidden] and [hidden] in /home/dev "[hidden]" sk-1"#);
        }
    }

    #[test]
    fn a_secret_is_known_by_the_name_of_its_variable() {
        for name in ["DB_PASS", "MYSQL_PWD", "GH_PAT", "X_APIKEY", "CREDENTIALS", "WEBHOOK_URL"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["PATH", "PWD", "OLDPWD", "SSH_ASKPASS", "PROXY_BYPASS", "KEYBOARD"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn each_line_of_a_value_and_the_password_of_a_url_are_secrets() {
        let secrets = among(&[
            ("SIGNING_KEY", "-----BEGIN KEY-----\nfirst-line\nsecond-line\n-----END KEY-----"),
            ("CACHES", "redis://:long%20enough@a/0,redis://me:tiny@b"),
            ("DATABASE", "postgres://postgres:postgres@db/shop"),
            ("PACKAGE", "https://registry.test:8080/@scope/name"),
        ]);
        for (text, shown) in [
            ("E second-line, -----END KEY-----", "E [hidden], -----END KEY-----"),
            ("long enough", "[hidden]"),
            ("a tiny redis://me:tiny@b", "a tiny redis[hidden]b"),
            ("use postgres", "use postgres"),
            ("https://registry.test:8080/@scope", "https://registry.test:8080/@scope"),
        ] {
            assert_eq!(secrets.hide(text.as_bytes()), shown);
        }
    }
}
