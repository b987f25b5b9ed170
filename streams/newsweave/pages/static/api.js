// Calls to the server from a page. A session's cookie goes with them.

export const desk = decodeURIComponent(document.body.dataset.desk);

/** An address on this page's desk. */
export function address(path) {
  const url = new URL(path, location.origin);
  url.searchParams.set("desk", desk);
  return url;
}

/** Sends JSON and gives the reply's, or null. It throws an Error whose message can be shown. */
export async function api(method, path, body, options = {}) {
  const headers = { "content-type": "application/json" };
  const reply = await fetch(address(path), { method, headers, body: JSON.stringify(body), ...options })
    .catch(() => Promise.reject(new Error("The server cannot be reached.")));
  const answer = await reply.json().catch(() => null);
  if (reply.ok) return answer;
  if (reply.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  const detail = answer?.detail ?? `the server answered ${reply.status}`;
  throw new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`);
}

let fading;

/** Says something at the foot of the window, and to a screen reader. */
export function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => notice.replaceChildren(), 8000);
}
