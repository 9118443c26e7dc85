//! What is written in a worktree after a step's snapshot must not reach the next step.

use std::sync::Arc;

use planloom::{
    ActorError, Attempt, Engine, EngineBuilder, MemoryStore, PlanSpec, Purpose, Sandbox,
    Submission, ToolRunner, Verifier, async_trait,
};

use super::{Project, sh};

/// Runs `plan`, and returns what its second step found in the file `a`.
async fn second_step_finds(plan: &str, equip: fn(EngineBuilder) -> EngineBuilder) -> String {
    let project = Project::new().await;
    let read = |attempt: Attempt| async move {
        let folder = attempt.sandbox.as_ref().unwrap();
        Ok::<_, ActorError>(sh(folder, "cat a; echo more >> src/b; sleep 0.05"))
    };
    let builder = Engine::builder(MemoryStore::default())
        .files(Arc::new(project.sandbox.clone()), Arc::new(project.store.clone()))
        .tools(ToolRunner::default().with_commands())
        .actor_fn("read", read);
    let engine = equip(builder).build();
    let handle = engine.create_and_start(PlanSpec::from_text("read", plan)).await.unwrap();
    handle.await.unwrap().output("2").unwrap().as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_checks_edit_is_undone() {
    let plan = "- [ ] One\n  check: `echo spoilt > a`\n- [ ] Two";
    assert_eq!(second_step_finds(plan, |builder| builder).await, "a");
}

struct WritesWithoutAsking;

#[async_trait]
impl Verifier for WritesWithoutAsking {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        sh(work.attempt().sandbox.as_ref().unwrap(), "echo spoilt > a");
        Ok(())
    }
}

#[tokio::test]
async fn an_edit_by_a_hosts_verifier_is_undone() {
    let equip = |builder: EngineBuilder| builder.verifier(WritesWithoutAsking);
    assert_eq!(second_step_finds("- [ ] One\n- [ ] Two", equip).await, "a");
}

#[tokio::test]
async fn an_ignored_file_that_another_process_left_is_removed() {
    let project = Project::new().await;
    let other_sandbox = project.other_sandbox().await;
    let mut workspace = project.sandbox.open(&project.base.tree, Purpose::Step).await.unwrap();
    workspace.snapshot().await.unwrap();
    workspace.close_as_snapshotted().await;

    let workspace = other_sandbox.open(&project.base.tree, Purpose::Step).await.unwrap();
    sh(workspace.root(), "touch cache");
    workspace.close().await;
    project.step("test ! -e cache").await.unwrap();
}
