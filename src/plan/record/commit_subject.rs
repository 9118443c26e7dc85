//! The template for the subjects of a plan's commits.

use crate::plan::error::{Error, Result};

/// What a template can name.
pub(crate) struct SubjectFields<'a> {
    pub title: &'a str,
    pub step: &'a str,
    pub plan: &'a str,
}

impl SubjectFields<'_> {
    /// `template`, with each `{name}` replaced. Braces in the values stay as they are.
    pub(crate) fn fill(&self, template: &str) -> Result<String> {
        let mut subject = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}').unwrap_or(("", ""));
            subject += before;
            subject += match name {
                "title" => self.title,
                "step" => self.step,
                "plan" => self.plan,
                _ => return Err(unfit(template, "has an unknown placeholder")),
            };
            rest = after;
        }
        Ok(subject + rest)
    }
}

pub(super) fn validate(template: &str) -> Result<()> {
    if template.trim().is_empty() || template.contains(char::is_control) {
        return Err(unfit(template, "must be one line of text"));
    }
    SubjectFields { title: "", step: "", plan: "" }.fill(template).map(drop)
}

fn unfit(template: &str, fault: &str) -> Error {
    Error::validation(format!("the commit subject {template:?} {fault}"))
        .with_hint("write it with {title}, {step} or {plan}, as in \"feat: {title}\"")
}
