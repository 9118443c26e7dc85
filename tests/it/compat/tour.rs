//! Running the lines of a tour.

use std::fs;

use serde_json::{Value, json};

use super::{matching::shape, scene::Scene};
use crate::needs::has;

pub fn is_possible() -> bool {
    has("tmux", "a release's tour") && has("curl", "a release's tour")
}

/// The lines that the next release will record.
pub fn lines() -> Vec<&'static str> {
    let lines = include_str!("../../compat/tour.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
}

/// Runs one line. Gives what a release records of it, and all that it printed.
pub fn stop(scene: &Scene, line: &str) -> (Value, String) {
    let output = scene.run(line);
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    fs::write(scene.at("notes/last"), &output.stdout).unwrap();
    let printed = format!("{stdout}{stderr}");
    let mut stop = json!({ "run": line, "exit": output.status.code() });
    if !stdout.is_empty() {
        let document = serde_json::from_str(&stdout);
        stop["prints"] = shape(&document.unwrap_or_else(|_| panic!("{line}: not JSON: {printed}")));
    }
    (stop, printed)
}
