// The forms that start a watchlist and add a term to one.

import { address, api, notify } from "./api.js";
import { attempt, showChange } from "./asking.js";

async function start(fields) {
  const name = fields.name.trim().replace(/\s+/g, " ");
  const terms = fields.terms.split("\n").filter((term) => term.trim());
  const path = `/watchlists/${encodeURIComponent(name)}`;
  const taken = await api("GET", `/v1${path}`).catch(() => null);
  if (taken?.name === name) throw new Error("There is already a watchlist with that name.");
  await api("POST", "/v1/watchlists", { name, terms, query: fields.query.trim() || null });
  location.assign(address(path));
}

async function addTerm(form, term) {
  await api("POST", form.dataset.route, { add: [term] });
  form.reset();
  notify(`Added ${term}`);
  await showChange();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("#new, #add-term")) return;
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  const button = form.querySelector("button");
  if (form.matches("#add-term")) return attempt(button, () => addTerm(form, fields.term));
  attempt(button, () => start(fields), (why) => (form.querySelector(".refusal").textContent = why));
});
