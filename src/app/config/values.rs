//! How the value of a flag is read.

use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::{Format, Invariant, TestCheck, import_plan_as, plan::text::listed};

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).map_err(|_| "write a duration as 30s, 10m or 2h")
}

/// The variant that has this name in JSON.
pub(crate) fn named<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.trim().into())
}

pub(super) fn price(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers: Result<Vec<_>, _> = text.split(',').map(|usd| usd.trim().parse()).collect();
    numbers.ok().and_then(|numbers| numbers.try_into().ok()).ok_or("write a price as \"3,15\"")
}

/// Reads it as the one item under a plan's own heading of invariants.
pub(super) fn invariant(text: &str) -> Result<Invariant, String> {
    let plan = format!("# Invariants\n- {}", text.trim().replace('\n', "\n  "));
    let read =
        import_plan_as(&plan, None, Some(Format::Task)).map_err(|error| error.to_string())?;
    if !read.warnings.is_empty() {
        return Err("put the command or glob after `check:` or `protect:` in backticks".to_owned());
    }
    read.strategy.invariants.into_iter().next().ok_or_else(|| "it is empty".to_owned())
}

pub(super) fn checks(name: &str) -> Result<&'static [TestCheck], String> {
    if name == "all" {
        return Ok(TestCheck::ALL);
    }
    match TestCheck::ALL.iter().find(|check| check.name() == name.trim()) {
        Some(check) => Ok(std::slice::from_ref(check)),
        None => Err(format!("choose `all`, or from {}", listed(TestCheck::ALL))),
    }
}

pub(super) trait Switch {
    /// A flag that `--flag=false` turns off again, where a lower layer has turned it on.
    fn switch(self) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self) -> Self {
        self.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL")
            .hide_possible_values(true)
    }
}

pub(super) fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, given: &[T]) {
    for item in given {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
