// Finds out whether this process is a test runner, and hooks into it. Every node process loads it first.
"use strict";

const { existsSync, readFileSync, realpathSync } = require("node:fs");
const path = require("node:path");
const { reports, tree, runner, enlist, record, where, ended, fault } = require("./records.cjs");

const coverage = process.env.PLANLOOM_COVERAGE;
/** Reports name files from the runner's own folder, so they are written in it. */
const coverageFolder = path.resolve(".planloom-coverage", String(process.pid));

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
function runWith(options) {
  enlist();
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

function jestCoverage() {
  if (!coverage) return [];
  const report = ["--coverageReporters=lcovonly", `--coverageDirectory=${coverageFolder}`];
  return ["--coverage", "--coverageThreshold={}", ...report];
}

/** vitest measures only through a provider, which is a package of its own. @param {string} vitest */
function vitestCoverage(vitest) {
  // What node records of vitest is of transformed code.
  delete process.env.NODE_V8_COVERAGE;
  const folders = require("node:module").createRequire(vitest).resolve.paths("vitest") ?? [];
  const isInstalled = (/** @type {string} */ name) =>
    folders.some((folder) => existsSync(path.join(folder, `@vitest/coverage-${name}`)));
  const provider = coverage && ["v8", "istanbul"].find(isInstalled);
  if (!provider) return [];
  const options = ["enabled=true", `provider=${provider}`, "reporter=lcovonly", `reportsDirectory=${coverageFolder}`];
  return options.map((option) => `--coverage.${option}`);
}

/** Whether `file` is a test that needs no runner: a script that makes assertions. @param {string} file */
function isAssertingScript(file) {
  const isNamedSo = file.startsWith(tree) && /(^|[/._-])(tests?|spec)[/._-]/.test(where(file));
  if (!isNamedSo || where(file).includes("node_modules/")) return false;
  return /(require\(|from )["'](node:)?(assert|chai|should|tape|uvu)[/"']/.test(readFileSync(file, "utf8"));
}

/** Such a script is one test, and its exit code is the result. @param {string} file */
function watchScript(file) {
  let hasFailed = false;
  // The code under test may swallow a failed assertion, or exit before one is made.
  process.on("uncaughtExceptionMonitor", (error) => (hasFailed ||= error?.name === "AssertionError"));
  watchExit((caller) => caller.includes(tree) && !caller.includes(file) && !caller.includes("node_modules"));
  // A runner may set the exit code in a listener of its own, so this comes after them all.
  const { emit } = process;
  process.emit = /** @type {any} */ (
    (/** @type {any} */ event, /** @type {any[]} */ ...details) => {
      const wasHeard = Reflect.apply(emit, process, [event, ...details]);
      if (event === "exit" && !process.env.PLANLOOM_JS_RUNNER) {
        ended(file, "(the script)", hasFailed || process.exitCode || details[0] ? "failed" : "passed");
        record("finished");
      }
      return wasHeard;
    }
  );
}

function hookRunner() {
  const file = script();
  const mocha = /^(.*\/mocha)\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.exec(file)?.[1];
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(file)) {
    runWith([`--testResultsProcessor=${__dirname}/jest.cjs`, ...jestCoverage()]);
    watchExit((caller) => caller.includes("jest-runner"));
  } else if (file.endsWith("/vitest/vitest.mjs")) {
    const reporters = has(/^--reporter/) ? [] : ["--reporter=default"];
    runWith([...reporters, `--reporter=${__dirname}/vitest.cjs`, ...vitestCoverage(file)]);
  } else if (mocha) {
    const library = require(mocha);
    require("./reporters.cjs").watchMocha(library.Runner ? library : library.default);
  } else if (require("node:worker_threads").isMainThread && isAssertingScript(file)) {
    watchScript(file);
  }
}

const has = (/** @type {RegExp} */ pattern) => process.argv.slice(2).some((word) => pattern.test(word));
if (runner === String(process.ppid) && process.env.NODE_TEST_CONTEXT) {
  watchExit((caller) => !caller.includes("node:internal"));
} else if (reports && !runner && !has(/^(-h|-v|--help|--version|--listTests|--showConfig|--clearCache|list)$/)) {
  hookRunner();
}
if (reports) require("./loaded.cjs");
