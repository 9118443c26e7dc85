//! Keeps the secrets that a command inherits out of what is kept of its output.

use std::cmp::Reverse;

const MASK: &[u8] = b"[hidden]";
/// A shorter value would match ordinary text.
const MIN_LENGTH: usize = 8;

/// The values to hide, longest first.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<Vec<u8>>);

impl Secrets {
    pub(crate) fn inherited() -> Self {
        let text = |it: std::ffi::OsString| it.into_string().ok();
        Self::among(std::env::vars_os().filter_map(|(name, value)| text(name).zip(text(value))))
    }

    /// The passwords in any URLs among this program's arguments.
    #[cfg(feature = "cli")]
    pub(crate) fn in_arguments() -> Self {
        Self::among(
            std::env::args_os().map(|it| (String::new(), it.to_string_lossy().into_owned())),
        )
    }

    fn among(variables: impl Iterator<Item = (String, String)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            let (name, value) = (name.to_uppercase(), value.trim());
            let is_secret = ["_KEY", "TOKEN"].iter().any(|end| name.ends_with(end))
                || ["PASSWORD", "PASSWD", "SECRET"].iter().any(|word| name.contains(word));
            let secret = if is_secret { Some(value) } else { login_in(value) };
            if let Some(value) = secret.filter(|value| value.len() >= MIN_LENGTH) {
                // Agents print JSON, which spells some characters differently.
                let json = serde_json::Value::from(value).to_string();
                values.extend([value, &json[1..json.len() - 1]].map(|it| it.as_bytes().to_vec()));
            }
        }
        values.sort_by_key(|value| Reverse(value.len()));
        values.dedup();
        Self(values)
    }

    /// A whole text, with each secret masked.
    pub(crate) fn hide(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(&self.drain(&mut bytes.to_vec(), true)).into_owned()
    }

    /// Takes what is safe to show from `pending`, and leaves what may be the start of a secret.
    pub(super) fn drain(&self, pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
        let (mut shown, mut rest) = (Vec::with_capacity(pending.len()), pending.as_slice());
        let mut starts = [false; 256];
        self.0.iter().for_each(|secret| starts[usize::from(secret[0])] = true);
        while !rest.is_empty() {
            let may_grow = |secret: &Vec<u8>| secret.len() > rest.len() && secret.starts_with(rest);
            if !is_last && self.0.iter().any(may_grow) {
                break;
            }
            let secret = self.0.iter().find(|secret| rest.starts_with(secret));
            let plain = || 1 + rest[1..].iter().take_while(|it| !starts[usize::from(**it)]).count();
            let (taken, left) = rest.split_at(secret.map_or_else(plain, Vec::len));
            shown.extend(if secret.is_some() { MASK } else { taken });
            rest = left;
        }
        *pending = rest.to_vec();
        shown
    }
}

/// The part of a URL that holds a user and a password. With the marks around it, even a short one is no ordinary text.
fn login_in(value: &str) -> Option<&str> {
    let start = value.find("://")?;
    let login = value.rfind('@').filter(|end| *end > start).map(|end| &value[start..=end]);
    login
        .filter(|login| login[1..].contains(':'))
        .or_else(|| Some(&value[value.find("password=")?..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_wherever_the_stream_is_cut() {
        let variables = [
            ("A_API_KEY", "sk-12345"),
            ("B_TOKEN", "sk-12345678"),
            ("db_password", "say \"friend\""),
            ("SHORT_TOKEN", "and"),
            ("HOME", "/home/dev"),
        ];
        let secrets = Secrets::among(variables.iter().map(|it| (it.0.into(), it.1.into())));
        let text = br#"ssk-12345678 and sk-12345 in /home/dev "say \"friend\"" sk-1"#;
        for size in 1..text.len() {
            let (mut pending, mut shown) = (Vec::new(), Vec::new());
            for chunk in text.chunks(size) {
                pending.extend(chunk);
                shown.extend(secrets.drain(&mut pending, false));
            }
            shown.extend(secrets.drain(&mut pending, true));
            assert_eq!(shown, br#"s[hidden] and [hidden] in /home/dev "[hidden]" sk-1"#);
        }
    }
}
