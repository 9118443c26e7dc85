//! Running a host's test once for each place at which its engine could crash.

use super::{calls::Call, harness::Harness, store::Crash};
use crate::{
    lifecycle::Plan,
    plan::error::{Error, Result},
};

/// How one run of [`crash_at_every_commit`] ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ending<T> {
    /// Where it crashed. The first run does not crash.
    pub crash: Option<Crash>,
    /// What the test returned.
    pub value: T,
    /// Every plan in the store, children too.
    pub plans: Vec<Plan>,
    /// Every call of an actor, before and after the crash.
    pub calls: Vec<Call>,
}

/// Runs `test` with no crash, and then twice for each commit: with a crash before the write, and with one after it.
///
/// Each run gets a new harness from `harness`. The test drives it as usual, and need not know of the
/// crash: another engine takes over at once, and the call that was under way is made again.
///
/// It stops at the first run that fails, and says where that one crashed.
///
/// ```
/// use planloom::{prelude::*, testing::*};
///
/// # block_on(async {
/// let endings = crash_at_every_commit(Harness::default, async |kit| {
///     let ship = StrategyDecision::new("ship", "Ship it").awaits("paid").delay(HOUR);
///     let id = kit.start(PlanSpec::new("Order", [ship])).await?;
///     kit.engine().signal(id, "paid", &500, "payment-1").await?;
///     kit.advance(DAY).await;
///     kit.plan(id).await
/// });
/// for ending in endings.await? {
///     assert_eq!(ending.value.state(), State::Complete, "{:?}", ending.crash);
/// }
/// # planloom::Result::<()>::Ok(()) })?; planloom::Result::<()>::Ok(())
/// ```
pub async fn crash_at_every_commit<T>(
    mut harness: impl FnMut() -> Harness,
    mut test: impl AsyncFnMut(&mut Harness) -> Result<T>,
) -> Result<Vec<Ending<T>>> {
    let mut endings = vec![run(&mut harness(), None, &mut test).await?];
    for number in 1.. {
        for crash in [Crash::BeforeCommit(number), Crash::AfterCommit(number)] {
            let mut kit = harness();
            kit.store().crash_at(crash);
            let _note = NoteOnPanic(crash);
            let ending = run(&mut kit, Some(crash), &mut test).await.map_err(|cause| {
                Error::caused(cause.kind(), format_args!("the run with {crash} failed"), cause)
            })?;
            if kit.store().is_crash_ahead() {
                return Ok(endings);
            }
            endings.push(ending);
        }
    }
    Ok(endings)
}

async fn run<T>(
    kit: &mut Harness,
    crash: Option<Crash>,
    test: &mut impl AsyncFnMut(&mut Harness) -> Result<T>,
) -> Result<Ending<T>> {
    let value = test(kit).await?;
    Ok(Ending { crash, value, plans: kit.plans().await?, calls: kit.history() })
}

/// Says which run an assertion has failed in.
struct NoteOnPanic(Crash);

impl Drop for NoteOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("note: that was in the run with {}", self.0);
        }
    }
}
