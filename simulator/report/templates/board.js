// Draws a scene: the table, each side's score, and where its points come from. Replays and `play` share this script.
// Text enters the page as text nodes only, so no name can become markup.
"use strict";

const KINDS = { dark: "D", milk: "M", white: "W" };
const COLOURS = { D: "dark", M: "milk", W: "white" };
const STEPS = [[0, -1], [0, 1], [-1, 0], [1, 0]];
const MAX_SMARTIES_DRAWN = 6;
const MIN_LABEL_PIXELS = 11;

function fillElement(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}
const html = (tag, attributes, ...children) => fillElement(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const setChildren = (element, ...children) => element.replaceChildren(...children.flat(Infinity).filter(Boolean));
const at = (x, y, ...children) => svg("g", { transform: `translate(${x} ${y})` }, children);
const cellsOf = ({ x, y }) => [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
const middleOf = (cells) => [0, 1].map((i) => cells.reduce((sum, cell) => sum + cell[i], 0) / cells.length);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
const signed = (number) => (number < 0 ? `−${-number}` : `+${number}`);
const isPlainKey = (event) => !(event.altKey || event.ctrlKey || event.metaKey);

// Tiles and smarties

function pieces(face) {
  // The tile is a little smaller than its cells, so that the seams between tiles show.
  return svg("g", { transform: "translate(.035 .035) scale(.965)" },
    [...face].map((kind, i) => svg("use", { href: `#piece-${kind}`, x: i % 2, y: i >> 1 })));
}

const frame = (name) => svg("rect", { class: name, width: 2, height: 2, rx: 0.12 });
const swatch = (colour) =>
  svg("svg", { class: "swatch", viewBox: "0 0 1 1", "aria-hidden": true }, svg("use", { href: `#piece-${KINDS[colour]}` }));

/** Draws a tile that is not on the table. Without a face, draws its back. */
function looseTile(face, framed) {
  return svg("svg", { class: face ? "face" : "back", viewBox: "-.1 -.1 2.3 2.3", role: "img", "aria-label": face ?? "A hidden tile" },
    svg("use", { href: "#shadow" }), face ? pieces(face) : frame("foil"), framed && frame("latest"));
}

/** Draws a placement that has not been made. */
const ghost = ({ face, x, y }, classes = "") => at(x, y, svg("g", { class: `ghost ${classes}` }, pieces(face), frame("edge")));

/** Draws advice: a faint `placement`, and a frame round the tile to `secure` (its turn), with a smartie on it. */
function adviceMarks({ placement, secure }, tiles) {
  const tile = tiles[secure];
  return svg("g", { class: "advice" }, placement && ghost(placement),
    tile && svg("g", { class: "ghost to-secure" }, at(tile.x, tile.y, frame("edge")),
      at(...smartieSpot(tile, tiles), svg("use", { href: "#smartie" }), svg("use", { href: "#lock" }))));
}

/** Returns the points of the table that a label must keep clear of, so as not to hide the advice. */
const adviceSpots = ({ placement, secure }, tiles) => [
  ...(placement ? cellsOf(placement).map((cell) => cell.map((value) => value + 0.5)) : []),
  ...(tiles[secure] ? [smartieSpot(tiles[secure], tiles)] : []),
];

function placedTile(tile, landing) {
  // A stacked tile shows its edge, and throws a longer shadow on those below.
  const edge = tile.stacked && [
    svg("use", { href: "#shadow", x: 0.16, y: 0.2 }),
    svg("use", { href: "#shadow", x: -0.06, y: -0.04 }),
    [0.2, 0.1].map((drop) => svg("g", { style: "filter: brightness(.62)" }, at(drop * 0.7, drop, pieces(tile.face)))),
  ];
  const rim = tile.stacked && svg("rect", { class: "rim", x: 0.02, y: 0.02, width: 1.96, height: 1.96, rx: 0.08 });
  const classes = `tile${tile.stacked ? " stacked" : ""}${landing ? " landing" : ""}`;
  const title = `Turn ${tile.turn}: seat ${tile.seat}, ${tile.face} at (${tile.x}, ${tile.y})`;
  return at(tile.x, tile.y, svg("g", { class: classes }, svg("title", {}, title), edge, pieces(tile.face), rim));
}

function visibleCells(tile, tiles) {
  const covered = new Set(tiles.slice(tile.turn + 1).flatMap(cellsOf).map(String));
  return cellsOf(tile).filter((cell) => !covered.has(String(cell)));
}

/** Returns where a smartie lies on a tile: at the centre of what is still visible of it. */
function smartieSpot(tile, tiles) {
  const shown = visibleCells(tile, tiles);
  const diagonal = shown.length === 2 && shown[0][0] !== shown[1][0] && shown[0][1] !== shown[1][1];
  return middleOf(diagonal ? [shown[0]] : shown).map((value) => value + 0.5);
}

function smartieOn(tile, seat, side, isNew) {
  return svg("g", { class: `smartie side-${side}` },
    svg("title", {}, `Seat ${seat} ${tile.stacked ? "stacked" : "secured"} this tile`),
    isNew && !tile.stacked && svg("circle", { class: "latest newly-secured", r: 0.72 }),
    svg("use", { href: "#smartie" }), !tile.stacked && svg("use", { href: "#lock" }));
}

// Areas

const areasOf = (scene) => scene.areas.map(([kind, cells, sides, contacts]) => ({ kind, cells, sides, contacts }));
const areaAt = (scene, cell) => cell && areasOf(scene).find(({ cells }) => cells.some((own) => String(own) === String(cell)));
const edgeOf = ([x, y], [dx, dy]) => `M${x + (dx > 0)} ${y + (dy > 0)}${dx ? "v" : "h"}1`;

/** Lists the edges of an area's border: the cell inside, the step out, and the cell beyond. */
function borderOf(cells) {
  const inside = new Set(cells.map(String));
  return cells.flatMap((cell) => STEPS
    .map((step) => ({ cell, step, beyond: [cell[0] + step[0], cell[1] + step[1]] }))
    .filter(({ beyond }) => !inside.has(String(beyond))));
}

let clipCount = 0;

function outline(cells, classes) {
  // Only the inner half of the line is kept, so that two areas that touch both show theirs.
  const id = `area-${clipCount++}`, d = borderOf(cells).map(({ cell, step }) => edgeOf(cell, step)).join("");
  return svg("g", { class: classes },
    svg("clipPath", { id }, svg("path", { d: cells.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("") })),
    svg("path", { class: "outline", d, "clip-path": `url(#${id})` }));
}

const areaClasses = (area, side) => `${area.contacts ? "neutral" : "own"} side-${side}`;

/** Labels an area with its size, on the cell nearest its centre that is clear of the points `taken`. */
function badges(area, taken, scale) {
  const [mx, my] = middleOf(area.cells);
  const hides = ([x, y]) => taken.some(([sx, sy]) => Math.hypot(sx - x - 0.5, sy - y - 0.5) < 0.9);
  const cost = (cell) => Math.hypot(cell[0] - mx, cell[1] - my) + 100 * hides(cell);
  const [x, y] = area.cells.reduce((best, cell) => (cost(cell) < cost(best) ? cell : best));
  const text = `${area.cells.length}`, width = 0.32 + 0.28 * text.length, size = scale * (area.contacts ? 1 : 1.3);
  return area.sides.map((side, i) => at(x + 0.5 + (i - (area.sides.length - 1) / 2) * width * size, y + 0.5,
    svg("g", { class: `badge ${areaClasses(area, side)}`, transform: `scale(${size})` },
      svg("rect", { x: -width / 2, y: -0.3, width, height: 0.6, rx: area.contacts ? 0.3 : 0.08 }), svg("text", {}, text))));
}

/** Shades all but one area, and marks each contact that counts for it. */
function highlightArea(game, scene, area) {
  const kindAt = new Map(areasOf(scene).flatMap(({ kind, cells }) => cells.map((cell) => [String(cell), kind])));
  const own = new Set(area.cells.map(String)), marks = new Map();
  for (const { beyond, step } of area.contacts ? borderOf(area.cells) : []) {
    const side = scene.colours.indexOf(COLOURS[kindAt.get(String(beyond))]);
    const [cx, cy] = beyond.map((value, i) => value + 0.5 - (game.contactsByPiece ? 0 : step[i] / 2));
    if (side >= 0) marks.set(`${cx} ${cy}`, svg("circle", { class: `contact side-${side}`, cx, cy, r: 0.19 }));
  }
  const others = [...kindAt.keys()].filter((cell) => !own.has(cell));
  return [svg("path", { class: "shade", d: others.map((cell) => `M${cell}h1v1h-1z`).join("") }), [...marks.values()]];
}

/** Says why an area scores what it does. */
function explainArea(game, scene, area) {
  const colour = COLOURS[area.kind], size = area.cells.length, owners = area.sides.map((side) => scene.colours[side]);
  const opening = `${capital(colour)} area of ${counted(size, "piece")}`;
  if (area.contacts) {
    const [first, second] = scene.colours;
    const verdict = ["nobody scores it", `${owners[0]} scores ${size}`, `both score ${size}`][owners.length];
    return `${opening}, neutral. ${capital(first)} touches it ${game.contactsByPiece ? "with" : "along"} ` +
      `${counted(area.contacts[0], game.contactsByPiece ? "piece" : "edge")} and ${second} ${area.contacts[1]}, so ${verdict}.`;
  }
  if (owners.length) return `${opening}. It is ${colour}'s largest, so it scores ${size}.`;
  return `${opening}. ${scene.colours.includes(colour) ? "Only one largest area counts, and it is another" : "That is nobody's colour"}.`;
}

// The table

/**
 * Draws a scene into the <svg> `table`. `chosen` is a cell whose area is highlighted, the last `framed` tiles are
 * marked as new, `landing` animates the last tile, `advice` is drawn beneath the labels, and `above` over everything.
 */
function drawTable(table, game, scene, { areas = true, landing = false, chosen = null, framed = 1, advice = {}, above = [] }) {
  const tiles = game.tiles.slice(0, scene.placed), latest = tiles.at(-1), area = areaAt(scene, chosen);
  const spots = scene.smarties.map(([turn]) => smartieSpot(tiles[turn], tiles));
  const flat = tiles.filter((tile) => !tile.stacked), raised = tiles.filter((tile) => tile.stacked);
  const scoring = areas ? areasOf(scene).filter(({ sides }) => sides.length) : [];
  const scale = Math.min(Math.max(0.75, 2 * MIN_LABEL_PIXELS / (table.getScreenCTM()?.a || 99)), 1.7);
  table.setAttribute("aria-label", `The table, with ${counted(tiles.length, "tile")}`);
  setChildren(table,
    flat.map((tile) => svg("use", { href: "#shadow", x: tile.x, y: tile.y })),
    [...flat, ...raised].map((tile) => placedTile(tile, landing && tile === latest)),
    scoring.map((each) => outline(each.cells, `area ${areaClasses(each, each.sides[0])}`)),
    tiles.slice(Math.max(tiles.length - framed, 0)).map((tile) => at(tile.x, tile.y, frame("latest"))),
    scene.smarties.map(([turn, seat, spent], i) =>
      at(...spots[i], smartieOn(tiles[turn], seat, game.sideOf[seat], spent >= tiles.length - framed))),
    adviceMarks(advice, tiles),
    scoring.map((each) => badges(each, [...spots, ...adviceSpots(advice, tiles)], scale)),
    area && highlightArea(game, scene, area), above);
}

function viewBoxOf(tiles, margin) {
  const [[left, width], [top, height]] = ["x", "y"].map((axis) => {
    const values = [0, ...tiles.map((tile) => tile[axis])];
    const low = Math.min(...values), high = Math.max(...values) + 2, size = Math.max(high - low + 2 * margin, 10);
    return [(low + high - size) / 2, size];
  });
  return `${left} ${top} ${width} ${height}`;
}

/** Returns where on the table a pointer is, in cells. */
function pointOf(table, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(table.getScreenCTM().inverse());
  return [x, y];
}

// Beside the table

const seatsOf = (game, side) => game.sideOf.flatMap((own, seat) => (own === side ? [seat] : []));
const chip = (area, side) => html("b", { class: `chip ${areaClasses(area, side)}` }, `${area.cells.length}`);

/** Lists the terms of a side's score: each one's name, its points, and the areas that give them. */
function scoreTerms(scene, side) {
  const scored = areasOf(scene).filter(({ sides }) => sides.includes(side));
  const term = (name, areas) => [name, areas.reduce((sum, { cells }) => sum + cells.length, 0), areas];
  return [
    term("largest area", scored.filter(({ contacts }) => !contacts)),
    scene.neutral && term("neutral areas", scored.filter(({ contacts }) => contacts)),
    ...scene.extras[side],
  ].filter(Boolean);
}

/** Makes a card for each side, with its score and the sum that gives it. The chips match the labels on the table. */
function sideCards(game, scene, before) {
  return scene.scores.map((score, side) => {
    const colour = scene.colours[side], seats = seatsOf(game, side), change = before ? score - before.scores[side] : 0;
    const names = [...new Set(seats.map((seat) => game.bots[seat]))].join(" + ");
    return html("div", { class: `side side-${side}` },
      html("div", { class: "who" }, colour && swatch(colour), html("b", {}, capital(colour ?? "no colour yet")),
        html("span", { title: names }, `${seats[1] ? `Team of seats ${seats.join(" and ")}` : `Seat ${side}`} · ${names}`)),
      html("div", { class: "total" }, html("span", { class: "score" }, `${score}`), change !== 0 && html("small", {}, signed(change))),
      html("div", { class: "sum" }, scoreTerms(scene, side).map(([name, points, areas = []], i) => html("div", {},
        html("span", { class: "term", title: name }, name), html("span", { class: "chips" }, areas.map((area) => chip(area, side))),
        html("b", { class: "points" }, points === null ? "+?" : i ? signed(points) : `${points}`)))));
  });
}

/** Returns the line of text under the table. */
function tableNote(game, scene, chosen) {
  const area = areaAt(scene, chosen);
  if (area) return explainArea(game, scene, area);
  const neutral = scene.neutral && [swatch(scene.neutral), html("b", {}, ` ${capital(scene.neutral)} is neutral: `),
    "each area goes to the colour that touches it more. "];
  return [neutral || "A colour's largest area scores a point a piece. "];
}

/** Lists every area with its size and contacts. Clicking one calls `choose` with one of its cells. */
function areaList(scene, choose) {
  const areas = areasOf(scene), neutral = areas.filter(({ contacts }) => contacts);
  const button = (area) => html("button", { type: "button", class: "link", onclick: () => choose(area.cells[0]) }, `${area.cells.length}`);
  const own = scene.colours.filter(Boolean).map((colour) => html("p", {}, swatch(colour), ` ${capital(colour)} areas: `,
    areas.filter(({ kind }) => kind === KINDS[colour]).map((area, i) => [i > 0 && ", ", button(area)])));
  const row = (area) => html("tr", {}, html("td", {}, button(area)),
    area.contacts.map((count) => html("td", {}, `${count}`)),
    html("td", {}, area.sides.length ? area.sides.map((side) => [`${scene.colours[side]} `, chip(area, side), " "]) : "nobody"));
  const headings = [`${capital(scene.neutral ?? " ")} area`, ...scene.colours.map((colour) => `${capital(colour ?? " ")} contacts`), "Goes to"];
  return [own, neutral.length > 0 && html("table", {}, html("tr", {}, headings.map((text) => html("th", {}, text))), neutral.map(row))];
}

function smartieCount(left) {
  const icon = () => svg("svg", { viewBox: "-.52 -.52 1.04 1.04" }, svg("use", { href: "#smartie" }));
  return html("div", { class: "smarties", role: "img", "aria-label": `Smarties left: ${left}`, title: `Smarties left: ${left}` },
    left > MAX_SMARTIES_DRAWN ? [icon(), html("span", {}, `×${left}`)] : Array.from({ length: left }, icon));
}

function seatCard(game, scene, seat, active) {
  const drawn = active && scene.drawn ? scene.hands[seat].indexOf(scene.drawn) : -1;
  return html("div", { class: `seat side-${game.sideOf[seat]}${active ? " active" : ""}` },
    html("div", { class: "name" }, `Seat ${seat} · ${game.bots[seat]}`),
    html("div", { class: "holds" }, scene.hands[seat].map((face, i) => looseTile(face, i === drawn)), smartieCount(scene.left[seat])));
}

const rulebookOf = (game) => game.rulebook.map(([heading, text]) => html("p", {}, html("b", {}, `${heading}. `), text));
