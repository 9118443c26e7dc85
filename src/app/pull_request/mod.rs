//! `planloom pr`: a plan's work on a remote branch, with a pull request.

mod body;
mod branch;
mod github;
mod publisher;
mod use_case;

pub(crate) use self::publisher::PullRequestOptions;
