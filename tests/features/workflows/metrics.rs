//! The steps that record an engine's metrics, and read them.

use cucumber::{gherkin::Step, given, then};
use metrics_util::debugging::{DebugValue, DebuggingRecorder};

use super::Host;

/// A metric as it was reported.
#[derive(Debug)]
pub struct Metric {
    name: String,
    labels: String,
    value: DebugValue,
}

/// Each harness has a thread of its own, so this recorder hears one scenario alone.
#[given("the host records metrics")]
async fn records_metrics(host: &mut Host) {
    let installed = host.plans.kit.engine().call(async |_| {
        let recorder = Box::leak(Box::new(DebuggingRecorder::new()));
        std::mem::forget(metrics::set_default_local_recorder(recorder));
        Ok(recorder.snapshotter())
    });
    host.recorder = Some(installed.await.unwrap());
}

/// A snapshot empties the recorder, so the first one is kept.
fn find<'a>(host: &'a mut Host, name: &str, labels: &str) -> &'a DebugValue {
    if let Some(recorder) = host.recorder.take() {
        for (key, _, _, value) in recorder.snapshot().into_vec() {
            let name = key.key().name().to_owned();
            let labels = Vec::from_iter(key.key().labels().map(|label| label.value())).join(", ");
            host.metrics.push(Metric { name, labels, value });
        }
    }
    let found = host.metrics.iter().find(|metric| metric.name == name && metric.labels == labels);
    &found.unwrap_or_else(|| panic!("{name} {labels} is not among {:?}", host.metrics)).value
}

fn whole_seconds(host: &mut Host, name: &str) -> Vec<u64> {
    let DebugValue::Histogram(times) = find(host, name, "") else { panic!("{name} has no times") };
    times.iter().map(|time| time.round() as u64).collect()
}

#[then("the metrics have the counts:")]
fn have_counts(host: &mut Host, step: &Step) {
    for row in &step.table.as_ref().unwrap().rows[1..] {
        let [name, labels, count] = &row[..] else { panic!("{row:?} needs three cells") };
        let expected = DebugValue::Counter(count.parse().unwrap());
        assert_eq!(find(host, name, labels), &expected, "{name} {labels}");
    }
}

#[then(regex = r#"^the metric "(.+)" has the times (.+)$"#)]
fn has_times(host: &mut Host, name: String, times: String) {
    assert_eq!(whole_seconds(host, &name), serde_json::from_str::<Vec<u64>>(&times).unwrap());
}

#[then(expr = "the metric {string} has a time for each append")]
fn times_each_append(host: &mut Host, name: String) {
    let appends = host.plans.kit.store().commits() - 1; // The first commit created the plan.
    assert_eq!(whole_seconds(host, &name).len() as u64, appends);
}
