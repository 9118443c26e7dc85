//! The log of a plan that has a reviewer. It is made with commands, since a reviewer needs an agent.

use std::{sync::Arc, time::Duration};

use planloom::{
    Changeset, Command, DecisionTree, Error, ErrorKind, Event, ExceptionType, Failure, Finding,
    Head, NewPlan, Outcome, Phase, PlanId, PlanSpec, Recorded, Retry, Review, ReviewSettings,
    Revision, Severity, StepMove, StepResult, StrategyDecision, Timestamp, Uuid,
};

use super::host::{ACTOR, append};

/// Its step is stopped, submitted, sent back and overruled. Then the whole change is reviewed.
pub fn log() -> (PlanId, Vec<Recorded>) {
    let mut reviewer = ReviewSettings::default();
    reviewer.rounds = 1;
    let mut spec = PlanSpec::from_steps(ACTOR, [StrategyDecision::new("write", "Write")]);
    spec.settings.review = Some(reviewer);
    let decisions = DecisionTree::new(spec.steps.clone().unwrap()).unwrap();
    let mut origin = NewPlan::from(spec);
    origin.base = Some(Revision::new("base", "before".into()));

    let change = Changeset::new("before".into(), "after".into());
    let review = |severity| {
        Arc::new(Review::new(1, change.clone(), [Finding::new(severity, "It is too short")]))
    };
    let mut result = StepResult::new(Outcome::new("written"));
    result.changeset = Some(change.clone());
    let mut objection = Failure::from(&Error::new(ErrorKind::Actor, "the reviewer objects"));
    objection.exception_type = ExceptionType::Review;
    objection.retry = Retry::Postponed(Duration::ZERO);
    objection.review = Some(review(Severity::MustFix));
    let objection = Arc::new(objection);

    let step = |step_move| Command::Step("write".into(), step_move);
    let commands = [
        Command::Start(Phase::Strategize),
        Command::Decide(Arc::new(decisions)),
        Command::Complete,
        Command::Start(Phase::Execute),
        step(StepMove::Started),
        step(StepMove::Stopped(change.clone())),
        step(StepMove::Submitted(Arc::new(result))),
        step(StepMove::Failed { failure: Arc::clone(&objection), retry_at: None }),
        Command::Halt(objection),
        Command::Approve(None),
        Command::Start(Phase::Execute),
        Command::Assemble(Head::new("results", Some(Revision::new("head", "after".into())))),
        Command::Review(review(Severity::Note)),
        Command::Complete,
    ];
    let id = PlanId::from(Uuid::now_v7());
    let mut log =
        Vec::from_iter(Recorded::batch(0, Timestamp::now(), vec![Event::Created(origin)]));
    for command in commands {
        append(id, &mut log, command);
    }
    (id, log)
}
