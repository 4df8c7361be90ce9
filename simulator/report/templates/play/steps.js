// What the page says and offers at each step of a game.

/** Describes a button. `more` may make it `main`, `disabled`, `local` (it needs no server), or one that `repeats` on a double click. */
const act = (label, key, run, more) => ({ label, key, run, ...more });
const mainAct = (label, run, more) => act(label, "enter", run, { main: true, ...more });

/** Says what is announced of a tile that is offered to a seat. */
const announcement = (face, seat) => `“${[...face].filter((kind) => kind === KINDS[colourOf(seat)]).length}\u00a0${colourOf(seat)}”`;
const ownPieces = (count) => counted(count, `${colourOf(page.state.viewer)} piece`);

/** For each step, its prompt and its three buttons. The buttons keep their places, so a place may be empty. */
const STEPS = {
  place: ({ state, draft }) => [placingPrompt(state, draft), [
    act("Turn tile", "r", turnTile, { repeats: true }),
    game.stacking && act(draft.stacking ? "Show lays" : "Show stacks", "s",
      () => choose({ stacking: !draft.stacking, aim: null, hover: null }), { disabled: !canStack() }),
    mainAct(moveAt(draft.aim)?.stacked ? "Stack it" : "Place it", confirmAim, { disabled: !moveAt(draft.aim) }),
  ]],
  colour: ({ state }) => ["Choose your colour. You will score its largest area, so look at your hand.",
    Object.keys(KINDS).map((colour) =>
      act([swatch(colour), ` ${capital(colour)}`], colour[0], () => answer("colour", colour), { disabled: !state.options.includes(colour) }))],
  secure: ({ state }) => ["End your turn, or first spend a smartie to secure a tile, so that nobody can stack on it.", [
    null,
    act("Secure a tile", "s", () => takeDetour("securing"), { disabled: !state.options.length }),
    mainAct("End turn", () => answer("secure", null)),
  ]],
  securing: ({ draft }) => [draft.aim ? "That costs a smartie. Nobody can then stack on the framed tile." : "Choose the tile to secure, from those with a dot.", [
    null,
    act("Back", "s", () => takeDetour(null)),
    mainAct("Secure it", confirmAim, { disabled: !draft.aim }),
  ]],
  trading: ({ state }) => [
    ["Offer ", looseTile(heldFace()), " face down. You announce ",
      state.options.map((seat) => `${announcement(heldFace(), seat)} to seat ${seat}`).join(", or "), "."], [
      act("Back", "t", () => takeDetour(null)),
      ...[0, 1, 2].filter((seat) => seat !== state.seat).map((seat, i) =>
        act(`Offer to seat\u00a0${seat}`, "ab"[i], () => answer("offer", [seat, heldFace()]), { disabled: !state.options.includes(seat) })),
    ]],
  counter: ({ state }) => [
    [`Seat ${state.seatOnTurn} offers you a hidden tile with ${ownPieces(state.offer.announced)}. If you offer `,
      looseTile(heldFace()), ` back, you announce ${announcement(heldFace(), state.seatOnTurn)}.`], [
      null,
      act("Offer it back", "o", () => answer("counter", heldFace())),
      mainAct("Refuse", () => answer("counter", null)),
    ]],
  accept: ({ state: { offer, trade } }) => [
    ["For your ", looseTile(trade.offered), `, announced as ${announcement(trade.offered, offer.seat)}, `,
      `seat ${offer.seat} offers a hidden tile with ${ownPieces(offer.counter_announced)}.`], [
      null,
      act("Accept", "a", () => answer("accept", true)),
      mainAct("Decline", () => answer("accept", false)),
    ]],
  bot: ({ state, error }) => [[tradeOutcome(state.trade), `${capital(seatName(state.seat))} is thinking…`], [
    null, null, error && mainAct("Try again", () => send("bot")),
  ]],
  // Its button has another place and key than the one that ends a turn, so that pressing that twice shows no hand.
  cover: ({ state }) => [`The tiles are covered. Pass the screen to seat ${state.seat}.`, [
    act(`I am seat\u00a0${state.seat}`, "i", () => send("uncover"), { main: true }), null, null,
  ]],
  over: ({ state }) => [[html("b", { class: "ending" }, state.ending.text), ` It is saved as game ${state.ending.id}.`], [
    null,
    act("Review it", "v", () => showReview(state.ending.id)),
    act("Another game", "n", () => send("again"), { main: true }),
  ]],
};

const tradeButton = ({ state }) => act("Trade", "t", () => takeDetour("trading"), { disabled: !isAtStep("place") || state.phase !== "offer" });

const toolButtons = ({ state }) => [
  act("Undo", "u", () => send("undo"), { disabled: !state.canUndo }),
  act("Hint", "h", () => send("hint"), { disabled: state.waiting !== "person" }),
  act("Rules", "?", showRules, { local: true }),
  act("Games", "g", showGames, { disabled: !state.finished }),
];

/** Returns the whole prompt. Trouble takes the place of the step's own text. */
function promptOf({ state, draft, connected, error, sending }, text) {
  const problem = (...words) => html("span", { class: "problem" }, words);
  if (!connected) return problem("The command has stopped, and your game is saved. To go on here, run ", html("code", {}, game.command), ".");
  if (error) return problem(error);
  if (sending === "hint") return "Looking for a hint. On a new machine, the first takes half a minute…";
  if (draft.refusal) return problem(`Not there: ${draft.refusal.replace(/\.$/, "")}.`, fitsIfTurned(draft.aim) && " Turn it, and it fits.");
  if (areaAt(state.scene, draft.chosen)) return tableNote(game, state.scene, draft.chosen);
  const isUntouched = !draft.detour && (!draft.aim || !state.tiles.length);
  return [
    isUntouched && state.notice && html("i", {}, `${state.notice} `),
    state.waiting === "person" && sharesScreen && html("b", {}, `Seat ${state.seat}. `),
    state.hint && html("b", { class: "hint" }, "Hint: ", HINTS[state.hint.phase](state.hint.choice), ". "),
    text,
  ];
}

const fitsIfTurned = (aim) => rotationsOf(heldFace()).some((face) => moveAt(aim, face));

const HINTS = {
  place: ({ face, stacked }) => [stacked ? "stack " : "lay ", looseTile(face), " in the yellow frame"],
  colour: (colour) => `pick ${colour}`,
  secure: (turn) => (turn === null ? "keep the smartie" : "secure the tile in the yellow frame"),
  offer: ({ seat, face }) => ["offer ", looseTile(face), ` to seat ${seat}`],
  counter: (face) => (face ? ["offer ", looseTile(face), " back"] : "refuse"),
  accept: (accepts) => (accepts ? "accept" : "decline"),
};

function placingPrompt(state, draft) {
  const move = moveAt(draft.aim ?? draft.hover), colour = colourOf(state.viewer), news = tradeOutcome(state.trade);
  if (!state.tiles.length) return "Pick a tile to open with, and place it. Then you choose your colour.";
  if (draft.aim && !move) return "Not there.";
  if (move) return [!draft.aim && news, placementOutcome(move, state.scene)];
  if (!targets().length) return [news, `Turned this way, this tile cannot be ${draft.stacking ? "stacked" : "laid"}. Turn it, or pick another.`];
  if (news) return [news, "Now place a tile."];
  return `${colour ? `You are ${colour}. ` : ""}Pick a tile, turn it, and choose a dot.${colour ? " Its number adds to your lead." : ""}`;
}

function placementOutcome(move, scene) {
  if (!scene.colours.every(Boolean)) return "It may go there. You choose your colour next.";
  const scores = scene.colours.map((colour, side) => {
    const gain = move.scores[side] - scene.scores[side];
    return `${colour}\u00a0${move.scores[side]}${gain ? `\u00a0(${signed(gain)})` : ""}`;
  });
  return `${move.stacked ? "For a smartie, that" : "That"} makes it ${scores.join(", ")}.`;
}

function tradeOutcome(trade) {
  if (trade?.outcome === "done") return html("b", {}, "You gave ", looseTile(trade.offered), ` to seat ${trade.seat}, and got `, looseTile(trade.got), ". ");
  return trade?.outcome && html("b", {}, trade.outcome === "you refused" ? "You turned the trade down. " : `Seat ${trade.seat} turned the trade down. `);
}
