//! A site, with a terminal to tell of it.

use std::ops::Deref;

use super::progress::Progress;
use crate::{
    app::{
        console::Console,
        site::{Location, Site},
    },
    plan::error::Result,
};

pub(super) struct Place<'a> {
    pub console: &'a Console,
    pub progress: Progress,
    site: Site,
}

impl<'a> Place<'a> {
    pub(super) async fn open(console: &'a Console, location: Location) -> Result<Self> {
        let progress = Progress::new();
        let site = Site::open(location, |engine, tools| {
            engine.tools(tools.on_activity(progress.watcher())).listener(progress.clone())
        });
        Ok(Self { console, site: site.await?, progress })
    }
}

impl Deref for Place<'_> {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}
