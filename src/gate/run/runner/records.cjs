// Each run of a runner appends JSON lines to a file named for its process, and ends with "finished".
"use strict";

const { appendFileSync } = require("node:fs");
const path = require("node:path");

const { PLANLOOM_REPORTS: reports = "", PLANLOOM_TREE: tree = "" } = process.env;
/** The process of the runner that this one works for. A runner that a test starts is not recorded. */
const runner = process.env.PLANLOOM_JS_RUNNER;
const recordFile = path.join(reports, "javascript", runner ?? String(process.pid));

/** Makes this process the runner. From now on its record must end with "finished". */
function enlist() {
  process.env.PLANLOOM_JS_RUNNER = runner ?? String(process.pid);
  appendFileSync(recordFile, "");
}

/** @param {unknown} entry */
function record(entry) {
  appendFileSync(recordFile, `${JSON.stringify(entry)}\n`);
}

/** @param {string} file */
function where(file) {
  return path.relative(tree, file.startsWith("file:") ? require("node:url").fileURLToPath(file) : file);
}

/** @param {string} file @param {string} title @param {string} state @param {unknown} [mustFail] */
function ended(file, title, state, mustFail) {
  const name = `${where(file)}::${title.toWellFormed?.() ?? title}`;
  record({ ended: [name, state === "passed" || state === "failed" ? state : "skipped"] });
  if (mustFail) record({ inverted: name });
}

/** @param {string} outcome @param {string} file @param {string} [message] */
function fault(outcome, file, message = "") {
  const [line = ""] = require("node:util").stripVTControlCharacters(message).trim().split("\n");
  record({ fault: [outcome, [file && where(file), line.slice(0, 300)].filter(Boolean).join(": ")] });
}

module.exports = { reports, tree, runner, enlist, record, where, ended, fault };
