// The page of `schokoly play`. The server knows the rules and keeps the game: this shows its state, and sends choices.
"use strict";

const BOT_PAUSE = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

const board = document.querySelector(".play"), dialog = document.querySelector("dialog");
const part = (selector) => board.querySelector(selector);
const game = JSON.parse(part("script").textContent), table = part(".table");

let state = null; // as the server last sent it
let busy = false, botTimer = null, buttons = [];
/** What the person has done towards a choice. `faces` is their hand as they have turned it. */
let doing = null;

const isMine = (...phases) => state.waiting === "person" && phases.includes(state.phase);
const isPlacing = () => isMine("place", "offer");
const isSecuring = () => isMine("secure") && doing.securing;
const mySide = () => game.sideOf[state.viewer];
const heldFace = () => doing.faces[doing.held];
const movesOf = (face) => state.moves?.[face] ?? [];
const aimedMove = () => movesOf(heldFace()).find((move) => isAt(move, doing.aim));
const seatName = (seat) => `Seat ${seat}${game.people.includes(seat) ? "" : ` (${game.bots[seat]})`}`;

function targets() {
  if (isSecuring()) return securable(state.options, state.tiles);
  return isPlacing() ? movesOf(heldFace()).filter(({ stacked }) => stacked === doing.stacking) : [];
}

// Talking to the server

async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/${path}${location.search}`, options).catch(() => {
    throw new Error("The game's server does not answer. Is `schokoly play` still running?");
  });
  const reply = await response.json();
  if (response.status === 409) return request("state"); // another window has played on
  if (!response.ok) throw new Error(`${capital(reply.error)}.`);
  return reply;
}

/** One request at a time, so that a double click is not a second move. */
async function send(path, more, wait) {
  if (busy) return;
  busy = true;
  board.ariaBusy = true;
  clearTimeout(botTimer);
  if (wait) say(wait);
  try {
    receive(await request(path, state && { version: state.version, ...more }));
  } catch (error) {
    say(error.message, true);
  }
  busy = false;
  board.ariaBusy = state?.waiting === "bot" && !doing.problem;
}

const answer = (phase, choice) => send("answer", { phase, choice });

function receive(reply) {
  const landing = !!state && reply.tiles.length === state.tiles.length + 1;
  state = reply;
  game.tiles = state.tiles;
  doing = { faces: [...(state.scene.hands[state.viewer] ?? [])], held: 0, aim: null, stacking: false, securing: false, chosen: null };
  if (isPlacing()) holdSomethingPlayable();
  if (state.hint) showHint(state.hint);
  table.setAttribute("viewBox", viewBoxOf(state.tiles, state.waiting === "over" ? 0.6 : 2.2));
  drawBeside();
  draw(landing);
  if (state.waiting === "bot") botTimer = setTimeout(() => send("bot"), BOT_PAUSE);
}

// Choosing

function hold(face) {
  doing.held = doing.faces.findIndex((own) => rotationsOf(own).includes(face));
  doing.faces[doing.held] = face;
}

function holdSomethingPlayable() {
  const faces = doing.faces.flatMap(rotationsOf), lays = (face) => movesOf(face).some(({ stacked }) => !stacked);
  doing.stacking = !faces.some(lays);
  hold(faces.find(doing.stacking ? (face) => movesOf(face).length : lays));
  if (!state.tiles.length) doing.aim = { x: 0, y: 0 };
}

function showHint({ phase, choice }) {
  const advice = {
    place: () => (hold(choice.face), Object.assign(doing, { aim: choice, stacking: choice.stacked }), `${choice.stacked ? "stack" : "lay"} this tile here`),
    offer: () => (hold(choice.face), `offer this tile to seat ${choice.seat}`),
    counter: () => (choice ? (hold(choice), "offer this tile back") : "refuse"),
    accept: () => (choice ? "accept" : "decline"),
    colour: () => `pick ${choice}`,
    secure() {
      if (choice === null) return "keep the smartie";
      Object.assign(doing, { securing: true, aim: securable([choice], state.tiles)[0] });
      return "secure this tile";
    },
  };
  doing.message = `master would ${advice[phase]()}. ${phase === "place" ? outcomeOf(aimedMove()) : ""}`;
}

function change(changes) {
  Object.assign(doing, { message: null, problem: false, chosen: null }, changes);
  draw();
}

function say(message, problem = false) {
  if (state) change({ message, problem });
  else refill(part(".prompt"), message);
}

function turnTile() {
  doing.faces[doing.held] = turned(heldFace());
  change({});
}

function aimAt(aim) {
  const covered = new Set(state.tiles.flatMap(cellsOf).map(String)), count = cellsOf(aim).filter((cell) => covered.has(String(cell))).length;
  change({ aim, stacking: count % 4 ? doing.stacking : count === 4 && canStack() });
}

const canStack = () => Object.values(state.moves ?? {}).some((moves) => moves.some(({ stacked }) => stacked));

async function explainAim() {
  const { aim } = doing, face = heldFace();
  try {
    const { refusal } = await request("try", { version: state.version, phase: "place", choice: [face, aim.x, aim.y] });
    if (refusal && doing.aim === aim && heldFace() === face) say(`Not there: ${refusal}.`, true);
  } catch (error) {
    say(error.message, true);
  }
}

function confirmAim() {
  if (!doing.aim) return change({ aim: neighbourOf(targets(), null, 1) });
  if (isSecuring()) return answer("secure", doing.aim.turn);
  return aimedMove() ? answer("place", [heldFace(), doing.aim.x, doing.aim.y]) : explainAim();
}

function targetAt(event, reach) {
  const point = pointOf(table, event);
  if (!isSecuring()) return spotNear(movesOf(heldFace()), point, reach);
  const under = (target) => visibleCells(state.tiles[target.turn], state.tiles).some((cell) => String(cell) === String(point.map(Math.floor)));
  return targets().find(under) ?? nearest(targets(), point, reach);
}

let byFinger = false;
table.onpointerdown = (event) => { byFinger = event.pointerType === "touch"; };
table.onpointermove = (event) => {
  if (!state || busy || event.pointerType === "touch" || !(isPlacing() || isSecuring())) return;
  const aim = targetAt(event, MOUSE_REACH);
  if (aim && !isAt(aim, doing.aim)) isSecuring() ? change({ aim }) : aimAt(aim);
};
table.onclick = (event) => {
  if (!state || busy) return;
  if (!isPlacing() && !isSecuring()) return change({ chosen: pointOf(table, event).map(Math.floor) });
  const aim = targetAt(event, byFinger ? FINGER_REACH : MOUSE_REACH);
  if (!aim) return say("Not there: a smartie goes on a tile that has none.", true);
  // A finger cannot hover, so its first tap only aims.
  const confirms = !byFinger || isAt(aim, doing.aim);
  isSecuring() ? change({ aim }) : aimAt(aim);
  if (confirms || (isPlacing() && !aimedMove())) confirmAim();
};
table.oncontextmenu = (event) => state && isPlacing() && !byFinger && (event.preventDefault(), turnTile());

// What is said, and what can be pressed

function outcomeOf(move) {
  if (!state.scene.colours.every(Boolean)) return "";
  const scores = state.scene.colours.map((colour, side) => {
    const gain = move.scores[side] - state.scene.scores[side];
    return `${colour} ${move.scores[side]}${gain ? `\u00a0(${signed(gain)})` : ""}`;
  });
  return `${move.stacked ? "For a smartie, that" : "That"} makes it ${scores.join(", ")}.`;
}

function placingPrompt() {
  if (!state.tiles.length) return "Pick a tile to open with, and place it. Then you choose the colour that you will score.";
  if (doing.aim) return aimedMove() ? outcomeOf(aimedMove()) || "It may go there. You choose your colour next." : "It may not go there. Turn it, or try it to hear why.";
  if (!targets().length) return `Turned this way, this tile cannot be ${doing.stacking ? "stacked" : "laid"}. Turn it, or pick another.`;
  const mine = state.scene.colours[mySide()];
  return `Pick a tile, turn it, and put it on a dot.${mine ? ` You are ${mine}; each number adds to your lead.` : ""}`;
}

const act = (label, key, run, more) => ({ label, key, run, ...more });
const stepOf = (step) => () => change({ aim: neighbourOf(targets(), doing.aim, step) });
const myPieces = (count) => `${counted(count, `${state.scene.colours[mySide()]} piece`)}`;

/** By what is awaited: a sentence, and the buttons under it. */
const STAGES = {
  place: () => [placingPrompt(), [
    act("Turn", "r", turnTile),
    state.scene.left[state.seat] > 0 && canStack() &&
      act(doing.stacking ? "Show lays" : "Show stacks", "s", () => change({ stacking: !doing.stacking, aim: null })),
    act(aimedMove()?.stacked ? "Stack it" : "Place it", "enter", confirmAim, { main: true, disabled: !doing.aim }),
  ]],
  offer() {
    const [prompt, placing] = STAGES.place();
    return [prompt, [...placing, ...state.options.map((seat, i) => act(`Offer it to seat ${seat}`, "ot"[i], () => answer("offer", [seat, heldFace()])))]];
  },
  counter: () => [`${seatName(state.trader)} offers you a hidden tile with ${myPieces(state.offer.announced)}. Pick one to offer back, or refuse.`, [
    act("Offer this one back", "o", () => answer("counter", heldFace())),
    act("Refuse", "enter", () => answer("counter", null), { main: true }),
  ]],
  accept: () => [`${seatName(state.offer.seat)} offers a hidden tile with ${myPieces(state.offer.counter_announced)} for yours.`, [
    act("Accept", "a", () => answer("accept", true)),
    act("Decline", "enter", () => answer("accept", false), { main: true }),
  ]],
  colour: () => ["Choose your colour. You will score its largest area, so look at your hand.",
    state.options.map((colour) => act([swatch(colour), ` ${capital(colour)}`], colour[0], () => answer("colour", colour)))],
  secure: () => (doing.securing ? ["Pick the tile to secure. Nothing can then be stacked on it.", [
    act("Back", "s", () => change({ securing: false, aim: null })),
    act("Secure it", "enter", confirmAim, { main: true, disabled: !doing.aim }),
  ]] : ["End your turn, or first spend a smartie to secure a tile against stacking.", [
    state.options.length > 0 && act("Secure a tile", "s", () => change({ securing: true })),
    act("End turn", "enter", () => answer("secure", null), { main: true }),
  ]]),
  bot: () => [`${seatName(state.seat)} is thinking…`, [doing.problem && act("Try again", "enter", () => send("bot"))]],
  cover: () => [`Pass the screen to seat ${state.seat}.`, [act(`Show seat ${state.seat}'s tiles`, "enter", () => send("uncover"), { main: true })]],
  over: () => [
    [html("b", { class: "ending" }, state.ending), state.fault && html("pre", {}, state.fault.join("\n")),
      state.trouble ? ` The game is not saved: ${state.trouble}.` : ` It is saved as game ${state.gameId} in ${game.folder}.`],
    state.trouble ? [act("Try saving again", "enter", () => send("save"), { main: true })] : [
      act("Review this game", "v", review),
      act("Another game", "n", () => send("again"), { main: true }),
    ]],
};

function review() {
  say("master is going through the game. That takes some seconds…");
  location.assign(`/review/${state.gameId}${location.search}`);
}

const tools = () => [
  act("Undo", "u", () => send("undo"), { disabled: !state.canUndo }),
  act("Hint", "h", () => send("hint", {}, "master is thinking. On a new machine, its first hint takes half a minute…"), { disabled: state.waiting !== "person" }),
  act("Rules", "?", () => dialog.showModal()),
];

const buttonOf = ({ label, key, run, main, disabled }) =>
  html("button", { type: "button", class: `act${main ? " main" : ""}`, disabled: disabled ? "" : undefined, "data-key": key, onclick: run },
    label, html("kbd", { "aria-hidden": true }, capital(key)));

function handOf() {
  const picks = isMine("place", "offer", "counter");
  const pick = (held) => () => (held === doing.held && isPlacing() ? turnTile() : change({ held }));
  return state.viewer !== null && doing.faces.length > 0 && [
    doing.faces.map((face, i) => html("button", {
      type: "button", "aria-pressed": picks && i === doing.held, disabled: picks ? undefined : "", "data-key": `${i + 1}`, onclick: pick(i),
    }, looseTile(face), picks && html("kbd", { "aria-hidden": true }, `${i + 1}`))),
    filled(smartiesOf(state.scene.left[state.viewer]), { class: `sweets side-${mySide()}` }),
  ];
}

// Drawing

function draw(landing = false) {
  const { scene } = state, [prompt, offered] = STAGES[state.waiting === "person" ? state.phase : state.waiting]();
  const focused = document.activeElement.dataset?.key, isTurn = state.waiting === "person";
  buttons = [...offered.filter(Boolean), ...tools()];
  refill(part(".prompt"), isTurn && !doing.message && html("b", {}, game.people.length > 1 ? `Seat ${state.seat}. ` : "Your move. "), doing.message ?? prompt);
  part(".prompt").classList.toggle("problem", !!doing.problem);
  refill(part(".hand"), handOf());
  refill(part(".actions"), offered.filter(Boolean).map(buttonOf));
  refill(part(".tools"), tools().map(buttonOf));
  if (focused) (part(`[data-key="${focused}"]:enabled`) ?? board).focus({ preventScroll: true });
  refill(part(".note"), noteOf(game, scene, doing.chosen));

  const gainOf = ({ scores }) => (scene.colours.every(Boolean) ? leadOf(scores, mySide()) - leadOf(scene.scores, mySide()) : 0);
  const above = isSecuring() ? securingsOf(targets(), doing.aim, state.tiles, mySide()) :
    isPlacing() && [spotsOf(targets(), gainOf), doing.aim && aimedTile(heldFace(), doing.aim, aimedMove())];
  const framed = Math.max(state.tiles.length - 1 - state.tiles.findLastIndex(({ seat }) => seat === state.viewer), 1);
  // The areas' labels would be taken for those of the stacks.
  drawTable(table, game, scene, { landing, chosen: doing.chosen, framed, above, areas: !(isPlacing() && doing.stacking) });
}

function drawBeside() {
  const { scene, log } = state, others = game.bots.map((_, seat) => seat).filter((seat) => seat !== state.viewer);
  refill(part(".sides"), sidesOf(game, scene, state.before));
  refill(part(".seats"), others.map((seat) => seatOf(game, scene, seat, state.waiting !== "over" && seat === state.seat)));
  refill(part(".told h3"), state.waiting === "over" ? "The game" : `${counted(game.turns - state.tiles.length, "tile")} still to place`);
  refill(part(".log"), log.map((events, turn) => events.length > 0 && html("li", {}, html("b", {}, `Turn ${turn}. `), events.join(" "))).reverse());
  refill(part(".ledger div"), ledgerOf(scene, (chosen) => (change({ chosen }), table.scrollIntoView({ block: "nearest" }))));
}

function keyAction(key) {
  const aims = isPlacing() || isSecuring(), [dx, dy] = ARROWS[key] ?? [];
  if (aims && key in ARROWS) {
    const moves = isPlacing() && doing.aim;
    return moves ? () => aimAt({ x: doing.aim.x + dx, y: doing.aim.y + dy }) : stepOf(dx + dy);
  }
  if (aims && (key === "n" || key === "p")) return stepOf(key === "n" ? 1 : -1);
  if (aims && key === "enter") return confirmAim;
  if (key === "escape") return () => change({ aim: null });
  return buttons.find((button) => button.key === key && !button.disabled)?.run ?? part(`.hand [data-key="${CSS.escape(key)}"]:enabled`)?.onclick;
}

document.onkeydown = (event) => {
  const presses = event.key === "Enter" && event.target.matches("button");
  const action = state && !dialog.open && !presses && isPlainKey(event) && keyAction(event.key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  if (!busy && !(event.repeat && event.key === "Enter")) action();
};
// Left on a button that the mouse pressed, the focus would have Enter press it again.
board.onclick = (event) => event.detail && !dialog.open && board.focus({ preventScroll: true });
dialog.onclose = () => board.focus({ preventScroll: true });
window.onpageshow = (event) => event.persisted && change({});
new ResizeObserver(() => state && draw()).observe(table);
refill(dialog.querySelector("div"), rulebookOf(game));
send("state");
