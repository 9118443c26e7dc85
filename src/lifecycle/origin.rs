//! What a plan is created with, and what an engine needs in order to drive it.

use std::{collections::BTreeSet, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::plan::{
    decision::{Strategy, StrategyDecision},
    error::Error,
    id::{PlanId, StepKey},
    json::check_depth,
    record::{PlanSpec, Revision},
};

/// All that is fixed when a plan is created.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NewPlan {
    /// What was asked for.
    pub spec: Arc<PlanSpec>,
    /// The files that it starts from, if it has any.
    pub base: Option<Revision>,
    /// The branch that those files came from, if its target did not exist yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Whether it needs a passing verdict.
    pub gated: bool,
    /// Whether it goes on to Apply. If not, it is complete after Execute.
    pub applies: bool,
    /// Names the [place](crate::ChangesetStore::home) where its files are kept, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
    /// The plan that started it, if it is a [child](crate::Outcome::child).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Parent>,
}

/// Where a child plan comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parent {
    /// The plan that started it.
    pub plan: PlanId,
    /// The step that ends as it does.
    pub step: StepKey,
    /// How many plans are above it.
    pub depth: u32,
}

impl NewPlan {
    /// The actors that it names from the start.
    pub(crate) fn actors(&self) -> BTreeSet<String> {
        match &self.spec.steps {
            Some(steps) => actors_of(&self.spec, &steps.decisions),
            None => BTreeSet::from([self.spec.actor.clone()]),
        }
    }

    /// What an engine must have to drive it, if it names these `actors`.
    pub(crate) fn needs(&self, actors: &BTreeSet<String>) -> Vec<String> {
        let needs = Needs {
            actors: actors.iter().collect(),
            strategists: Vec::from_iter(&self.spec.strategist),
            home: self.home.as_deref(),
            gate: self.gated,
            applier: self.applies,
        };
        needs.words()
    }

    /// Refuses what no plan may be created with, whoever creates it.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let spec = &self.spec;
        spec.settings.validate()?;
        spec.check_names()?;
        check_depth("project_links", &spec.project_links)?;
        check_depth("metadata", &spec.metadata)?;
        spec.steps.iter().try_for_each(Strategy::check_inputs)
    }
}

/// The actors that carry out `steps`, and those that undo them.
pub(crate) fn actors_of(spec: &PlanSpec, steps: &[StrategyDecision]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for step in steps {
        names.insert(step.actor.as_ref().unwrap_or(&spec.actor));
        names.extend(&step.undo);
    }
    names.into_iter().cloned().collect()
}

/// The components that a plan needs, or that an engine has. A store matches the two as lists of words.
pub(crate) struct Needs<'a> {
    pub actors: Vec<&'a String>,
    pub strategists: Vec<&'a String>,
    pub home: Option<&'a str>,
    pub gate: bool,
    pub applier: bool,
}

impl Needs<'_> {
    pub(crate) fn words(&self) -> Vec<String> {
        let mut words: Vec<_> = self.actors.iter().map(|name| format!("actor:{name}")).collect();
        words.extend(self.strategists.iter().map(|name| format!("strategist:{name}")));
        words.extend(self.home.map(|home| format!("files:{home}")));
        if self.gate {
            words.push("gate".to_owned());
        }
        if self.applier {
            words.push("applier".to_owned());
        }
        words
    }
}

impl From<PlanSpec> for NewPlan {
    /// A plan with no files, no gate and nothing to apply.
    fn from(spec: PlanSpec) -> Self {
        let spec = Arc::new(spec);
        Self {
            spec,
            base: None,
            source: None,
            gated: false,
            applies: false,
            home: None,
            parent: None,
        }
    }
}
