//! `doctor`: whether a plan could run here.

use serde_json::json;

use super::{gate, place::Place};
use crate::{
    app::{
        config::{Layers, Options, ProjectFile},
        console::Console,
        site::{Location, agents},
        view::last_lines,
        wire,
    },
    git::repository::Repository,
    plan::{
        error::{Error, ErrorKind, Result},
        record::{PlanSpec, Settings},
    },
};

type Findings = Vec<(&'static str, Result<String>)>;

pub(super) async fn run(console: &Console, location: Location, options: Options) -> Result<()> {
    let mut findings = Findings::new();
    match Repository::discover(".".as_ref()).await {
        Ok(repository) => {
            examine(&mut findings, &repository, Place::open(console, location).await, options).await
        }
        Err(error) => findings.push(("git", Err(error))),
    }
    let document = || {
        let checks = findings.iter().map(|(name, found)| {
            let detail = found.as_ref().map_or_else(ToString::to_string, Clone::clone);
            json!({ "name": name, "ok": found.is_ok(), "detail": detail, "remedy": found.as_ref().err().map_or("", Error::hint) })
        });
        let fault = findings.iter().find_map(|(_, found)| found.as_ref().err());
        wire::with_error(json!({ "ok": fault.is_none(), "checks": Vec::from_iter(checks) }), fault)
    };
    let line = |(name, found): &(&str, Result<String>)| match found {
        Ok(detail) => format!("ok     {name}: {detail}"),
        Err(error) => format!("FAULT  {name}: {error}\n       remedy: {}", error.hint()),
    };
    console.answer(document, || findings.iter().map(line).collect());
    findings.into_iter().try_for_each(|(_, found)| found.map(drop))
}

async fn examine(
    findings: &mut Findings,
    repository: &Repository,
    place: Result<Place<'_>>,
    options: Options,
) {
    let head = repository.resolve("HEAD").await;
    findings.push((
        "git",
        head.map(|head| format!("{} is at {:.12}", repository.root().display(), head.commit)),
    ));
    let store = async {
        let place = place?;
        place.engine.check_store().await?;
        Ok(format!("{} opens, and every plan in it reads", place.store_name))
    };
    findings.push(("store", store.await));
    let mut spec = PlanSpec::default();
    let layers = Layers::load(
        repository.root(),
        &ProjectFile::nearest(repository.root(), ".".as_ref()),
        options,
    );
    let loaded = layers
        .map(|layers| layers.apply(&mut spec.goal, &mut spec.settings))
        .and_then(|()| spec.settings.validate());
    let is_loaded = loaded.is_ok();
    findings.push(("settings", loaded.map(|()| "they are sound".to_owned())));
    if is_loaded {
        findings.push(("agent", agent(&mut spec.settings)));
        findings.push(("tests", tests(repository, spec).await));
    }
}

/// Nothing is called, since that would cost money, so a login or a key is not tried.
fn agent(settings: &mut Settings) -> Result<String> {
    agents::introduce(settings, [])?;
    let program =
        settings.agent_cmd.as_deref().and_then(|command| shlex::split(command)?.into_iter().next());
    // Anything else may be the shell's own syntax.
    let is_plain =
        |program: &&String| program.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if let Some(program) = program.as_ref().filter(is_plain)
        && !["cd", "exec", "export", "if", "case", "for", "while"].contains(&program.as_str())
        && !agents::is_installed(program)
    {
        return Err(Error::new(
            ErrorKind::Environment,
            format!("the agent command needs {program:?}, which is not on PATH"),
        ));
    }
    Ok(match (&settings.agent, &settings.agent_cmd, &settings.model) {
        (Some(name), ..) => format!("{name} is installed; its login was not tried"),
        (_, Some(_), _) => "an agent command is set; it was not run".to_owned(),
        (.., Some(model)) => format!("the model {model} is set; it was not called"),
        _ => "none is set, so only `shell:` steps can run".to_owned(),
    })
}

async fn tests(repository: &Repository, spec: PlanSpec) -> Result<String> {
    if spec.settings.test.is_none() {
        return Ok("no test command is set, so plans are not tested".to_owned());
    }
    let head = repository.resolve("HEAD").await?;
    let verdict = gate::judge(repository.clone(), spec, head.clone(), head).await?;
    let Some(objection) = verdict.objection() else { return Ok(verdict.details()) };
    let message = [vec![objection.to_string()], last_lines(&verdict.output)].concat().join("\n");
    Err(Error::new(objection.kind(), message).with_hint(objection.hint()))
}
