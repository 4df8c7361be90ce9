// Draws the page from its state. Buttons are made once and only relabelled, so they keep their places and the focus.

const zoom = new Zoom(table, () => update({}));
const marks = svg("g", {});

function addButtons(selector, count, attributes) {
  const buttons = Array.from({ length: count }, () => html("button", { type: "button", ...attributes }));
  part(selector).append(...buttons);
  return buttons;
}

const [zoomInButton, zoomOutButton] = part(".zoom").children;
const handButtons = addButtons(".hand", game.handSize, { "data-repeats": "" });
const actButtons = [[".actions", 3], [".tools", 4], [".trade", Number(game.trading)]].flatMap(([row, count]) => addButtons(row, count, { class: "act" }));
/** What each of `actButtons` now does, as `act` describes it. */
let acts = [];

const lastDrawn = new Map();

/** Tells whether these values differ from those with which `name` was last drawn. */
function hasChanged(name, ...values) {
  const key = JSON.stringify(values), before = lastDrawn.get(name);
  lastDrawn.set(name, key);
  return key !== before;
}

/** Like `setChildren`, but leaves equal content alone, so that a screen reader does not say it again. */
function show(element, ...children) {
  const fresh = html("div", {}, children);
  if (fresh.innerHTML !== element.innerHTML) element.replaceChildren(...fresh.childNodes);
}

function draw(page) {
  const [text, offered] = STEPS[stepOf(page)](page);
  root.ariaBusy = Boolean(page.sending) || isBotDue();
  show(part(".prompt"), promptOf(page, text));
  acts = [...offered, ...toolButtons(page), game.trading && tradeButton(page)]
    .map((each) => each && { ...each, disabled: each.disabled || !(page.connected || each.local) });
  actButtons.forEach((button, i) => drawButton(button, acts[i] || {}));
  drawHand(page);
  if (hasChanged("details", page.state.version)) drawDetails(page.state);
  drawSurface(page);
}

const keyCap = (key) => html("kbd", { "aria-hidden": true }, key === "enter" ? "↵" : key.toUpperCase());

function drawButton(button, { label, key, main, disabled, repeats, local }) {
  button.disabled = !label || Boolean(disabled);
  button.ariaDisabled = button === page.resting || Boolean(page.sending && !local);
  button.classList.toggle("main", Boolean(main));
  button.toggleAttribute("data-repeats", Boolean(repeats));
  button.dataset.key = key ?? "";
  show(button, label, label && keyCap(key));
}

function drawHand({ state, draft }) {
  const picks = isAtStep("place", "trading", "counter"), { trade, viewer } = state;
  const [traded, tag] = trade?.outcome ? [trade.got, "new"] : [trade?.offered, "offered"];
  handButtons.forEach((button, i) => {
    const face = draft.faces[i], isTraded = i === placeInHand(draft.faces, traded);
    Object.assign(button, { hidden: !face, disabled: !picks, ariaPressed: picks && i === draft.held });
    show(button, face && [looseTile(face), picks && keyCap(`${i + 1}`), isTraded && html("span", { class: "tag" }, tag)]);
  });
  const left = state.scene.left[viewer], icon = svg("svg", { viewBox: "-.52 -.52 1.04 1.04" }, svg("use", { href: "#smartie" }));
  show(part(".purse"), viewer !== null && (game.stacking || game.securing) &&
    html("div", { class: `side-${game.sideOf[viewer]}`, role: "img", "aria-label": `Smarties left: ${left}`, title: "Your smarties" }, icon, html("b", {}, `${left}`)));
}

function drawSurface(page) {
  const { state, draft } = page, { scene, tiles, hint } = state;
  const landing = tiles.length === game.tiles?.length + 1;
  game.tiles = tiles;
  if (hasChanged("view", tiles.length, state.waiting === "over")) zoom.showWhole(viewBoxOf(tiles, state.waiting === "over" ? 0.6 : 2.1));
  if (hasChanged("aim", draft.aim) && draft.aim) zoom.reveal(centreOf(draft.aim), 1.2);
  // While stacks are shown the areas are not, because their labels would be mistaken for the stacks' gains.
  const areas = !(isAtStep("place") && draft.stacking);
  if (hasChanged("table", state.version, areas, draft.chosen, Math.round(4 * Math.log2(zoom.pixels)))) {
    const mover = state.viewer ?? state.seat, framed = Math.max(tiles.length - 1 - tiles.findLastIndex(({ seat }) => seat === mover), 1);
    const advice = { place: { placement: hint?.choice }, secure: { secure: hint?.choice } }[hint?.phase];
    drawTable(table, game, scene, { landing, chosen: draft.chosen, framed, areas, advice, above: marks });
  }
  setChildren(marks, marksOf(page, zoom.pixels));
  [zoomInButton.disabled, zoomOutButton.disabled] = [!zoom.canZoomIn, !zoom.canZoomOut];
  part(".invitation").hidden = state.finished > 0 || tiles.some(({ seat }) => game.people.includes(seat));
}

function drawDetails(state) {
  const { scene, log } = state, isOver = state.waiting === "over";
  for (const sides of root.querySelectorAll(".sides")) {
    setChildren(sides, sideCards(game, scene, state.before));
    if (!isOver) sides.children[game.sideOf[state.seat]].classList.add("deciding");
  }
  const others = [...game.bots.keys()].filter((seat) => seat !== state.viewer);
  setChildren(part(".seats"), others.map((seat) => seatCard(game, scene, seat, !isOver && seat === state.seat)));
  setChildren(part(".note"), tableNote(game, scene, null));
  Object.assign(part(".fault"), { hidden: !state.fault, textContent: state.fault?.join("\n") });
  setChildren(part(".to-place"), !isOver && `${counted(game.turns - state.tiles.length, "tile")} to go`);
  setChildren(part(".log"), log.map((events, turn) => events.length > 0 && html("li", {}, html("b", {}, `Turn ${turn}. `), illustrated(events.join(" ")))).reverse());
  setChildren(part(".area-list div"), areaList(scene, (chosen) => pointOut({ chosen }, chosen)));
}

/** Replaces each face in a sentence with its picture, and each pair of coordinates with a link to that place. */
function illustrated(sentence) {
  return sentence.split(/(\b[DMW]{4}\b|at \(-?\d+, -?\d+\))/).map((words, i) => {
    if (i % 2 === 0) return words;
    const [x, y] = words.match(/-?\d+/g)?.map(Number) ?? [];
    return x === undefined ? looseTile(words) : html("button", { type: "button", class: "link", onclick: () => pointOut({ marked: { x, y } }, [x, y]) }, "here");
  });
}

function pointOut(changes, point) {
  revise({ chosen: null, marked: null, ...changes });
  zoom.reveal(point, 3);
  part(".screen").scrollIntoView({ block: "nearest" });
}
