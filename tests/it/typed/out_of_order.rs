use planloom::typed::{Applied, Apply, Complete, Execute, Queued, Strategize, TypedPlan};

fn execute_before_strategize(plan: TypedPlan<Strategize, Queued>) {
    _ = plan.execute();
}

fn apply_before_execute(plan: TypedPlan<Execute, Queued>) {
    _ = plan.apply();
}

fn strategize_after_execute(plan: TypedPlan<Apply, Queued>) {
    _ = plan.strategize();
}

fn apply_with_nothing_to_apply(plan: TypedPlan<Execute, Complete>) {
    _ = plan.apply();
}

fn apply_again(plan: TypedPlan<Apply, Applied>) {
    _ = plan.apply();
}

fn use_a_spent_handle(plan: TypedPlan<Execute, Queued>) {
    _ = plan.execute();
    _ = plan.execute();
}

fn main() {}
