// Keeps a page up to date, and fills its folded parts when they are opened.

import { notify } from "./api.js";
import { morph } from "./morph.js";

const REST_MS = 3000; // between two refreshes, or two looks at the stream
const GLANCE_MS = 500;
const AGING_MS = 60_000; // "5 min ago" goes stale with no update at all

const main = document.getElementById("main");
const button = document.getElementById("live");
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

async function read(url) {
  const reply = await fetch(url, { headers: { accept: "text/html" } });
  if (!reply.ok) throw Object.assign(new Error(reply.statusText), { status: reply.status });
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

const fillings = new WeakMap();

/** A <details data-src> takes its part with `data-slot` from the element of that id there. */
async function fill(details) {
  const slot = details.querySelector("[data-slot]");
  const mine = read(details.dataset.src);
  fillings.set(slot, mine);
  const fresh = (await mine).getElementById(slot.id);
  // An older reading can be the last to arrive.
  if (!fresh || fillings.get(slot) !== mine) return;
  fresh.toggleAttribute("data-slot", true);
  slot.removeAttribute("data-keep");
  morph(slot, fresh);
  slot.toggleAttribute("data-keep", true);
}

let refreshes = 0;
let leaving = false;

/** Goes to another page, even if a refresh has meanwhile found this one gone. */
export function leave(url) {
  leaving = true;
  location.assign(url);
}

/** Reads the page again and shows what changed. `document` then gets the event `refreshed`. */
export async function refresh() {
  const mine = ++refreshes;
  const fresh = await read(location.href);
  if (mine !== refreshes) return;
  document.title = fresh.title;
  morph(main, fresh.getElementById("main"));
  for (const details of main.querySelectorAll("details[data-src][open]")) {
    await fill(details).catch(() => {});
  }
  document.dispatchEvent(new Event("refreshed"));
}

// A browser has six connections to a server for all of its tabs. So only the tab that was used
// last keeps the stream open, others in sight glance at it, and hidden ones wait.
const tabs = new BroadcastChannel("newsweave");
let foremost = false;
let paused = false;
let interrupt = () => {};

function claim() {
  foremost = true;
  tabs.postMessage("mine");
}

/** Whether the page may be out of date. It answers at the first update, or when interrupted. */
function listen(longest) {
  const url = new URL(main.dataset.live, location.href);
  url.searchParams.set("after", main.dataset.seq);
  const stream = new EventSource(url);
  return new Promise((done) => {
    stream.onmessage = stream.onerror = () => done(true);
    stream.onopen = () => foremost || setTimeout(done, GLANCE_MS, false);
    interrupt = () => done(false);
    setTimeout(done, longest, false);
  }).finally(() => stream.close());
}

function show(state) {
  button.textContent = button.dataset.state = state;
}

async function follow() {
  let last = Date.now();
  const resting = () => paused || document.hidden;
  for (;;) {
    const every = main.dataset.every * 1000 || AGING_MS;
    const changed = main.dataset.live && !resting() && (await listen(every));
    const began = Date.now();
    if (!resting() && (changed || began - last >= every)) {
      try {
        await refresh();
        if (!paused) show("Live");
      } catch (error) {
        // The sign-in form, or word that this is gone, must replace what is shown.
        if ([401, 404].includes(error.status)) return leaving || location.reload();
        show("Offline");
      }
      last = Date.now();
    }
    // A server that is slow to answer is asked less often.
    await sleep(Math.max(REST_MS, 5 * (Date.now() - began)));
  }
}

if (main.dataset.live || main.dataset.every) {
  tabs.onmessage = () => {
    if (foremost) interrupt();
    foremost = false;
  };
  addEventListener("focus", claim);
  addEventListener("pagehide", () => interrupt());
  document.addEventListener("visibilitychange", () => (document.hidden ? interrupt() : claim()));
  button.hidden = false;
  button.onclick = () => {
    paused = !paused;
    button.ariaPressed = !paused;
    show(paused ? "Paused" : "Live");
    interrupt();
  };
  if (!document.hidden) claim();
  follow();
}

document.addEventListener("toggle", ({ target }) => {
  if (target.open && target.dataset.src) fill(target).catch(() => notify("That could not be loaded."));
}, true);

function closeMenus({ target, key }) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (key ? key !== "Escape" : menu.contains(target)) continue;
    menu.open = false;
    if (key) menu.querySelector("summary").focus();
  }
}

document.addEventListener("click", closeMenus);
document.addEventListener("keydown", closeMenus);
