// The page of `schokoly play`. The server holds the game and enforces the rules. This script shows its state and sends the person's choices.
"use strict";

const BOT_PAUSE = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

const board = document.querySelector(".play"), dialog = document.querySelector("dialog");
const part = (selector) => board.querySelector(selector);
const game = JSON.parse(part("script").textContent), table = part(".table");

let state = null; // as the server last sent it
let busy = false, botTimer = null, buttons = [];
/** The person's choice in progress. `faces` is their hand, as they have turned its tiles. */
let pending = null;

const isMine = (...phases) => state.waiting === "person" && phases.includes(state.phase);
const isPlacing = () => isMine("place", "offer");
const isSecuring = () => isMine("secure") && pending.securing;
const mySide = () => game.sideOf[state.viewer];
const heldFace = () => pending.faces[pending.held];
const movesOf = (face) => state.moves?.[face] ?? [];
const aimedMove = () => movesOf(heldFace()).find((move) => isAt(move, pending.aim));
const seatName = (seat) => `Seat ${seat}${game.people.includes(seat) ? "" : ` (${game.bots[seat]})`}`;

function targets() {
  if (isSecuring()) return securable(state.options, state.tiles);
  return isPlacing() ? movesOf(heldFace()).filter(({ stacked }) => stacked === pending.stacking) : [];
}

// Aiming a tile or a smartie. A target is { x, y }.

/** A pointer snaps to a legal target within this many cells. */
const MOUSE_SNAP = 0.75, FINGER_SNAP = 1.1;

const turned = (face) => face[2] + face[0] + face[3] + face[1];
const rotationsOf = (face) => [face, turned(face), turned(turned(face)), turned(turned(turned(face)))];
const isAt = (one, other) => !!one && !!other && one.x === other.x && one.y === other.y;
const inReadingOrder = (targets) => [...targets].sort((a, b) => a.y - b.y || a.x - b.x);
const leadOf = (scores, side) => scores[side] - Math.max(...scores.filter((_, other) => other !== side));

function nearest(targets, [x, y], maxDistance) {
  const distance = (target) => Math.hypot(target.x - x, target.y - y);
  const best = targets.reduce((found, target) => (found && distance(found) <= distance(target) ? found : target), null);
  return best && distance(best) <= maxDistance ? best : null;
}

/** Returns where a tile centred on this point would go, snapping to a legal move nearby. */
function spotNear(moves, [x, y], maxDistance) {
  return nearest(moves, [x - 1, y - 1], maxDistance) ?? { x: Math.round(x - 1), y: Math.round(y - 1) };
}

/** Returns the next (`step` 1) or previous (-1) target in reading order. */
function neighbourOf(targets, current, step) {
  const ordered = inReadingOrder(targets), place = ordered.findIndex((target) => isAt(target, current));
  return ordered.at(place < 0 ? Math.min(step, 0) : (place + step) % ordered.length) ?? null;
}

/** Draws a dot at the centre of each placement, labelled with how it changes the lead. */
function placementDots(moves, gainOf) {
  return moves.map((move) => {
    const gain = gainOf(move);
    return at(move.x + 1, move.y + 1,
      svg("g", { class: `spot${move.stacked ? " stack" : ""}${gain > 0 ? " gain" : ""}`, "data-x": move.x, "data-y": move.y },
        svg("circle", { r: gain ? 0.42 : 0.24 }), gain !== 0 && svg("text", {}, signed(gain))));
  });
}

function aimedTile(face, aim, legal) {
  return [ghost({ ...aim, face }, legal ? "" : "illegal"),
    !legal && at(aim.x, aim.y, svg("g", { class: "ghost" }, svg("path", { class: "cross", d: "M.6.6l.8.8m0-.8l-.8.8" })))];
}

/** Returns a target for each tile that may be secured, at the place where its smartie would lie. */
function securable(turns, tiles) {
  return turns.map((turn) => {
    const [x, y] = smartieSpot(tiles[turn], tiles);
    return { x, y, turn };
  });
}

function securingDots(targets, aim, tiles, side) {
  const dot = ({ x, y, turn }) => at(x, y, svg("g", { class: "spot stack", "data-turn": turn }, svg("circle", { r: 0.28 })));
  return [targets.map(dot), aim && svg("g", { class: "ghost" },
    at(tiles[aim.turn].x, tiles[aim.turn].y, frame("edge")),
    at(aim.x, aim.y, svg("use", { href: "#smartie", class: `side-${side}` }), svg("use", { href: "#lock" })))];
}

// Talking to the server

async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/${path}${location.search}`, options).catch(() => {
    throw new Error("The game's server does not answer. Is `schokoly play` still running?");
  });
  const reply = await response.json();
  if (response.status === 409) return request("state"); // another window has moved the game on
  if (!response.ok) throw new Error(`${capital(reply.error)}.`);
  return reply;
}

/** Sends one request at a time, so that a double click is not a second move. `wait` is shown meanwhile. */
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
  board.ariaBusy = state?.waiting === "bot" && !pending.problem;
}

const answer = (phase, choice) => send("answer", { phase, choice });

function receive(reply) {
  const landing = !!state && reply.tiles.length === state.tiles.length + 1;
  state = reply;
  game.tiles = state.tiles;
  pending = { faces: [...(state.scene.hands[state.viewer] ?? [])], held: 0, aim: null, stacking: false, securing: false, chosen: null };
  if (isPlacing()) holdSomethingPlayable();
  if (state.hint) showHint(state.hint);
  table.setAttribute("viewBox", viewBoxOf(state.tiles, state.waiting === "over" ? 0.6 : 2.2));
  drawSidePanels();
  draw(landing);
  if (state.waiting === "bot") botTimer = setTimeout(() => send("bot"), BOT_PAUSE);
}

// Choosing

function hold(face) {
  pending.held = pending.faces.findIndex((own) => rotationsOf(own).includes(face));
  pending.faces[pending.held] = face;
}

function holdSomethingPlayable() {
  const faces = pending.faces.flatMap(rotationsOf), lays = (face) => movesOf(face).some(({ stacked }) => !stacked);
  pending.stacking = !faces.some(lays);
  hold(faces.find(pending.stacking ? (face) => movesOf(face).length : lays));
  if (!state.tiles.length) pending.aim = { x: 0, y: 0 };
}

function showHint({ phase, choice }) {
  const advice = {
    place() {
      hold(choice.face);
      Object.assign(pending, { aim: choice, stacking: choice.stacked });
      return `${choice.stacked ? "stack" : "lay"} this tile here`;
    },
    offer() {
      hold(choice.face);
      return `offer this tile to seat ${choice.seat}`;
    },
    counter() {
      if (!choice) return "refuse";
      hold(choice);
      return "offer this tile back";
    },
    accept: () => (choice ? "accept" : "decline"),
    colour: () => `pick ${choice}`,
    secure() {
      if (choice === null) return "keep the smartie";
      Object.assign(pending, { securing: true, aim: securable([choice], state.tiles)[0] });
      return "secure this tile";
    },
  };
  pending.message = `master would ${advice[phase]()}. ${phase === "place" ? describeOutcome(aimedMove()) : ""}`;
}

function change(changes) {
  Object.assign(pending, { message: null, problem: false, chosen: null }, changes);
  draw();
}

function say(message, problem = false) {
  if (state) change({ message, problem });
  else setChildren(part(".prompt"), message);
}

function turnTile() {
  pending.faces[pending.held] = turned(heldFace());
  change({});
}

function aimAt(aim) {
  if (isSecuring()) return change({ aim });
  const covered = new Set(state.tiles.flatMap(cellsOf).map(String));
  const count = cellsOf(aim).filter((cell) => covered.has(String(cell))).length;
  // Wholly over tiles the person means to stack, and wholly off them to lay. In between, nothing changes.
  if (count === 4) change({ aim, stacking: canStack() });
  else change({ aim, stacking: count > 0 && pending.stacking });
}

const canStack = () => Object.values(state.moves ?? {}).some((moves) => moves.some(({ stacked }) => stacked));

async function explainAim() {
  const { aim } = pending, face = heldFace();
  try {
    const { refusal } = await request("try", { version: state.version, phase: "place", choice: [face, aim.x, aim.y] });
    if (refusal && pending.aim === aim && heldFace() === face) say(`Not there: ${refusal}.`, true);
  } catch (error) {
    say(error.message, true);
  }
}

function confirmAim() {
  if (!pending.aim) return change({ aim: neighbourOf(targets(), null, 1) });
  if (isSecuring()) return answer("secure", pending.aim.turn);
  return aimedMove() ? answer("place", [heldFace(), pending.aim.x, pending.aim.y]) : explainAim();
}

function targetAt(event, maxDistance) {
  const point = pointOf(table, event);
  if (!isSecuring()) return spotNear(movesOf(heldFace()), point, maxDistance);
  const under = (target) => visibleCells(state.tiles[target.turn], state.tiles).some((cell) => String(cell) === String(point.map(Math.floor)));
  return targets().find(under) ?? nearest(targets(), point, maxDistance);
}

let byFinger = false;
table.onpointerdown = (event) => { byFinger = event.pointerType === "touch"; };
table.onpointermove = (event) => {
  if (!state || busy || event.pointerType === "touch" || !(isPlacing() || isSecuring())) return;
  const aim = targetAt(event, MOUSE_SNAP);
  if (aim && !isAt(aim, pending.aim)) aimAt(aim);
};
table.onclick = (event) => {
  if (!state || busy) return;
  if (!isPlacing() && !isSecuring()) return change({ chosen: pointOf(table, event).map(Math.floor) });
  const aim = targetAt(event, byFinger ? FINGER_SNAP : MOUSE_SNAP);
  if (!aim) return say("Not there: a smartie goes on a tile that has none.", true);
  // A finger cannot hover, so its first tap only aims.
  const confirms = !byFinger || isAt(aim, pending.aim);
  aimAt(aim);
  if (confirms || (isPlacing() && !aimedMove())) confirmAim();
};
table.oncontextmenu = (event) => {
  event.preventDefault();
  if (state && isPlacing() && !byFinger) turnTile();
};

// Prompts and buttons

function describeOutcome(move) {
  if (!state.scene.colours.every(Boolean)) return "";
  const scores = state.scene.colours.map((colour, side) => {
    const gain = move.scores[side] - state.scene.scores[side];
    return `${colour} ${move.scores[side]}${gain ? `\u00a0(${signed(gain)})` : ""}`;
  });
  return `${move.stacked ? "For a smartie, that" : "That"} makes it ${scores.join(", ")}.`;
}

function placingPrompt() {
  if (!state.tiles.length) return "Pick a tile to open with, and place it. Then you choose the colour that you will score.";
  if (pending.aim) return aimedMove() ? describeOutcome(aimedMove()) || "It may go there. You choose your colour next." : "It may not go there. Turn it, or try it to hear why.";
  if (!targets().length) return `Turned this way, this tile cannot be ${pending.stacking ? "stacked" : "laid"}. Turn it, or pick another.`;
  const mine = state.scene.colours[mySide()];
  return `Pick a tile, turn it, and put it on a dot.${mine ? ` You are ${mine}; each number adds to your lead.` : ""}`;
}

const act = (label, key, run, more) => ({ label, key, run, ...more });
const stepAim = (step) => () => change({ aim: neighbourOf(targets(), pending.aim, step) });
const myPieces = (count) => `${counted(count, `${state.scene.colours[mySide()]} piece`)}`;

/** For each thing that the game may be waiting for, a function that returns the prompt and its buttons. */
const PROMPTS = {
  place: () => [placingPrompt(), [
    act("Turn", "r", turnTile),
    state.scene.left[state.seat] > 0 && canStack() &&
      act(pending.stacking ? "Show lays" : "Show stacks", "s", () => change({ stacking: !pending.stacking, aim: null })),
    act(aimedMove()?.stacked ? "Stack it" : "Place it", "enter", confirmAim, { main: true, disabled: !pending.aim }),
  ]],
  offer() {
    const [prompt, placing] = PROMPTS.place();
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
  secure: () => (pending.securing ? ["Pick the tile to secure. Nothing can then be stacked on it.", [
    act("Back", "s", () => change({ securing: false, aim: null })),
    act("Secure it", "enter", confirmAim, { main: true, disabled: !pending.aim }),
  ]] : ["End your turn, or first spend a smartie to secure a tile against stacking.", [
    state.options.length > 0 && act("Secure a tile", "s", () => change({ securing: true })),
    act("End turn", "enter", () => answer("secure", null), { main: true }),
  ]]),
  bot: () => [`${seatName(state.seat)} is thinking…`, [pending.problem && act("Try again", "enter", () => send("bot"))]],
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
  const pick = (held) => () => (held === pending.held && isPlacing() ? turnTile() : change({ held }));
  return state.viewer !== null && pending.faces.length > 0 && [
    pending.faces.map((face, i) => html("button", {
      type: "button", "aria-pressed": picks && i === pending.held, disabled: picks ? undefined : "", "data-key": `${i + 1}`, onclick: pick(i),
    }, looseTile(face), picks && html("kbd", { "aria-hidden": true }, `${i + 1}`))),
    fillElement(smartieCount(state.scene.left[state.viewer]), { class: `smarties side-${mySide()}` }),
  ];
}

// Drawing

function draw(landing = false) {
  const { scene } = state, [prompt, offered] = PROMPTS[state.waiting === "person" ? state.phase : state.waiting]();
  const focused = document.activeElement.dataset?.key, isTurn = state.waiting === "person";
  buttons = [...offered.filter(Boolean), ...tools()];
  setChildren(part(".prompt"), isTurn && !pending.message && html("b", {}, game.people.length > 1 ? `Seat ${state.seat}. ` : "Your move. "), pending.message ?? prompt);
  part(".prompt").classList.toggle("problem", !!pending.problem);
  setChildren(part(".hand"), handOf());
  setChildren(part(".actions"), offered.filter(Boolean).map(buttonOf));
  setChildren(part(".tools"), tools().map(buttonOf));
  if (focused) (part(`[data-key="${focused}"]:enabled`) ?? board).focus({ preventScroll: true });
  setChildren(part(".note"), tableNote(game, scene, pending.chosen));

  const gainOf = ({ scores }) => (scene.colours.every(Boolean) ? leadOf(scores, mySide()) - leadOf(scene.scores, mySide()) : 0);
  const above = isSecuring() ? securingDots(targets(), pending.aim, state.tiles, mySide()) :
    isPlacing() && [placementDots(targets(), gainOf), pending.aim && aimedTile(heldFace(), pending.aim, aimedMove())];
  const framed = Math.max(state.tiles.length - 1 - state.tiles.findLastIndex(({ seat }) => seat === state.viewer), 1);
  // While stacks are shown the areas are not, because their labels would be mistaken for the stacks' gains.
  drawTable(table, game, scene, { landing, chosen: pending.chosen, framed, above, areas: !(isPlacing() && pending.stacking) });
}

function drawSidePanels() {
  const { scene, log } = state, others = game.bots.map((_, seat) => seat).filter((seat) => seat !== state.viewer);
  setChildren(part(".sides"), sideCards(game, scene, state.before));
  setChildren(part(".seats"), others.map((seat) => seatCard(game, scene, seat, state.waiting !== "over" && seat === state.seat)));
  setChildren(part(".events h3"), state.waiting === "over" ? "The game" : `${counted(game.turns - state.tiles.length, "tile")} still to place`);
  setChildren(part(".log"), log.map((events, turn) => events.length > 0 && html("li", {}, html("b", {}, `Turn ${turn}. `), events.join(" "))).reverse());
  setChildren(part(".area-list div"), areaList(scene, (chosen) => {
    change({ chosen });
    table.scrollIntoView({ block: "nearest" });
  }));
}

function keyAction(key) {
  const aims = isPlacing() || isSecuring(), [dx, dy] = ARROWS[key] ?? [];
  if (aims && key in ARROWS) {
    const moves = isPlacing() && pending.aim;
    return moves ? () => aimAt({ x: pending.aim.x + dx, y: pending.aim.y + dy }) : stepAim(dx + dy);
  }
  if (aims && (key === "n" || key === "p")) return stepAim(key === "n" ? 1 : -1);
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
// Take the focus off a clicked button, or Enter would press it again.
board.onclick = (event) => event.detail && !dialog.open && board.focus({ preventScroll: true });
dialog.onclose = () => board.focus({ preventScroll: true });
window.onpageshow = (event) => event.persisted && change({});
new ResizeObserver(() => state && draw()).observe(table);
setChildren(dialog.querySelector("div"), rulebookOf(game));
send("state");
