// What a person does on the page, in headless Chromium. Each journey is a step of
// a scenario in features/cli, which sets the scene and gives the page's address in $URL.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

/** @param {string} command */
const sh = (command) => execSync(command, { encoding: "utf8" }).trim();

/** @type {(page: Page, selector: string, text: string) => Promise<void>} */
const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/** Works a control by keyboard. @type {(page: Page, text: string) => Promise<void>} */
const press = (page, text) => page.locator("a, button, summary").filter({ hasText: text, visible: true }).first().press("Enter");

/** @type {(page: Page, key: string) => Promise<void>} */
async function openStep(page, key) {
  await page.locator(`#step-${key} a`).press("Enter");
  await sees(page, "#panel h2", `Step ${key}:`);
}

/** Saves a picture in the folder $SCREENSHOTS, if that is set. @type {(page: Page, name: string) => Promise<void>} */
async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const journeys = {
  async "markup is shown as it was written"(page) {
    const markup = "<img src=x class=injected>";
    await openStep(page, "1");
    assert.equal(await page.locator(".injected").count(), 0);
    const places = ["h1", "#graph", "#prompt", "#output", "#diff", "#story"];
    const texts = await Promise.all(places.map((place) => page.locator(place).textContent()));
    for (const text of texts) assert.ok(text?.includes(markup), String(text));
    assert.doesNotMatch(await page.locator("#output").innerText(), /\[2J/);
    await press(page, "Correct this step");
    await page.getByLabel("differently").fill(`"></textarea>${markup}`);
    await press(page, "Preview");
    await sees(page, "#rerun", "Re-run");
    assert.equal(await page.getByLabel("differently").inputValue(), `"></textarea>${markup}`);
    assert.equal(await page.locator(".injected").count(), 0);
    await page.goto(`/${new URL(page.url()).pathname.split("/")[1]}`);
    await sees(page, "td", markup);
  },

  async "I approve the strategy, reject a step and cancel the plan"(page) {
    await press(page, "Approve");
    await sees(page, ".notice", "the result of step 1");
    await page.getByLabel("Why it is rejected").fill("be brief");
    await press(page, "Reject");
    await sees(page, "#step-1", "×2");
    await press(page, "See its changes");
    await sees(page, "#diff .added", "told 1");
    await page.locator(".attempts a").first().press("Enter");
    await sees(page, "#diff .added", "told 0");
    assert.equal(await page.locator("#step-1 .timeline rect").count(), 2);
    await press(page, "Cancel…");
    await press(page, "Cancel the plan");
    await sees(page, "#heading .badge", "cancelled");
    assert.equal(sh("cat $NOTES/calls"), "1\n1");
  },

  async "I see what a correction would re-run before I make it"(page) {
    const preview = async () => {
      await openStep(page, "2");
      await press(page, "Correct this step");
      await page.getByLabel("differently").fill("be long");
      await press(page, "Preview");
      await sees(page, "#rerun", "Re-run: 1 step");
    };
    await preview();
    await photograph(page, "preview");
    assert.match(await page.locator("#rerun li").innerText(), /Write two\s+\d+\.\ds/);
    await sees(page, "#replayed", "Write three");
    await sees(page, "#kept", "Write one");
    sh("planloom approve last");
    await press(page, "Correct, and re-run");
    await sees(page, ".notice", "changed since that was shown");
    assert.equal(sh("cat $NOTES/calls"), "1\n2\n3");
    assert.equal(await page.getByLabel("differently").inputValue(), "be long");
    await photograph(page, "refused");

    await press(page, "Preview");
    await sees(page, "#rerun", "Re-run: 1 step");
    await page.getByLabel("differently").fill("be brief");
    await press(page, "Correct, and re-run");
    await sees(page, "#diff .added", "told 1");
    await sees(page, "#standing", "ready to apply");
    assert.equal(sh("cat $NOTES/calls"), "1\n2\n3\n2");
    assert.equal(sh("ls"), "log.txt");
  },

  async "the plan moves on while I type"(page) {
    await page.setViewportSize({ width: 1200, height: 400 });
    await sees(page, "#step-2", "running");
    await openStep(page, "2");
    await sees(page, "#output", "working on 2");
    await openStep(page, "1");
    await press(page, "Correct this step");
    await page.getByLabel("differently").pressSequentially("be br");
    await page.evaluate("scrollTo(0, 150)");
    sh("rm $NOTES/hold-2");
    await sees(page, "#standing", "ready to apply");
    await sees(page, "#step-3", "done");
    assert.equal(await page.evaluate("scrollY"), 150);
    await page.keyboard.type("ief");
    assert.equal(await page.getByLabel("differently").inputValue(), "be brief");
    await openStep(page, "2");
    assert.equal(await page.getByLabel("differently").inputValue(), "");
    await openStep(page, "1");
    assert.equal(await page.getByLabel("differently").inputValue(), "be brief");
  },

  async "I see which tests were changed and approve them"(page) {
    await sees(page, ".notice", "test_it.py::test_two");
    await press(page, "Approve");
    await sees(page, "#heading .badge", "applied");
  },

  async "no two of the gate's answers look alike"(page) {
    /** @param {string} answer */
    const look = (answer) =>
      page.locator(".check", { has: page.getByText(answer, { exact: true }) }).first().evaluate((check) => {
        const sign = getComputedStyle(check.querySelector(".badge") ?? check, "::before");
        const { borderStyle, borderWidth } = getComputedStyle(check);
        return [sign.content, sign.color, `${borderWidth} ${borderStyle}`];
      });
    /** @param {"light" | "dark"} colorScheme */
    const looks = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      const traits = (await Promise.all(["passed", "failed", "could not measure"].map(look))).flat();
      assert.equal(new Set(traits).size, 9, traits.join("; "));
      return traits;
    };
    assert.notDeepEqual(await looks("light"), await looks("dark"));
  },

  async "I follow the order to its child and back"(page) {
    await sees(page, "#heading .badge", "sleeping");
    await sees(page, "#waits", "Step confirm waits for the signal answer, at most until");
    await sees(page, "#waits", "Step remind waits until");
    await sees(page, "#step-review", "it runs only if /large of step pay is true");
    await sees(page, "#step-wrap", "there is no paper");
    const keys = await page.locator("#graph b").allInnerTexts();
    assert.deepEqual(keys.slice(2, 7), ["find", "book", "lamp", "bulb", "ship"]);
    assert.equal(await page.locator("#step-bulb .added-step").count(), 2);
    await openStep(page, "bulb");
    await sees(page, "#adder", "step lamp");
    await press(page, "child plan");
    await sees(page, "h1", "Delivery");
    await sees(page, "#notice", "step collect waits for the signal collected");
    await page.locator("#parent").press("Enter");
    await sees(page, "#panel h2", "Step ship:");
    await sees(page, "#child", "child plan");
  },

  async "I see how far the undo has come"(page) {
    await sees(page, "#undo", "2 of 3 reversed; the undo of step pay failed: the bank is closed");
    await sees(page, "#step-find", "undone");
    assert.equal(await page.locator("#waits").count(), 0);
  },

  async "I read every file of the diff, and find my way back from a step"(page) {
    await sees(page, "#whole", "61 files, +10500 -0");
    assert.equal(await page.locator(".files .diff").count(), 0);
    await press(page, "file-60.txt");
    await sees(page, ".files .added", "+100");
    await press(page, "größe.txt");
    await press(page, "Show more (2");
    await press(page, "Show more (5");
    await sees(page, ".files .added", "+4500");
    assert.equal(await page.locator(".files .added").count(), 4600);
    await press(page, "größe.txt");
    await page.getByText("file-60.txt").scrollIntoViewIfNeeded();
    await photograph(page, "large-diff");
    await openStep(page, "1");
    await press(page, "file-7.txt");
    await sees(page, "#diff .added", "+100");
    await press(page, "The whole plan");
    await sees(page, "#panel h2", "The plan's changes");
  },

  async "I pause the plan, skip a step, resume it, send its signal and apply it"(page) {
    await sees(page, "#step-2", "running");
    await photograph(page, "running");
    await press(page, "Pause now");
    await sees(page, "#standing", "paused");
    await openStep(page, "2");
    await press(page, "Skip this step");
    await press(page, "Skip it");
    await sees(page, "#step-2", "skipped");
    await photograph(page, "paused");
    await press(page, "Resume");
    await sees(page, "#heading .badge", "sleeping");
    await page.getByLabel("The value of the signal built").fill("7");
    await photograph(page, "signal");
    await press(page, "Send the signal built");
    await sees(page, "#heading .badge", "ready to apply");
    await press(page, "Apply to main");
    await sees(page, "#heading .badge", "applied");
    assert.deepEqual(sh("ls").split("\n"), ["1.txt", "built.txt", "log.txt"]);
    assert.equal(sh("cat built.txt"), "7");
  },

  async "I see when the retry is due, that the tests run, and why I am asked again"(page) {
    await sees(page, "#retries", "Step 1 is due for a retry at");
    await openStep(page, "1");
    await sees(page, "#output .ink-red", "no luck");
    await photograph(page, "retry");
    sh("planloom correct last 1 --shell 'touch done.txt'");
    await sees(page, "#gate", "the tests are running");
    sh("rm $NOTES/hold-tests");
    await sees(page, ".notice", "Apply waits for approval");
    sh("git commit --quiet --allow-empty -m Mine");
    await press(page, "Approve");
    await sees(page, "#again", "asked again because main has moved");
    await photograph(page, "asked-again");
  },

  async "titles have room at 390 pixels, and I filter the steps"(page) {
    const overflow = () => page.evaluate("document.documentElement.scrollWidth - innerWidth");
    await page.setViewportSize({ width: 390, height: 800 });
    const name = await page.locator("#step-1 .name").boundingBox();
    assert.ok(name && name.width > 220, JSON.stringify(name));
    assert.equal(await overflow(), 0);
    await photograph(page, "phone-plan");
    await page.getByLabel("Filter the steps").fill("PRINTS");
    await page.locator("#step-1").waitFor({ state: "detached" });
    await openStep(page, "2");
    assert.equal(await page.locator("#graph li").count(), 1);
    await page.locator("#home").press("Enter");
    await sees(page, "#plans .reason", "the result of step 1 waits for approval");
    assert.deepEqual(await page.locator("#plans .badge").allInnerTexts(), ["waiting: approval", "ready to apply", "queued"]);
    assert.equal(await overflow(), 0);
    await photograph(page, "phone-list");
  },

  async "I reach the last of 500 steps by keyboard"(page) {
    await page.locator("#filter input").press("Tab");
    await page.keyboard.press("End");
    await page.keyboard.press("Enter");
    await sees(page, "#panel h2", "Step 500");
    assert.equal(await page.locator("#graph li").count(), 500);
    const name = await page.locator("#graph a:focus .name").boundingBox();
    assert.ok(name && name.width > 200 && name.y > 0 && name.y < 720, JSON.stringify(name));
    assert.equal(await page.locator("#footnotes").innerText(), "");
    await page.keyboard.press("Tab");
    assert.equal(await page.locator("#panel :focus").count(), 1);
  },
};

async function main() {
  const url = new URL(process.env.URL ?? "");
  const browser = await chromium.launch({ executablePath: sh("command -v chromium"), args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ baseURL: url.origin });
    page.setDefaultTimeout(60_000);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(url.origin) || faults.push(request.url()));
    await page.goto(url.href);
    assert.match(page.url().replace(url.origin, ""), /^\/\w{32}$/);
    // No other server on this host is sent the token.
    assert.deepEqual(await page.context().cookies("http://127.0.0.1:1/"), []);
    assert.equal(await page.evaluate("document.cookie"), "");
    await page.locator("td a").first().press("Enter");
    await page.waitForURL("/*/plans/*");
    await journeys[process.argv[2]](page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

void main();
