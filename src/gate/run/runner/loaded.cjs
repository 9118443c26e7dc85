// Records the files of code that this process loads from the tree under test, or from the user's checkout.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { reports, tree } = require("./records.cjs");

const checkout = process.env.PLANLOOM_CHECKOUT ?? tree;
const { appendFileSync } = fs;
const seen = new Set();

/** @param {unknown} source */
function note(source) {
  try {
    const name = String(source);
    if (!/\.([cm]?[jt]s|[jt]sx|node)$/.test(name) || seen.has(name)) return;
    seen.add(name);
    const file = name.startsWith("file:") ? fileURLToPath(name) : path.resolve(name);
    const isOwn = (file.startsWith(tree) || file.startsWith(checkout)) && !file.includes("/node_modules/");
    if (isOwn) appendFileSync(path.join(reports, "loaded"), `${file}\n`);
  } catch {
    // The call that is being watched must go on as it would have.
  }
}

/** Has `note` see one argument of each call. @param {any} owner @param {string} name @param {number} at */
function watch(owner, name, at) {
  owner[name] = new Proxy(owner[name], {
    apply(call, self, values) {
      note(values[at]);
      return Reflect.apply(call, self, values);
    },
  });
}

// jest and vitest have loaders of their own, but every loader reads its files in one of these ways.
watch(fs, "readFileSync", 0);
watch(fs.promises, "readFile", 0);
watch(process, "dlopen", 1);
