// Makes part of the page match a fresh copy, leaving alone what the reader is doing.

/** Elements are matched by id, or else by order. `data-keep` marks one that is never changed. */
export function morph(old, fresh) {
  const focused = document.activeElement;
  const anchor = scrollY > 0 && firstInView(old);
  const top = anchor && anchor.getBoundingClientRect().top;
  update(old, fresh);
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function firstInView(root) {
  return [...root.querySelectorAll("[id]")].find((each) => {
    const { top, height } = each.getBoundingClientRect();
    return height > 0 && top >= 0 && top < innerHeight;
  });
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("[data-keep], dialog[open]")) return;
  // What was typed or ticked lives in properties, which these attributes no longer set.
  const ours = (name) => !(name === "open" && old.localName === "details");
  for (const name of old.getAttributeNames().filter(ours)) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (ours(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

function updateChildren(old, fresh) {
  const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? `.${node.classList?.[0]}`}`;
  const spare = new Map();
  for (const node of old.childNodes) {
    if (!spare.get(key(node))?.push(node)) spare.set(key(node), [node]);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const match = spare.get(key(node))?.shift();
    if (match) update(match, node);
    return match ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  wanted.forEach((node, at) => {
    if (old.childNodes[at] !== node) old.insertBefore(node, old.childNodes[at] ?? null);
  });
}
