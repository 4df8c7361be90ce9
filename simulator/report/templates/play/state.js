// The page's one state, and what follows from it. Only `update` changes it, and then all is drawn from it.

const root = document.querySelector(".play"), part = (selector) => root.querySelector(selector), table = part(".table");
/** What stays the same from game to game: the rules, and who sits where. */
const game = JSON.parse(part("script").textContent);

const page = {
  state: null, // the game as the server last sent it
  draft: null, // the person's choice in progress: see `newDraft`
  sending: null, // the action that awaits the server's answer
  error: null, // why the last action failed; it stays until the next is sent
  connected: true,
  resting: null, // a button that has just been clicked, and ignores a second click
};

function update(changes) {
  Object.assign(page, changes);
  if (page.state) draw(page);
}

const revise = (changes) => update({ draft: { ...page.draft, ...changes } });

/** Names what the page is waiting for: one of the keys of `STEPS`. */
function stepOf({ state, draft }) {
  if (state.waiting !== "person") return state.waiting;
  return draft.detour ?? (state.phase === "offer" ? "place" : state.phase);
}

const isAtStep = (...steps) => steps.includes(stepOf(page));
const canAct = () => page.connected && !page.sending;
const isBotDue = () => page.state.waiting === "bot" && !page.error && canAct();
const sharesScreen = game.people.length > 1;

const colourOf = (seat) => page.state.scene.colours[game.sideOf[seat]];
const seatName = (seat) => `seat ${seat}${game.people.includes(seat) ? "" : ` (${game.bots[seat]})`}`;
