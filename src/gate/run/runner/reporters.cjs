// Turns what jest, vitest, mocha and node's own runner report into the gate's records.
"use strict";

const { readFileSync } = require("node:fs");
const path = require("node:path");
const { tree, enlist, record, where, ended, fault } = require("./records.cjs");

/**
 * @typedef {{ ancestorTitles: string[], title: string, status: string, failing?: boolean }} JestTest
 * @typedef {{ testFilePath: string, testResults: JestTest[], testExecError?: { message?: string } }} JestFile
 * @typedef {{ testResults: JestFile[], numTotalTestSuites: number }} JestRun
 * @typedef {{ fullName: string, options?: { fails?: boolean }, result(): { state: string } }} VitestTest
 * @typedef {{ name?: string, errors(): Error[] }} VitestSuite
 * @typedef {{ allTests(): Iterable<VitestTest>, allSuites(): Iterable<VitestSuite> }} VitestChildren
 * @typedef {VitestSuite & { moduleId: string, children: VitestChildren }} VitestFile
 * @typedef {{ state?: string, errors?: Error[] }} VitestResult
 * @typedef {{ name: string, mode: string, filepath?: string, fails?: boolean, tasks?: VitestTask[], result?: VitestResult }} VitestTask
 * @typedef {{ type?: string, error?: { failureType?: string, signal?: string } }} NodeDetails
 * @typedef {{ name: string, nesting: number, file?: string, skip?: unknown, todo?: unknown, expectFailure?: unknown, details?: NodeDetails }} NodeTest
 * @typedef {{ type?: string, file?: string, parent?: MochaTest, titlePath(): string[] }} MochaTest
 */

/** A processor of results, which leaves the project's reporters in place. @param {JestRun} run */
exports.jest = (run) => {
  for (const { testFilePath: file, testResults: tests, testExecError: error } of run.testResults) {
    const failing = tests.some((test) => test.failing === undefined) ? titlesMarkedFailing(file) : [];
    for (const test of tests) {
      const mustFail = test.failing ?? failing.includes(test.title);
      ended(file, [...test.ancestorTitles, test.title].join(" > "), test.status, mustFail);
    }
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

/** Before version 30, jest's results do not say which tests are `test.failing`. @param {string} file */
function titlesMarkedFailing(file) {
  const calls = readFileSync(file, "utf8").matchAll(/\.failing\(\s*(["'`])(.*?)\1/g);
  return Array.from(calls, (call) => call[2]);
}

exports.vitest = class {
  /** Whether vitest is of version 3 or later, which reports in both ways. */
  hasTestModules = false;

  onTestRunStart() {
    this.hasTestModules = true;
  }

  /** @param {VitestTask[]} [files] @param {Error[]} [unhandled] */
  onFinished(files = [], unhandled = []) {
    if (this.hasTestModules) return;
    for (const file of files) recordVitestTask(file.filepath ?? file.name, file, []);
    for (const { message } of unhandled) fault("HarnessFailed", "", message);
    record("finished");
  }

  /** @param {VitestFile[]} files @param {Error[]} unhandled @param {string} reason */
  onTestRunEnd(files, unhandled, reason) {
    for (const file of files) {
      const tests = [...file.children.allTests()];
      for (const test of tests) {
        if (test.result().state === "pending") fault("Unfinished", file.moduleId, test.fullName);
        ended(file.moduleId, test.fullName, test.result().state, test.options?.fails);
      }
      const [error] = [file, ...file.children.allSuites()].flatMap((suite) => suite.errors());
      if (error) fault(tests.length ? "HarnessFailed" : "DoesNotBuild", file.moduleId, error.message);
    }
    for (const { message } of unhandled) fault("HarnessFailed", "", message);
    if (reason === "interrupted") fault("Unfinished", "");
    record("finished");
  }
};

/** @param {string} file @param {VitestTask} task @param {string[]} titles */
function recordVitestTask(file, task, titles) {
  const { state = task.mode, errors = [] } = task.result ?? {};
  if (!task.tasks) {
    if (state === "run") fault("Unfinished", file, task.name);
    ended(file, titles.join(" > "), { pass: "passed", fail: "failed" }[state] ?? state, task.fails);
    return;
  }
  for (const child of task.tasks) recordVitestTask(file, child, [...titles, child.name]);
  if (errors[0]) fault(task.tasks.length ? "HarnessFailed" : "DoesNotBuild", file, errors[0].message);
}

/** Node loads its reporters only once it has a test to run. */
exports.node = () => {
  enlist();
  return reportNode;
};

/** @param {AsyncIterable<{ type: string, data: NodeTest }>} events */
async function* reportNode(events) {
  /** @type {string[]} */
  const titles = [];
  const filesWithTests = new Set();
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    // With `--test-force-exit`, the process ends soon after this count of the whole run.
    if (type === "test:plan" && data.nesting === 0 && !data.file) record("finished");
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
      ended(file, title, skipped ? "skipped" : failed ? "failed" : "passed", data.expectFailure);
      filesWithTests.add(file);
    }
  }
  record("finished");
  yield "";
}

/** Every way of running mocha, in parallel too, reports through a runner's events. @param {any} mocha */
exports.watchMocha = ({ Runner, Suite }) => {
  /** @this {unknown} @param {unknown[]} value */
  Suite.prototype.bail = function (...value) {
    return value.length ? this : false;
  };
  /** The first runner to start. Any other is a test's own. @type {unknown} */
  let own;
  const { emit } = Runner.prototype;
  /** @this {unknown} @param {string} event @param {any[]} details */
  Runner.prototype.emit = function (event, ...details) {
    if (event === "start" && !own) {
      own = this;
      enlist();
    }
    if (this === own) noteMochaEvent(event, details[0], details[1]);
    return emit.call(this, event, ...details);
  };
};

/** @param {string} event @param {MochaTest} test @param {Error} [error] */
function noteMochaEvent(event, test, error) {
  if (event === "end") record("finished");
  const state = { pass: "passed", fail: "failed", pending: "skipped" }[event];
  if (!state) return;
  const file = test.file ?? test.parent?.file ?? path.join(tree, "mocha");
  ended(file, test.titlePath().join(" > "), state);
  // The tests under a hook that fails never run.
  if (event === "fail" && test.type === "hook") fault("HarnessFailed", file, error?.message);
}
