//! What any run of corrections does to a plan's repairs.

use std::{cell::Cell, sync::Arc};

use super::{
    gate::repaired,
    script::*,
    walk::{Dice, for_all_rolls},
};
use crate::{
    lifecycle::*,
    plan::{
        decision::Role,
        id::StepKey,
        record::{Changeset, Correction, StepResult},
    },
};

const REPAIRS: u32 = 3;

/// One correction of a planned step, carried through until every step is settled.
struct Round {
    before: Script,
    foreseen: Impact,
    replays_nothing: bool,
    /// The repairs that conflicted or were not needed.
    unfit: Vec<StepKey>,
    after: Script,
}

impl Round {
    fn finished_repairs(&self) -> Vec<StepKey> {
        let mut keys = repairs(&self.before);
        keys.retain(|key| self.before.at(key.as_str()).result.is_some());
        keys
    }

    fn impact(&self) -> Impact {
        let log = Vec::from_iter(Recorded::batch(0, NOW, self.after.log.clone()));
        Impact::of(&self.after, &log)
    }
}

fn repairs(plan: &Plan) -> Vec<StepKey> {
    let repairs = plan.tree().decisions().iter().filter(|step| step.role == Role::Repair);
    repairs.map(|step| step.key.clone()).collect()
}

fn for_all_rounds(check: impl Fn(&Round)) {
    for_all_rolls(|_, turns| {
        let mut plan = executing_with(CHAIN, |spec| spec.settings.repairs = REPAIRS).finish_all();
        for (number, mut dice) in turns.into_iter().take(4).enumerate() {
            for _ in 0..dice.below(REPAIRS as usize + 1) {
                plan = repaired(plan);
            }
            // Otherwise the last repair has yet to run.
            if !dice.one_in(3) {
                plan = plan.finish_all();
            }
            let round = correct(plan, number, &mut dice);
            check(&round);
            plan = round.after;
        }
    });
}

fn correct(before: Script, number: usize, dice: &mut Dice) -> Round {
    let key = dice.pick(["1", "2", "3"]).unwrap();
    let revision = Correction::revise(format!("{CHAIN}\n  Mind rule {number}."));
    let choices = [(again(key), false), (revision, false), (again(key).rerun_all(), true)];
    let (correction, replays_nothing) = dice.pick(choices).unwrap();
    let foreseen = before.foresee(correction.clone()).unwrap().1;
    let mut plan = before.clone().corrected(correction);
    let mut unfit = Vec::new();
    loop {
        plan = match next(&plan, NOW) {
            Next::Attempt(key) => {
                let changeset = made_up_change(&plan, &key);
                plan.finish_with(key.as_str(), Some(changeset))
            }
            Next::Recheck(key) => {
                let fits = plan.droppable_repair(&key).is_none() || !dice.one_in(4);
                if !fits {
                    unfit.push(key.clone());
                }
                recheck(plan, &key, fits)
            }
            _ => return Round { before, foreseen, replays_nothing, unfit, after: plan },
        };
    }
}

/// A change from the step's input to files that no step has left before.
fn made_up_change(plan: &Plan, key: &StepKey) -> Changeset {
    let input = Inputs::of(plan, key).start.unwrap();
    Changeset::new(input, format!("files at {}", plan.version()).into())
}

/// Checks a step's earlier result as the executor does. A replay succeeds if it `fits`.
fn recheck(plan: Script, key: &StepKey, fits: bool) -> Script {
    let step = plan.tree().get(key.as_str()).unwrap();
    let earlier = plan.at(key.as_str()).result.clone().unwrap();
    let inputs = Inputs::of(&plan, key);
    let input = inputs.start.as_ref();
    let wanted = inputs.fingerprint_to_recheck(plan.tree(), step, &earlier, input, false);
    let ending = match earlier.recheck(&wanted, input, plan.may_replay()) {
        Recheck::Kept => StepMove::Kept,
        Recheck::ToReplay(..) if fits => StepMove::Replayed(Arc::new(StepResult {
            changeset: Some(made_up_change(&plan, key)),
            fingerprint: inputs.fingerprint(plan.tree(), step, input),
            ..StepResult::clone(&earlier)
        })),
        _ => StepMove::Outdated("it does not fit".to_owned()),
    };
    let without_repairs = plan.without_stale_repairs(key, &ending);
    let plan = plan.moved(key.as_str(), StepMove::Rechecking).moved(key.as_str(), ending);
    match without_repairs {
        Some(tree) => plan.then(Command::Decide(Arc::new(tree.unwrap()))),
        None => plan,
    }
}

#[test]
fn a_repair_stays_if_it_has_a_result_that_fits_and_is_never_paid_for_again() {
    let outlasted_another = Cell::new(0);
    for_all_rounds(|round| {
        let mut fitting = round.finished_repairs();
        fitting.retain(|key| !round.replays_nothing && !round.unfit.contains(key));
        assert_eq!(repairs(&round.after), fitting);
        for key in &fitting {
            assert_eq!(round.after.at(key.as_str()).state, StepState::Done);
            assert!(round.impact().replayed.contains(key));
        }
        assert!(round.impact().rerun.iter().all(|key| !key.as_str().starts_with("repair")));
        let has_both = !fitting.is_empty() && !round.unfit.is_empty();
        outlasted_another.set(outlasted_another.get() + usize::from(has_both));
        round.after.assert_survives_a_crash();
    });
    assert!(outlasted_another.get() > 10);
}

#[test]
fn the_forecast_is_what_happens_if_every_repair_fits() {
    for_all_rounds(|round| {
        let impact = round.impact();
        if round.replays_nothing {
            assert_eq!(impact.dropped, round.finished_repairs());
        } else {
            assert_eq!(impact.dropped, round.unfit);
        }
        if round.unfit.is_empty() {
            assert_eq!(round.foreseen, impact);
        }
    });
}

#[test]
fn corrected_work_gets_all_of_its_own_repairs_and_no_more() {
    for_all_rounds(|round| {
        let plan = (0..REPAIRS).fold(round.after.clone(), |plan, _| repaired(plan));
        assert!(matches!(next(&plan.judged(failed()), NOW), Next::Halt(_)));
    });
}
