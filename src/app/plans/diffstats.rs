//! The sizes of changesets.

use futures_util::{StreamExt, stream};

use crate::{
    Changeset, Plan,
    app::{
        App,
        view::{Diffstat, Diffstats, files_of},
    },
    engine::evidence::PatchForm,
};

const AT_ONCE: usize = 8;

impl App {
    /// Measures `changesets`. Any that cannot be read here, as after `gc`, is left out.
    pub(super) async fn diffstats<'a>(
        &self,
        plan: &Plan,
        changesets: impl Iterator<Item = &'a Changeset>,
    ) -> Diffstats {
        let measure = |changeset: Changeset| async move {
            let patch =
                self.engine.patch(plan, Some(&changeset), PatchForm::Readable).await.ok()?;
            Some((changeset, Diffstat::of(&files_of(&patch))))
        };
        let measured = stream::iter(Vec::from_iter(changesets.cloned())).map(measure);
        measured.buffer_unordered(AT_ONCE).filter_map(std::future::ready).collect().await
    }
}
