// Calls to the service. Its key lives in this module's memory and nowhere else.

/** A failure whose message is for the reviewer. */
export class Problem extends Error {}

let key = null;
let asking = null;

export const annotate = (text, mentions) =>
  call("v1/annotate", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text, mentions }),
  });

export const readFile = async (file) => (await call("page/text", { method: "POST", body: file })).text;
export const search = async (q) => (await call(`v1/concepts?${new URLSearchParams({ q, limit: 8 })}`)).concepts;

async function call(path, request = {}) {
  const sent = key;
  const headers = { ...request.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
  let response, reply;
  try {
    response = await fetch(path, { ...request, headers, cache: "no-store" });
    reply = await response.json();
  } catch {
    if (!response || response.ok) throw new Problem(say("unreachable"));
  }
  if (response.ok) return reply;
  if (response.status === 503) throw new Problem(say("busy"));
  if (response.status !== 401) throw new Problem(say("refused", reply?.detail ?? `HTTP ${response.status}`));
  if (sent === key) await (asking ??= askForKey().finally(() => (asking = null)));
  return call(path, request);
}

async function askForKey() {
  const dialog = document.querySelector("#key-dialog");
  const field = document.querySelector("#key");
  dialog.returnValue = "";
  dialog.showModal();
  document.querySelector("#key-wrong").textContent = key ? say("keyWrong") : "";
  await new Promise((resolve) => (dialog.onclose = resolve));
  key = dialog.returnValue ? field.value.trim() : null;
  field.value = "";
  if (!key) throw new Problem(say("keyNeeded"));
}
