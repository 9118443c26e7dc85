//! A plan as JSON, for a host to show or to send on. It is a view: [`Plan::replay`] rebuilds a plan from its log.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::Plan;
use crate::{lifecycle::step::StepProgress, plan::decision::StrategyDecision};

#[derive(Serialize)]
struct Step<'a> {
    #[serde(flatten)]
    decision: &'a StrategyDecision,
    #[serde(flatten)]
    progress: &'a StepProgress,
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let steps = self.steps().map(|(decision, progress)| Step { decision, progress });
        let mut plan = serializer.serialize_struct("Plan", 13)?;
        plan.serialize_field("id", &self.id())?;
        plan.serialize_field("version", &self.version())?;
        plan.serialize_field("phase", &self.phase())?;
        plan.serialize_field("state", &self.state())?;
        plan.serialize_field("spec", self.spec())?;
        plan.serialize_field("parent", &self.parent())?;
        plan.serialize_field("steps", &Vec::from_iter(steps))?;
        plan.serialize_field("effects", self.effects())?;
        plan.serialize_field("wakes_at", &self.wakes_at())?;
        plan.serialize_field("head", &self.head())?;
        plan.serialize_field("verdict", &self.verdict())?;
        plan.serialize_field("usage", &self.usage())?;
        plan.serialize_field("error", &self.error_details().or(self.undo_cause()))?;
        plan.end()
    }
}
