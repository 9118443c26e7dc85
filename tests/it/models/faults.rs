//! Each way in which a provider or a model can go wrong.

use planloom::{ErrorKind, Retry};

use super::*;

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({ "error": { "message": message } }))
}

fn list() -> Answer {
    calls([("list", json!({}))])
}

#[tokio::test]
async fn a_busy_server_is_asked_again_with_the_work_so_far() {
    let busy = [429, 500, 503, 529].map(|status| refusal(status, "later"));
    let scene = Scene::new([list()].into_iter().chain(busy).chain([says("Done.")])).await;
    assert_eq!(scene.run().await.unwrap().tool_calls, 1);
    assert_eq!(scene.requests()[1].body, scene.requests()[5].body);
}

#[tokio::test]
async fn a_server_that_stays_busy_fails_the_attempt_and_keeps_its_usage() {
    let scene = Scene::new([vec![list()], vec![refusal(503, "down"); 5]].concat()).await;
    let failure = scene.run().await.unwrap_err().failure().clone();
    assert_eq!(failure.message, "small answered 503 Service Unavailable: down");
    assert_ne!(failure.retry, Retry::Never);
    assert_eq!(failure.usage.unwrap().input_tokens, 10);
}

#[tokio::test]
async fn a_long_wait_is_handed_to_the_plan_and_a_rate_limit_spends_no_retry() {
    let long = Duration::from_secs(600);
    let second = Duration::from_secs(1);
    for (answers, retry) in [
        (vec![(503, json!({ "retry_after": 600 }))], Retry::After(long)),
        (vec![(429, json!({ "retry_after": 600 }))], Retry::Postponed(long)),
        (vec![refusal(429, "later"); 5], Retry::Postponed(second)),
    ] {
        assert_eq!(Scene::new(answers).await.run().await.unwrap_err().failure().retry, retry);
    }
}

#[tokio::test]
async fn a_model_shows_its_activity_and_a_price_gives_its_cost() {
    let mut scene = Scene::new([list(), says("Done.")]).await;
    let (shown, seen) = std::sync::mpsc::channel();
    let watcher = move |_, _: &_, activity: &str| shown.send(activity.to_owned()).unwrap();
    scene.attempt.tools = scene.attempt.tools.on_activity(watcher);
    scene.settings().price = Some([1e6, 2e6]);
    assert_eq!(scene.run().await.unwrap().usage.unwrap().cost_usd, Some(32.0));
    assert!(seen.try_iter().any(|activity| activity == "[tool 1] list {}"));
}

#[tokio::test]
async fn what_only_a_person_can_mend_is_not_retried_and_never_quotes_the_key() {
    for (status, message, hint) in [
        (401, "wrong key", "OPENAI_API_KEY"),
        (403, "not yours", "OPENAI_API_KEY"),
        (400, "API_KEY_INVALID", "OPENAI_API_KEY"),
        (429, "insufficient_quota", "credit"),
        (400, "Your credit balance is too low", "credit"),
        (404, "no such model", "model's name"),
    ] {
        let scene = Scene::new([refusal(status, &format!("{message} {KEY}"))]).await;
        let error = scene.run().await.unwrap_err();
        let failure = error.failure();
        assert_eq!((failure.kind, failure.retry), (ErrorKind::Environment, Retry::Never));
        assert!(failure.hint.contains(hint) && !format!("{error:?}").contains(KEY), "{error:?}");
        assert_eq!(scene.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_provider_needs_a_key_and_a_server_of_your_own_does_not() {
    let mut scene = Scene::new([says("Done.")]).await;
    scene.attempt.tools = ToolRunner::default().with_model(ModelClient::new(|_| None));
    scene.run().await.unwrap();
    scene.settings().model = Some("anthropic::claude-x".into());
    let failure = scene.run().await.unwrap_err().failure().clone();
    assert_eq!(failure.message, "ANTHROPIC_API_KEY is not set");
    assert_eq!((failure.kind, failure.retry), (ErrorKind::Environment, Retry::Never));
    assert_eq!(scene.requests().len(), 1);
}

#[tokio::test]
async fn a_malformed_call_goes_back_to_the_model() {
    let mut broken = list();
    broken.1["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = "{\"pa".into();
    let wrong = calls([("paint", json!({})), ("write", json!({ "path": "a" }))]);
    let scene = Scene::new([broken, wrong, says("Done.")]).await;
    assert_eq!(scene.run().await.unwrap().usage.unwrap().input_tokens, 30);
    assert!(scene.told("user")[1].contains("could not be read"));
    let results = scene.told("tool");
    assert!(results[0].contains("no tool named \"paint\""), "{results:?}");
    assert!(results[1].contains("missing field `content`"), "{results:?}");
}

#[tokio::test]
async fn a_call_with_empty_arguments_has_none() {
    let mut bare = calls([("write", write("a")), ("list", json!({}))]);
    bare.1["choices"][0]["message"]["tool_calls"][1]["function"]["arguments"] = "".into();
    let mut cut = bare.clone();
    cut.1["choices"][0]["finish_reason"] = "length".into();
    let scene = Scene::new([cut, bare, says("Done.")]).await;
    assert_eq!(scene.run().await.unwrap().usage.unwrap().input_tokens, 30);
    assert_eq!(scene.told("tool"), ["wrote a", "a"]);
    assert_eq!(scene.requests()[2].body["messages"][3]["tool_calls"][1]["id"], "c1");

    let call = json!({ "type": "function_call", "call_id": "c", "name": "list", "arguments": "" });
    let body = json!({ "id": "r", "status": "completed", "model": "gpt-5", "output": [call] });
    let mut scene = Scene::new([(200, body)]).await;
    scene.attempt.step.model = Some("openai_resp::gpt-5".into());
    scene.run().await.unwrap_err();
    assert_eq!(
        scene.requests()[1].body["input"].as_array().unwrap().last().unwrap()["call_id"],
        "c"
    );
}

#[tokio::test]
async fn a_reply_that_was_cut_off_is_not_used() {
    let mut cut = calls([("write", write("a"))]);
    cut.1["choices"][0]["finish_reason"] = "length".into();
    let scene = Scene::new([cut, chat(json!({ "content": "Do" }), "length"), says("Done.")]).await;
    assert_eq!(scene.run().await.unwrap().output["summary"], "Done.");
    assert_eq!(scene.file("a"), None);
    assert!(scene.told("user")[1].contains("cut off"));
}

#[tokio::test]
async fn a_full_context_loses_its_oldest_turns() {
    for complaint in [
        "This model's maximum context length is 8192 tokens",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "The input token count (9) exceeds the maximum number of tokens allowed (8)",
        "the request exceeds the available context size",
    ] {
        let [first, second] = ["a", "b"].map(|path| calls([("write", write(path))]));
        let full = refusal(400, complaint);
        let scene = Scene::new([first, second, full.clone(), says("Done."), full]).await;
        scene.run().await.unwrap();
        assert_eq!(scene.told("tool"), ["wrote b"]);
        let error = scene.run().await.unwrap_err();
        assert_eq!(error.to_string(), "the step does not fit in the model's context");
    }
}

#[tokio::test]
async fn a_model_that_gets_nowhere_is_stopped() {
    for (answer, requests, message) in [
        (list(), 100, "after 100 turns"),
        (says(""), 4, "was empty"),
        (calls(vec![("list", json!({})); 33]), 4, "more than 32"),
        (chat(json!({}), "content_filter"), 1, "withheld"),
    ] {
        let scene = Scene::new(vec![answer; 101]).await;
        let error = scene.run().await.unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(scene.requests().len(), requests);
    }
}

#[tokio::test]
async fn a_model_may_say_that_it_is_blocked() {
    let scene = Scene::new([says("I looked.\nBLOCKED: which reader?")]).await;
    let failure = scene.run().await.unwrap_err().failure().clone();
    assert_eq!((failure.kind, failure.message.as_str()), (ErrorKind::Blocked, "which reader?"));
}

#[tokio::test]
async fn a_stop_ends_a_wait() {
    let scene = Scene::new([(429, json!({ "retry_after": 100 }))]).await;
    let stop = async {
        while scene.requests().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        scene.attempt.cancellation.cancel();
    };
    let (ended, ()) = tokio::join!(scene.run(), stop);
    assert_eq!(ended.unwrap_err().to_string(), "the model was stopped");
}

#[tokio::test]
async fn a_reply_that_broke_off_fails_the_attempt_and_its_tokens_count() {
    let mut without_reason = says("Now I will");
    without_reason.1["choices"][0]["finish_reason"] = Value::Null;
    for answer in [chat(json!({ "content": "Now I will" }), "out_of_memory"), without_reason] {
        let failure = Scene::new([list(), answer]).await.run().await.unwrap_err().failure().clone();
        assert!(failure.message.contains("broke off"), "{failure:?}");
        assert_eq!((failure.retry, failure.usage.unwrap().input_tokens), (Retry::Allowed, 20));
    }
}

#[tokio::test]
async fn an_error_inside_an_http_200_is_an_error() {
    let mut in_choice = says("Now I will");
    in_choice.1["choices"][0]["error"] = json!({ "code": 502, "message": "disconnected" });
    let limited = (200, json!({ "error": { "code": 429, "message": "slow down" } }));
    for (answer, is_rate_limit) in [(in_choice, false), (limited, true)] {
        let failure = Scene::new(vec![answer; 5]).await.run().await.unwrap_err().failure().clone();
        assert!(failure.message.contains("answered with an error"), "{failure:?}");
        assert_eq!(matches!(failure.retry, Retry::Postponed(_)), is_rate_limit);
    }
}

#[tokio::test]
async fn a_request_that_is_too_large_is_no_rate_limit() {
    let scene = Scene::new([refusal(429, "Request too large for tokens per min")]).await;
    assert_eq!(scene.run().await.unwrap_err().failure().retry, Retry::Never);
    assert_eq!(scene.requests().len(), 1);
}
