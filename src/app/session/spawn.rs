//! Making a session, and removing one.

use jiff::Timestamp;
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    Session, SessionState, Sessions, guide, ignored::write_guides, launch::is_planlooms,
    mail::STARTED, record,
};
use crate::{
    ChangesetStore, Error, ErrorKind, GitChangesetStore, GitSandbox, MAX_PLAN_BYTES, PlanId,
    Result, Settings, plan::text::listed,
};

const LONGEST_NAME: usize = 4096;

pub(crate) struct NewSession {
    pub(crate) name: String,
    pub(crate) parent: Option<Session>,
    pub(crate) agent_type: String,
    pub(crate) instructions: String,
    pub(crate) settings: Settings,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct SessionLimits {
    /// How many levels there may be below a root.
    pub(crate) depth: u32,
    pub(crate) running: usize,
}

impl Sessions {
    /// Records a session and starts its agent: a root in this checkout, and a child in a worktree of its own.
    pub(crate) async fn create(&self, new: NewSession, limits: SessionLimits) -> Result<Session> {
        let NewSession { name, parent, agent_type, instructions, settings } = new;
        Error::require_all([
            (!name.trim().is_empty(), "the session's name is empty"),
            (
                !name.contains(char::is_control),
                "a session's name holds no line break or control character",
            ),
            (name.len() <= LONGEST_NAME, "a session's name has at most 4096 bytes"),
            (parent.is_none() || !instructions.trim().is_empty(), "the instructions are empty"),
            (instructions.len() <= MAX_PLAN_BYTES, "the instructions are longer than 32 MiB"),
        ])?;
        settings.validate()?;
        self.refuse_secrets("the session's task", &format!("{name}\n{instructions}")).await?;
        // This also keeps `git worktree add` from racing with itself.
        let lock = self.repository.lock("sessions").await?;
        if self.find(&name).await.is_ok() {
            return Err(Error::new(ErrorKind::Plan, format!("Session '{name}' already exists"))
                .with_hint(
                    "choose another name, or start that one again with `planloom sessions start`",
                ));
        }
        let depth = parent.as_ref().map_or(0, |parent| parent.depth + 1);
        if depth > limits.depth {
            return Err(Error::new(
                ErrorKind::Plan,
                format!("sessions may nest to a depth of {}", limits.depth),
            )
            .with_hint(
                "do the work in this session, or raise max-depth under [sessions] in planloom.toml",
            ));
        }
        self.check_room(limits).await?;

        let source = match &parent {
            Some(parent) => parent.files().await?,
            None => self.repository.clone(),
        };
        let files = GitChangesetStore::following_files(source.clone(), self.secrets().await?);
        let (_, start) = files.tip(None).await?;
        let id = PlanId::from(Uuid::now_v7());
        let mut session = Session {
            id,
            branch: parent.as_ref().map(|_| branch_name(&name, id)),
            name,
            parent: parent.map(|parent| parent.name),
            depth,
            agent_type,
            instructions,
            settings,
            worktree: source.root().to_owned(),
            plan: id,
            base: start.tree.clone(),
            ready_by: Timestamp::now() + STARTED,
        };
        // These fail for an agent that cannot be started, and for a missing tmux, while nothing is made yet.
        self.agent_command(&session)?;
        self.tmux.screen(&session.pane()).await?;
        if let Some(branch) = &session.branch {
            session.worktree = self.folder(&session).join("work");
            source.add_worktree(&session.worktree, branch, &start).await?;
            GitSandbox::prepare_linked(&source, &session.files().await?).await?;
            write_guides(source.root(), [(guide::REVIEWING_FILE, guide::REVIEWING)])?;
        }
        self.pins().pin(id, &session.base).await?;
        session.plan = self.open_plan(&session, start).await?;
        let saved = session.clone();
        self.database.write(move |db| record::save(db, &saved)).await?;
        self.launch(&session).await?;
        drop(lock);
        self.confirm_start(&session, Instant::now()).await?;
        Ok(session)
    }

    pub(super) async fn check_room(&self, limits: SessionLimits) -> Result<()> {
        let all = self.list().await?;
        let running = all.iter().filter(|it| it.state == SessionState::Running).count();
        if running < limits.running {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Plan,
            format!("the limit of {} running sessions is reached", limits.running),
        )
        .with_hint("stop one, or raise max-running under [sessions] in planloom.toml"))
    }

    /// Stops a session and forgets it, unless that would lose work.
    pub(crate) async fn remove(&self, name: &str) -> Result<()> {
        let _lock = self.repository.lock("sessions").await?;
        let session = self.find_up_to_date(name).await?;
        let all = self.list().await?;
        let children = all.iter().filter(|it| it.session.parent.as_deref() == Some(name));
        let children: Vec<_> = children.map(|child| &child.session.name).collect();
        if !children.is_empty() {
            let message = format!("session '{name}' still has the children {}", listed(&children));
            return Err(Error::new(ErrorKind::Plan, message).with_hint("remove those first"));
        }
        let has_worktree = session.parent.is_some() && session.worktree.exists();
        let check = async || if has_worktree { self.refuse_loss(&session).await } else { Ok(()) };
        check().await?;
        self.stop(name).await?;
        // Its agent may have written more as it ended.
        check().await?;
        if self.engine.row(session.plan).await.is_ok_and(|row| !row.standing.state.is_finished()) {
            self.engine.cancel(session.plan).await?;
        }
        if has_worktree {
            self.repository.remove_worktree(&session.worktree).await?;
        }
        if let Some(branch) = &session.branch {
            self.repository.delete_if_it_holds_uncommitted_work(branch).await?;
        }
        self.forget_failure(&session);
        self.pins().release(session.id, &[]).await?;
        self.database.write(move |db| record::remove(db, &session.name)).await
    }

    /// Refuses to remove a child's worktree while it holds work that is nowhere else.
    async fn refuse_loss(&self, session: &Session) -> Result<()> {
        let name = &session.name;
        let worktree = session.worktree.display();
        if !self.all_unmerged(session).await?.is_empty() {
            let message = format!("session '{name}' has work that is not merged");
            return Err(Error::new(ErrorKind::Plan, message)
                .with_hint(format!("merge it, or undo it in {worktree}")));
        }
        let mut ignored = GitSandbox::ignored_work(&session.files().await?).await?;
        ignored.retain(|path| !is_planlooms(path, &session.settings));
        if ignored.is_empty() {
            return Ok(());
        }
        let message =
            format!("session '{name}' has made files that git ignores: {}", listed(&ignored));
        Err(Error::new(ErrorKind::Plan, message)
            .with_hint(format!("move them out of {worktree}, or delete them")))
    }

    pub(super) fn pins(&self) -> GitChangesetStore {
        GitChangesetStore::new(self.repository.clone())
    }
}

fn branch_name(name: &str, id: PlanId) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let readable: String = words.flat_map(|word| word.chars().chain(['-'])).take(40).collect();
    format!("planloom/{readable}{}", id.short())
}
