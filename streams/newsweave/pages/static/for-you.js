// Tells the server which entries of the feed were opened, and which were seen and passed over.

import { address, api, notify } from "./api.js";
import { attempt } from "./asking.js";
import { refresh } from "./live.js";

const SEEN_MS = 1000; // in view for less, an entry was only scrolled past

const inView = new Map();
const seen = new Set();
const told = new Set();
let sent = Promise.resolve();
let forgetting = false;

const entries = () => [...document.querySelectorAll(".feed .item")];
const idOf = (entry) => decodeURIComponent(entry.dataset.item);

function leave(entry) {
  if (performance.now() - inView.get(entry) >= SEEN_MS) seen.add(entry);
  inView.delete(entry);
}

const watcher = new IntersectionObserver((changes) => {
  for (const { target, intersectionRatio } of changes) {
    if (intersectionRatio >= 0.9 && !document.hidden) inView.set(target, performance.now());
    else leave(target);
  }
}, { threshold: 0.9 });

function watch() {
  watcher.disconnect();
  entries().forEach((entry) => watcher.observe(entry));
}

/** An entry is passed over once at most for each time that the page is opened. */
function tell(clicked, passed) {
  const shown = passed.filter((entry) => !told.has(entry));
  if (forgetting || !(clicked.length || shown.length)) return;
  [...clicked, ...shown].forEach((entry) => told.add(entry));
  const body = { clicked: clicked.map(idOf), shown: shown.map(idOf) };
  const sending = api("POST", "/for-you/clicks", body, { keepalive: true });
  sent = Promise.allSettled([sent, sending]);
  if (clicked.length) sending.then(refresh).catch((error) => notify(error.message));
}

/** A reader goes down the list, so those above the entry were passed over, and not those below. */
function opened({ target, button }) {
  const entry = target.closest(".feed a")?.closest(".item");
  if (!entry || button > 1 || entry.classList.contains("opened")) return;
  entry.classList.add("opened");
  const above = entries().slice(0, entries().indexOf(entry));
  tell([entry], above.filter((each) => seen.has(each) || inView.has(each)));
  seen.clear();
  inView.clear();
  watch();
}

function gone() {
  [...inView.keys()].forEach(leave);
  tell([], [...seen]);
}

document.addEventListener("click", opened);
document.addEventListener("auxclick", opened);
document.addEventListener("filled", watch);
document.addEventListener("visibilitychange", () => (document.hidden ? gone() : watch()));
addEventListener("pagehide", gone);

document.addEventListener("click", ({ target }) => {
  if (!target.matches("#forget") || !confirm("Delete all that is held on what you have read?")) return;
  attempt(target, async () => {
    forgetting = true;
    await sent;
    await api("DELETE", "/for-you").catch((error) => {
      forgetting = false;
      throw error;
    });
    location.replace(address("/for-you?forgotten=1"));
  });
});

watch();
