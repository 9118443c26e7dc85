// Keeps the page current. The server draws everything; this patches in what has changed, so that
// focus, scrolling and half-typed text stay as they are.

const POLL_MS = 1000;

/** Counts requests, so that a slow answer cannot replace a newer one. */
let latest = 0;
/** The address whose answer is on show. */
let shown = "";
/** The `data-keep` parts that have left the page. Each comes back with what was typed in it. @type {Map<string, ChildNode>} */
const shelf = new Map();

/** The address that each file's lines were loaded from. @type {WeakMap<Element, string>} */
const loaded = new WeakMap();

/** @param {Node} node */
const identity = (node) => `${node.nodeName}#${node instanceof Element ? node.id : ""}`;

/**
 * Makes `old` like `fresh`, keeping every node that is in both.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Element && fresh instanceof Element) {
    morphAttributes(old, fresh);
    // The server sends only a placeholder for what is loaded on demand.
    if (!fresh.hasAttribute("data-source")) morphChildren(old, fresh);
  } else {
    old.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphAttributes(old, fresh) {
  const names = new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open"); // The reader decides what is unfolded.
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  const spare = Map.groupBy(old.childNodes, identity);
  const twin = (/** @type {Node} */ child) => spare.get(identity(child))?.shift() ?? shelf.get(identity(child));
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: twin(child) }));
  // These go first, so that no kept node has to move past them, which would cost it its focus.
  for (const gone of [...spare.values()].flat()) {
    if (gone instanceof Element && gone.hasAttribute("data-keep")) shelf.set(identity(gone), gone);
    gone.remove();
  }
  let next = old.firstChild;
  for (const { child, kept } of pairs) {
    if (kept === next) next = kept.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) morph(kept, child);
  }
}

/** @param {string} trouble */
function report(trouble) {
  const status = document.querySelector("#connection");
  if (status && status.textContent !== trouble) status.textContent = trouble;
}

async function refresh() {
  const main = document.querySelector("main");
  if (!main) return;
  const [turn, address] = [++latest, location.href];
  const stamp = address === shown && main.dataset.stamp;
  try {
    const response = await fetch(address, { headers: stamp ? { "If-None-Match": stamp } : {} });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    if (turn !== latest) return;
    if (response.ok && fresh) {
      morph(main, fresh);
      loadOpenFiles();
      if (shown !== address) reveal();
      shown = address;
    }
    report(response.status < 400 ? "" : `Not live: ${(fresh ?? page.body).textContent}`);
  } catch {
    report("Not live: the server does not answer.");
  }
}

/**
 * The lines of a file's diff, or else why they cannot be shown.
 * @param {string} address
 * @returns {Promise<(Node | string)[]>}
 */
async function fetchLines(address) {
  try {
    const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
    return [...(page.querySelector("#lines, #notice") ?? page.body).childNodes];
  } catch {
    return ["The server does not answer."];
  }
}

/** Loads each unfolded file that has not been loaded, or has changed since. */
function loadOpenFiles() {
  for (const holder of document.querySelectorAll("details[open] > [data-source]")) {
    const source = holder.getAttribute("data-source") ?? "";
    if (loaded.get(holder) === source) continue;
    loaded.set(holder, source);
    void fetchLines(source).then((lines) => loaded.get(holder) === source && holder.replaceChildren(...lines));
  }
}

/**
 * Has a file's name fold it, and "Show more" add to it.
 * @param {MouseEvent} event
 */
function unfold(event) {
  const link = clickedLink(event, "a[data-fold], [data-source] a[data-more]");
  if (!link) return;
  const file = link.closest("details");
  if (link.hasAttribute("data-fold") && file) file.open = !file.open;
  else void fetchLines(link.href).then((lines) => link.replaceWith(...lines));
}

/**
 * The link that was clicked, if it matches `selector` and is not for a new tab. The browser then leaves it alone.
 * @param {MouseEvent} event
 * @param {string} selector
 */
function clickedLink(event, selector) {
  const link = event.target instanceof Element && event.target.closest(selector);
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return null;
  event.preventDefault();
  return link;
}

/**
 * `address`, with the filter that is typed.
 * @param {string} address
 */
function filtered(address) {
  const url = new URL(address);
  const box = document.querySelector("#filter input");
  url.searchParams.delete("filter");
  if (box instanceof HTMLInputElement && box.value) url.searchParams.set("filter", box.value);
  return url;
}

/** @param {Event} event */
function filter(event) {
  if (!(event.target instanceof Element && event.target.closest("#filter"))) return;
  event.preventDefault();
  history.replaceState(null, "", filtered(location.href));
  void refresh();
}

/** Scrolls the graph, and nothing else, to the chosen step. */
function reveal() {
  const graph = document.querySelector("#graph");
  const row = graph?.querySelector("[aria-current]");
  if (!graph || !row) return;
  const [frame, box] = [graph.getBoundingClientRect(), row.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom) graph.scrollTop += box.top - frame.top - frame.height / 2;
}

/**
 * Opens a step without loading the page again.
 * @param {MouseEvent} event
 */
function select(event) {
  const link = clickedLink(event, "a[data-select]");
  if (!link) return;
  history.pushState(null, "", filtered(link.href));
  // In a narrow window the panel lies below the graph.
  void refresh().then(() => {
    const panel = document.querySelector("#panel");
    if (panel && panel.getBoundingClientRect().top > innerHeight * 0.8) panel.scrollIntoView();
  });
}

/**
 * Moves the focus within the graph.
 * @param {KeyboardEvent} event
 */
function move(event) {
  const rows = [...document.querySelectorAll("#graph a")];
  const at = rows.findIndex((row) => row === event.target);
  /** @type {Record<string, number | undefined>} */
  const strides = { ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity };
  const stride = strides[event.key];
  // Tab then leaves from the graph's one stop, and so does not land on it.
  const stop = document.querySelector('#graph a[tabindex="0"]');
  if (at >= 0 && event.key === "Tab" && stop instanceof HTMLElement) stop.focus({ preventScroll: true });
  if (at < 0 || !stride) return;
  event.preventDefault();
  const row = rows[Math.max(0, Math.min(at + stride, rows.length - 1))];
  if (row instanceof HTMLElement) row.focus();
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

// The cookie holds the token from here on, and is sent only to addresses below the home page's.
const tidy = new URL(location.href);
const home = document.querySelector("#home")?.getAttribute("href") ?? "";
if (tidy.searchParams.has("token")) {
  tidy.searchParams.delete("token");
  if (!tidy.pathname.startsWith(home)) tidy.pathname = home + tidy.pathname.replace(/\/$/, "");
  history.replaceState(null, "", tidy);
}

if (document.querySelector("main[data-live]")) {
  shown = location.href;
  document.addEventListener("click", select);
  document.addEventListener("click", unfold);
  document.addEventListener("toggle", loadOpenFiles, true);
  document.addEventListener("input", filter);
  document.addEventListener("submit", filter);
  document.addEventListener("keydown", move);
  addEventListener("popstate", refresh);
  reveal();
  setTimeout(poll, POLL_MS);
}
