// Slow parts that load after their page, and buttons that call a route. See asking.html.

import { api, notify } from "./api.js";
import { leave, refresh } from "./live.js";
import { morph } from "./morph.js";

const readings = new WeakMap();

async function read(url) {
  const reply = await fetch(url).catch(() => null);
  if (reply?.ok) return new DOMParser().parseFromString(await reply.text(), "text/html");
  const problem = await reply?.json().catch(() => null);
  throw new Error(`This could not be loaded: ${problem?.detail ?? "the server cannot be reached"}.`);
}

/** Reads a slow part. `document` then gets the event `filled`. */
async function fill(part) {
  const mine = { began: Date.now(), restsUntil: Infinity };
  readings.set(part, mine);
  part.ariaBusy = !part.querySelector(".waiting");
  const fresh = await read(part.dataset.later).then((page) => page.getElementById(part.id), failure);
  if (readings.get(part) !== mine) return;
  // What is slow to make is asked for less often.
  mine.restsUntil = Date.now() + 10 * (Date.now() - mine.began);
  const marks = { ...part.dataset };
  delete part.dataset.keep;
  morph(part, fresh);
  Object.assign(part.dataset, marks);
  document.dispatchEvent(new Event("filled"));

  function failure(error) {
    const make = (name, properties) => Object.assign(document.createElement(name), properties);
    const shown = make("div", { id: part.id, className: "failed" });
    shown.append(
      make("p", { className: "error", role: "alert", textContent: error.message }),
      make("button", { className: "retry", textContent: "Try again" }),
    );
    return shown;
  }
}

/** After a change: the page, then its slow parts. */
export async function showChange() {
  await refresh();
  document.querySelectorAll("[data-later]:not([data-again])").forEach(fill);
}

/** Runs `action` unless `control` is still busy with the last, and says if it fails. */
export async function attempt(control, action, say = notify) {
  // `disabled` would take the focus from it.
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = true;
  await action().catch((error) => say(error.message));
  control.ariaDisabled = null;
}

async function call(button) {
  const { method, path, body, sure, then, done } = button.dataset;
  if (sure && !confirm(sure)) return;
  await api(method, path, body && JSON.parse(body));
  if (then) return leave(then);
  notify(done);
  const entry = button.closest("li");
  const neighbour = entry.nextElementSibling ?? entry.previousElementSibling;
  neighbour?.querySelector("button").focus();
  entry.remove();
  await showChange();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".retry")) fill(target.closest("[data-later]"));
  if (target.dataset.method) attempt(target, () => call(target));
});

let waiting;

document.addEventListener("refreshed", function again() {
  const part = document.querySelector("[data-again]");
  if (!part) return;
  clearTimeout(waiting);
  if (Date.now() < readings.get(part).restsUntil) waiting = setTimeout(again, 500);
  else fill(part);
});

document.querySelectorAll("[data-later]").forEach(fill);
