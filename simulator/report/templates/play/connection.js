// Talks to the server, and finds it again after the command has been stopped and started.

const WATCH_MILLISECONDS = 1500;
const BOT_PAUSE = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const token = new URLSearchParams(location.search).get("token");
let pageId = null, actionsSent = 0, botTimer = null;

/** Returns the server's reply. An error with a `status` is the server's own; one without means that it is gone. */
async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/${path}${location.search}`, options), reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(`${capital(reply.error.replace(/\.$/, ""))}.`), { status: response.status });
  return reply;
}

/** Sends an action, unless one is under way. */
async function send(action, more) {
  if (!canAct()) return;
  actionsSent++;
  update({ sending: action, error: null });
  try {
    receive(await request(action, { version: page.state.version, ...more }), { sending: null });
  } catch (error) {
    const isStale = error.status === 409; // another tab has moved the game on
    if (!error.status) update({ sending: null, connected: false });
    else update({ sending: null, error: isStale ? null : error.message });
    if (isStale) await refresh();
  }
}

const answer = (phase, choice) => send("answer", { phase, choice });

function receive(state, more) {
  if (state.version !== page.state?.version) update({ state, draft: newDraft(state), error: null, connected: true, ...more });
  else if (!page.connected) update({ connected: true });
  clearTimeout(botTimer);
  botTimer = setTimeout(() => isBotDue() && send("bot"), BOT_PAUSE);
}

/** While the command is stopped, another program could take its port. That must not be given the token. */
async function serverHasToken() {
  const challenge = crypto.randomUUID(), bytes = (text) => new TextEncoder().encode(text);
  const { proof } = await (await fetch(`/proof/${challenge}`)).json();
  const key = await crypto.subtle.importKey("raw", bytes(token), { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  return crypto.subtle.verify("HMAC", key, Uint8Array.from(proof.match(/../g), (pair) => parseInt(pair, 16)), bytes(challenge));
}

async function refresh() {
  if (page.sending) return;
  const sentBefore = actionsSent, state = await serverHasToken().then((has) => has && request("state")).catch(() => null);
  if (actionsSent !== sentBefore) return; // that action's answer is newer
  if (!state) update({ connected: false });
  else if (state.page !== (pageId ??= state.page)) location.reload();
  else receive(state);
}

async function watchServer() {
  await refresh();
  setTimeout(watchServer, WATCH_MILLISECONDS);
}
