//! Where this process gets secrets from: its environment, and the URL of its store.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

#[cfg(feature = "cli")]
use crate::plan::secrets::Secrets;
use crate::plan::secrets::is_secret_name;
#[cfg(feature = "git")]
use crate::plan::secrets::url_passwords;

/// The passwords of the stores that this process has opened. Like its variables, they are global to it.
static STORE_LOGINS: Mutex<Vec<StoreLogin>> = Mutex::new(Vec::new());

#[derive(Clone, PartialEq)]
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
struct StoreLogin {
    user: String,
    password: String,
}

fn store_logins() -> Vec<StoreLogin> {
    STORE_LOGINS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Makes a store's password a known secret, which no command inherits.
#[cfg(feature = "postgres")]
pub(crate) fn withhold(user: &str, password: &str) {
    let login = StoreLogin { user: user.to_owned(), password: password.to_owned() };
    let mut logins = STORE_LOGINS.lock().unwrap_or_else(PoisonError::into_inner);
    if !logins.contains(&login) {
        logins.push(login);
    }
}

/// The names of the variables that hold a store's password.
#[cfg(feature = "git")]
pub(crate) fn withheld_variables() -> Vec<String> {
    let logins = store_logins();
    let holds_one = |(name, value): &(String, String)| {
        logins.iter().any(|StoreLogin { password, .. }| {
            (is_secret_name(name) && value == password) || url_passwords(value).contains(password)
        })
    };
    variables().filter(holds_one).map(|(name, _)| name).collect()
}

/// The names and values among which secrets may be.
pub(crate) fn inherited() -> Vec<(String, String)> {
    // A variable such as GOOGLE_APPLICATION_CREDENTIALS only says where a secret is.
    let names_a_file = |(name, value): &(String, String)| {
        is_secret_name(name) && value.starts_with('/') && Path::new(value).exists()
    };
    let of_stores = store_logins().into_iter().filter(|login| login.password != login.user);
    let of_stores = of_stores.map(|login| ("the store's password".to_owned(), login.password));
    variables().filter(|it| !names_a_file(it)).chain(of_stores).collect()
}

/// The passwords in any URLs among this program's arguments.
#[cfg(feature = "cli")]
pub(crate) fn in_arguments() -> Secrets {
    let arguments = std::env::args_os().map(|it| it.to_string_lossy().into_owned());
    Secrets::among(arguments.map(|text| (String::new(), text)))
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}
