//! A host that builds its own `PlanExecutor`.

use cucumber::{World, then};
use planloom::{ErrorKind, PlanExecutor};

#[derive(Debug, Default, World)]
pub struct Host;

#[then(expr = "an executor with no parts is a validation error that names {string}")]
fn refused(_: &mut Host, name: String) {
    let error = PlanExecutor::builder().build().err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Validation);
    assert!(error.to_string().contains(&name), "{error}");
}
