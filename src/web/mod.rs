//! The page: HTML drawn on the server, which a small script keeps current.

mod actions;
mod guard;
mod pages;
mod server;
mod view;

pub(crate) use self::server::Server;
