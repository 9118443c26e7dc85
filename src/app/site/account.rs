//! Where a plan stands, as every front end tells it.

use serde_json::Value;

use super::Site;
use crate::{
    app::{view::History, wire},
    lifecycle::Plan,
    plan::{
        error::{Error, Result},
        id::PlanId,
    },
    store::clock::Clock,
};

pub(crate) struct Account {
    pub plan: Plan,
    /// Whether it was stopped in mid-phase, and nobody drives it.
    pub interrupted: bool,
    /// The command that would carry it on.
    pub next: String,
    /// The commit that undid it.
    pub rolled_back: Option<String>,
    /// Why it stopped, or why a call was refused, with the command to type next.
    pub error: Option<Error>,
}

impl Account {
    pub(crate) fn document(&self) -> Value {
        wire::plan(&self.plan, self.interrupted, self.rolled_back.as_deref(), self.error.as_ref())
    }
}

impl Site {
    /// The plan as it is on record.
    pub(crate) async fn account(&self, id: PlanId) -> Result<Account> {
        self.account_of(self.engine.plan(id).await?).await
    }

    pub(crate) async fn account_of(&self, plan: Plan) -> Result<Account> {
        let (row, now) = (self.engine.row(plan.id()).await?, Clock::default().now());
        let interrupted = row.is_interrupted(now);
        let next = self.next_command(&plan, interrupted, row.is_driven(now));
        // A plan is still shown where git cannot say.
        let rolled_back = self.engine.rolled_back(&plan).await.unwrap_or_default();
        let account = Account { plan, interrupted, next, rolled_back, error: None };
        let error = account.plan.error_details().map(|why| self.with_command(why.into(), &account));
        Ok(Account { error, ..account })
    }

    /// The account of the plan, and of each attempt that led there.
    pub(crate) async fn history(&self, id: PlanId) -> Result<(Account, History)> {
        let (plan, history) = History::of(id, &self.engine.log(id).await?)?;
        Ok((self.account_of(plan).await?, history))
    }

    /// Ends every call that moves a plan: gives the account of its `outcome`, and runs any `--notify` that is due.
    pub(crate) async fn conclude(&self, id: PlanId, outcome: Result<Plan>) -> Result<Account> {
        let (mut account, error) = match outcome {
            Ok(plan) => (self.account_of(plan).await?, None),
            Err(error) => match self.account(id).await {
                Ok(account) => (account, Some(error)),
                Err(_) => return Err(error),
            },
        };
        self.notify(&account).await;
        account.error = error.map(|error| self.with_command(error, &account));
        Ok(account)
    }
}
