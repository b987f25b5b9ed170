// The dialog in which an editor moves, merges, splits and renames. See controls.html.

import { api, notify } from "./api.js";
import { refresh } from "./live.js";

const TYPING_MS = 250;
const KINDS = {
  item: { path: "/v1/items", group: "event", actions: ["move"] },
  event: { path: "/v1/events", group: "story", parts: "items", actions: ["move", "merge", "split", "rename"] },
  story: { path: "/v1/stories", parts: "events", actions: ["merge", "split", "rename"] },
};
const DONE = { move: "Moved to", merge: "Merged into", split: "Split off as", rename: "The headline is now" };

const dialog = document.getElementById("editor");
const form = dialog.querySelector("form");
const fields = form.elements;
const part = (name) => document.getElementById(`editor-${name}`);
const tabs = [...part("actions").children];

let subject; // the data of the button that was pressed
let action;
let cursor; // of the next page of parts to split off
let asked = 0; // an answer is shown only if nothing has been asked since
let typing;

const path = () => `${KINDS[subject.edit].path}/${subject.id}`;
const sought = () => (action === "merge" ? subject.edit : KINDS[subject.edit].group);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const moment = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });

function choice(value, title, facts) {
  const [label, input, text, name] = ["label", "input", "span", "bdi"].map((tag) => document.createElement(tag));
  Object.assign(input, { type: action === "split" ? "checkbox" : "radio", name: "choice", value });
  name.textContent = title;
  text.append(name, facts);
  label.append(input, text);
  return label;
}

function ofGroup(group) {
  const facts = [moment(group.first), counted(group.size, "item"), counted(group.sources, "source")];
  return choice(group.id, group.headline || "Reactions and chatter", facts.join(" · "));
}

function ofItem(item) {
  return choice(item.id, item.title || item.text, [moment(item.published), item.source].filter(Boolean).join(" · "));
}

/** Gives the reply, or nothing if it failed or is no longer wanted. */
async function ask(address) {
  const mine = ++asked;
  part("status").textContent = "Loading…";
  const answer = await api("GET", address).catch((error) => error);
  if (mine !== asked) return;
  part("status").textContent = answer instanceof Error ? answer.message : "";
  if (!(answer instanceof Error)) return answer;
}

async function find() {
  const own = action === "merge" ? subject.id : subject.home;
  const q = fields.q.value;
  const answer = await ask(`/editing/choices?${new URLSearchParams({ level: sought(), q, like: subject.title, own })}`);
  if (!answer) return;
  const alone = action === "move" && !q ? [choice("", `A new ${sought()} of its own`, "")] : [];
  // A choice may have been made from the old list while this one was on its way.
  const chosen = part("choices").querySelector(":checked");
  const focused = chosen === document.activeElement;
  part("choices").replaceChildren(...alone, ...answer.results.map(ofGroup));
  const again = [...part("choices").querySelectorAll("input")].find((each) => each.value === chosen?.value);
  if (again) again.checked = true;
  if (focused) (again ?? fields.q).focus();
  const found = answer.results.length;
  part("status").textContent = !found ? `No other ${sought()} was found.` : q ? `${found} found.` : "";
}

async function listParts() {
  const answer = await ask(`${path()}?${new URLSearchParams({ limit: 100, ...(cursor && { cursor }) })}`);
  if (!answer) return;
  const listed = answer.events?.map(ofGroup) ?? answer.items.filter((item) => item.reason.how !== "reprint").map(ofItem);
  part("choices").append(...listed);
  if (cursor) listed[0]?.control.focus();
  cursor = answer.next;
  fields.more.hidden = !cursor;
  if (!cursor && part("choices").children.length < 2) {
    part("status").textContent = `With only one ${subject.edit === "story" ? "event" : "report"}, it cannot be split.`;
  }
}

function show(wanted) {
  const { edit: kind, title } = subject;
  const { actions, parts } = KINDS[kind];
  [action, cursor] = [wanted, null];
  asked++;
  clearTimeout(typing);
  for (const tab of tabs) Object.assign(tab, { hidden: !actions.includes(tab.value), ariaPressed: tab.value === action });
  for (const each of form.querySelectorAll("[data-for]")) each.hidden = !each.dataset.for.includes(action);
  const verb = tabs.find((tab) => tab.value === action).textContent;
  part("actions").hidden = actions.length < 2;
  part("title").textContent = `${verb} this ${kind}`;
  part("subject").textContent = fields.headline.value = title;
  part("find").textContent = `Find the other ${sought()}`;
  part("legend").textContent = { move: "Move it to", merge: "Merge it into" }[action] ??
    `The ${parts} that make the new ${kind}${kind === "event" ? ", with their reprints" : ""}`;
  part("choices").replaceChildren();
  part("error").textContent = fields.q.value = "";
  fields.save.textContent = verb;
  fields.more.hidden = true;
  fields.unname.hidden = !(action === "rename" && "named" in subject);
  if (action !== "rename") (action === "split" ? listParts : find)();
}

async function send(method, address, body) {
  if (form.ariaBusy) return;
  form.ariaBusy = true;
  try {
    const done = DONE[action];
    const place = await api(method, address, body);
    dialog.close();
    notify(`${done} “${place.headline || "Reactions and chatter"}”.`);
  } catch (error) {
    part("error").textContent = error.message;
    return;
  } finally {
    form.ariaBusy = null;
  }
  // What this page shows may have been merged away.
  const now = await fetch(location.href, { method: "HEAD" });
  if (now.redirected) return location.replace(now.url);
  await refresh();
  if (document.activeElement === document.body) document.getElementById("main").focus({ preventScroll: true });
}

form.onsubmit = (event) => {
  event.preventDefault();
  const chosen = new FormData(form).getAll("choice");
  if (action === "rename") send("PATCH", path(), { headline: fields.headline.value });
  else if (!chosen.length) part("error").textContent = "Choose from the list first.";
  else if (action === "split") send("POST", `${path()}/split`, { [KINDS[subject.edit].parts]: chosen });
  else send("POST", `${path()}/${action}`, { into: chosen[0] || null });
};

form.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing || ![fields.q, fields.headline].includes(event.target)) return;
  event.preventDefault();
  if (event.target === fields.headline) form.requestSubmit();
};

fields.q.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(find, TYPING_MS);
};
fields.more.onclick = listParts;
fields.unname.onclick = () => send("PATCH", path(), { headline: null });
fields.cancel.onclick = () => dialog.close();
for (const tab of tabs) tab.onclick = () => show(tab.value);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-open]");
  if (!button) return;
  subject = { ...button.closest("[data-edit]").dataset };
  show(button.dataset.open);
  dialog.showModal();
  const first = { rename: fields.headline, split: tabs.find((tab) => tab.value === action) };
  (first[action] ?? fields.q).focus();
});
