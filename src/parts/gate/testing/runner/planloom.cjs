// Tells planloom's gate what jest, vitest and `node --test` find. Every node process loads it first.
//
// Each run of a runner appends JSON lines to a file named for its process, and ends with "finished".
"use strict";

const { appendFileSync, realpathSync } = require("node:fs");
const path = require("node:path");

/**
 * @typedef {{ ancestorTitles: string[], title: string, status: string }} JestTest
 * @typedef {{ testFilePath: string, testResults: JestTest[], testExecError?: { message?: string } }} JestFile
 * @typedef {{ testResults: JestFile[], numTotalTestSuites: number }} JestRun
 * @typedef {{ fullName: string, result(): { state: string } }} VitestTest
 * @typedef {{ name?: string, errors(): Error[] }} VitestSuite
 * @typedef {{ allTests(): Iterable<VitestTest>, allSuites(): Iterable<VitestSuite> }} VitestChildren
 * @typedef {VitestSuite & { moduleId: string, children: VitestChildren }} VitestFile
 * @typedef {{ type?: string, error?: { failureType?: string, signal?: string } }} NodeDetails
 * @typedef {{ name: string, nesting: number, file?: string, skip?: unknown, todo?: unknown, details?: NodeDetails }} NodeTest
 */

const { PLANLOOM_REPORTS: reports = "", PLANLOOM_TREE: tree = "" } = process.env;
/** The process of the runner that this one works for. A runner that a test starts is not recorded. */
const runner = process.env.PLANLOOM_JS_RUNNER;

/** @param {unknown} entry */
function record(entry) {
  const file = path.join(reports, "javascript", runner ?? String(process.pid));
  appendFileSync(file, `${JSON.stringify(entry)}\n`);
}

/** @param {string} file */
function where(file) {
  return path.relative(tree, file.startsWith("file:") ? require("node:url").fileURLToPath(file) : file);
}

/** @param {string} file @param {string} name @param {string} state */
function ended(file, name, state) {
  const status = state === "passed" || state === "failed" ? state : "skipped";
  record({ ended: [`${where(file)}::${name.toWellFormed?.() ?? name}`, status] });
}

/** @param {string} outcome @param {string} file @param {string} [message] */
function fault(outcome, file, message = "") {
  const [line = ""] = require("node:util").stripVTControlCharacters(message).trim().split("\n");
  record({ fault: [outcome, [file && where(file), line.slice(0, 300)].filter(Boolean).join(": ")] });
}

/** A processor of results, which leaves the project's reporters in place. @param {JestRun} run */
exports.jest = (run) => {
  for (const { testFilePath: file, testResults: tests, testExecError: error } of run.testResults) {
    for (const test of tests) ended(file, [...test.ancestorTitles, test.title].join(" > "), test.status);
    if (!error) continue;
    const message = error.message ?? "";
    if (/child process exceptions|jest worker process/.test(message)) fault("Unfinished", file);
    else if (message.includes("must contain at least one test")) fault("HarnessFailed", file, message);
    else fault(tests.length ? "HarnessFailed" : "DoesNotBuild", file, message);
  }
  if (run.testResults.length < run.numTotalTestSuites) fault("Unfinished", "");
  record("finished");
  return run;
};

exports.vitest = class {
  /** @param {VitestFile[]} files @param {Error[]} unhandled @param {string} reason */
  onTestRunEnd(files, unhandled, reason) {
    for (const file of files) {
      const tests = [...file.children.allTests()];
      for (const test of tests) {
        if (test.result().state === "pending") fault("Unfinished", file.moduleId, test.fullName);
        ended(file.moduleId, test.fullName, test.result().state);
      }
      const [error] = [file, ...file.children.allSuites()].flatMap((suite) => suite.errors());
      if (error) fault(tests.length ? "HarnessFailed" : "DoesNotBuild", file.moduleId, error.message);
    }
    for (const { message } of unhandled) fault("HarnessFailed", "", message);
    if (reason === "interrupted") fault("Unfinished", "");
    record("finished");
  }
};

/** @param {AsyncIterable<{ type: string, data: NodeTest }>} events */
exports.node = async function* (events) {
  /** @type {string[]} */
  const titles = [];
  const filesWithTests = new Set();
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { name, nesting, file = name, details } = data;
    const failed = type === "test:fail";
    if (nesting === 0 && path.resolve(name) === path.resolve(tree, where(file))) {
      // Node reports a file as if it were a test when it has none, or fails outside them.
      if (details?.error?.signal === "SIGKILL") fault("Killed", file);
      else if (failed) fault(filesWithTests.has(file) ? "HarnessFailed" : "DoesNotBuild", file);
    } else if (details?.type !== "suite" || (failed && details.error?.failureType !== "subtestsFailed")) {
      const skipped = data.todo !== undefined || (data.skip !== undefined && !failed);
      const title = [...titles.slice(0, nesting), name].join(" > ");
      ended(file, title, skipped ? "skipped" : failed ? "failed" : "passed");
      filesWithTests.add(file);
    }
  }
  record("finished");
  yield "";
};

/** Notes an exit that a test asks for, which may pass for success. @param {(caller: string) => boolean} isTests */
function watchExit(isTests) {
  const { exit } = process;
  process.exit = (...code) => {
    const caller = new Error().stack?.split("\n")[2] ?? "";
    if (isTests(caller)) fault("Unfinished", runner ? (process.argv[1] ?? "") : "", "process.exit was called");
    return exit.apply(process, code);
  };
}

/** Adds `options` to this runner's arguments, and has it run on past failures. @param {string[]} options */
function enlist(options) {
  process.env.PLANLOOM_JS_RUNNER = String(process.pid);
  appendFileSync(path.join(reports, "javascript", String(process.pid)), "");
  const words = process.argv.splice(2);
  const isBail = (word = "") => /^(--bail|-b)(=|$)/.test(word);
  const kept = words.filter((word, at) => !isBail(word) && !(/^\d+$/.test(word) && isBail(words[at - 1])));
  kept.splice(kept.includes("--") ? kept.indexOf("--") : kept.length, 0, "--bail=0", ...options);
  process.argv.push(...kept);
}

/** The real path of the script that this process runs. */
function script() {
  try {
    return realpathSync(process.argv[1] ?? "");
  } catch {
    return "";
  }
}

const has = (/** @type {RegExp} */ pattern) => process.argv.slice(2).some((word) => pattern.test(word));
if (runner === String(process.ppid) && process.env.NODE_TEST_CONTEXT) {
  watchExit((caller) => !caller.includes("node:internal"));
} else if (reports && !runner && !has(/^(-h|-v|--help|--version|--listTests|--showConfig|--clearCache|list)$/)) {
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script())) {
    enlist([`--testResultsProcessor=${__dirname}/jest.cjs`]);
    watchExit((caller) => caller.includes("jest-runner"));
  } else if (script().endsWith("/vitest/vitest.mjs")) {
    enlist([...(has(/^--reporter/) ? [] : ["--reporter=default"]), `--reporter=${__dirname}/vitest.cjs`]);
  }
}
