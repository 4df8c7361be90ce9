// Steps through the games of a page. Scene n is the game once n turns are complete.
// Text enters the page as text nodes only, so no name can become markup.
"use strict";

const MILLISECONDS_A_TURN = 700;
const ICONS = { play: "M2 1l9 5-9 5z", pause: "M2 1h3v10H2zM7 1h3v10H7z" };
const MOST_SMARTIES_DRAWN = 6;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const at = (x, y, ...children) => svg("g", { transform: `translate(${x} ${y})` }, children);
const cellsOf = ({ x, y }) => [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
const middleOf = (cells) => [0, 1].map((i) => cells.reduce((sum, cell) => sum + cell[i], 0) / cells.length);

// Chocolate

function pieces(face) {
  // A little smaller than its cells, so that the seams between tiles show.
  return svg("g", { transform: "translate(.035 .035) scale(.965)" },
    [...face].map((kind, i) => svg("use", { href: `#piece-${kind}`, x: i % 2, y: i >> 1 })));
}

const frame = () => svg("rect", { class: "latest", width: 2, height: 2, rx: 0.12 });

function looseTile(face, framed) {
  return svg("svg", { class: "face", viewBox: "-.1 -.1 2.3 2.3", role: "img", "aria-label": face },
    svg("use", { href: "#shadow" }), pieces(face), framed && frame());
}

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

function smartieSpot(tile, tiles) {
  const covered = new Set(tiles.slice(tile.turn + 1).flatMap(cellsOf).map(String));
  const shown = cellsOf(tile).filter((cell) => !covered.has(String(cell)));
  const diagonal = shown.length === 2 && shown[0][0] !== shown[1][0] && shown[0][1] !== shown[1][1];
  return middleOf(diagonal ? [shown[0]] : shown).map((value) => value + 0.5);
}

// Scoring areas

let clips = 0;

function outline(cells, side) {
  const inside = new Set(cells.map(String));
  const edges = cells.flatMap(([x, y]) => [
    [[x, y - 1], `M${x} ${y}h1`], [[x, y + 1], `M${x} ${y + 1}h1`],
    [[x - 1, y], `M${x} ${y}v1`], [[x + 1, y], `M${x + 1} ${y}v1`],
  ]);
  const d = edges.filter(([beyond]) => !inside.has(String(beyond))).map(([, edge]) => edge).join("");
  // Only the inner half of the line is kept, so that two sides that touch both show theirs.
  const id = `area-${clips++}`;
  return svg("g", { class: `area side-${side}` },
    svg("clipPath", { id }, svg("path", { d: cells.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("") })),
    svg("path", { class: "outline", d, "clip-path": `url(#${id})` }));
}

function badge({ cells, sides }, smarties) {
  const [mx, my] = middleOf(cells);
  const hides = ([x, y]) => smarties.some(([sx, sy]) => Math.hypot(sx - x - 0.5, sy - y - 0.5) < 0.9);
  const cost = (cell) => Math.hypot(cell[0] - mx, cell[1] - my) + 100 * hides(cell);
  const [x, y] = cells.reduce((best, cell) => (cost(cell) < cost(best) ? cell : best));
  const text = cells.length + (sides.length > 1 ? " each" : "");
  const width = 0.36 + 0.3 * text.length;
  return at(x + 0.5, y + 0.5, svg("g", { class: `badge side-${sides[0]}` },
    svg("rect", { x: -width / 2, y: -0.33, width, height: 0.66, rx: 0.14 }), svg("text", {}, text)));
}

// The parts of a player

function tableOf(game, shown, { areas, landing }) {
  const scene = game.scenes[shown], tiles = game.tiles.slice(0, shown), latest = tiles.at(-1);
  const spots = scene.smarties.map(([turn]) => smartieSpot(tiles[turn], tiles));
  const flat = tiles.filter((tile) => !tile.stacked), raised = tiles.filter((tile) => tile.stacked);
  return svg("g", {},
    flat.map((tile) => svg("use", { href: "#shadow", x: tile.x, y: tile.y })),
    [...flat, ...raised].map((tile) => placedTile(tile, landing && tile === latest)),
    areas && scene.scores.map((_, side) =>
      outline(scene.areas.flatMap(({ cells, sides }) => (sides.includes(side) ? cells : [])), side)),
    latest && at(latest.x, latest.y, frame()),
    scene.smarties.map(([, seat], i) => at(...spots[i],
      svg("use", { href: "#smartie", class: `smartie side-${game.sideOf[seat]}` }), svg("text", {}, `${seat}`))),
    // A single piece needs no count, and would vanish under one.
    areas && scene.areas.filter(({ cells }) => cells.length > 1).map((area) => badge(area, spots)));
}

function seatOf(game, shown, seat) {
  const scene = game.scenes[shown], side = game.sideOf[seat], left = scene.left[seat];
  const moved = shown > 0 && game.tiles[shown - 1].seat === seat;
  const drawn = moved ? scene.hands[seat].indexOf(scene.drawn) : -1;
  const sweet = () => svg("svg", { viewBox: "-.52 -.52 1.04 1.04" }, svg("use", { href: "#smartie" }));
  const sweets = left > MOST_SMARTIES_DRAWN ? [sweet(), html("span", {}, `×${left}`)] : Array.from({ length: left }, sweet);
  const line = svg("svg", { class: `side-${side}`, viewBox: "0 -.13 1.3 .26", "aria-hidden": true },
    svg("path", { class: "outline", d: "M0 0h1.3", style: "stroke-width: .16" }));
  return html("div", { class: `seat side-${side}${moved ? " moved" : ""}` },
    html("div", { class: "name" }, `Seat ${seat} · ${game.bots[seat]}`),
    html("div", { class: "sum" }, [scene.colours[side], scene.sums[side]].filter(Boolean).join(": ")),
    html("div", { class: "score" }, `${scene.scores[side]}`, line),
    html("div", { class: "holds" }, scene.hands[seat].map((face, i) => looseTile(face, i === drawn)),
      html("div", { class: "sweets", role: "img", "aria-label": `Smarties left: ${left}` }, sweets)));
}

const headingOf = (shown) => (shown ? `Turn ${shown - 1}` : "The deal");

function toldOf(game, shown) {
  const { trade, events, pile } = game.scenes[shown];
  return [
    html("h3", {}, html("span", {}, headingOf(shown)), html("span", { class: "pile" }, `${pile} to draw`)),
    trade && html("div", { class: "trade" }, looseTile(trade.offered), trade.counter && looseTile(trade.counter),
      trade.done ? "Traded" : trade.counter ? "Declined" : "Refused"),
    ...events.map((event) => html("p", {}, event)),
    shown === game.scenes.length - 1 && html("p", { class: "ending" }, game.ending),
  ].filter(Boolean);
}

function drawRace(race, game) {
  const scores = game.scenes.flatMap((scene) => scene.scores);
  const top = Math.max(...scores, 1), bottom = Math.min(...scores, 0);
  const cursor = svg("line", { y1: -top, y2: -bottom });
  filled(race, { viewBox: `0 ${-top} ${Math.max(game.scenes.length - 1, 1)} ${top - bottom}` }, [
    game.scenes[0].scores.map((_, side) => svg("polyline", {
      class: `side-${side}`, points: game.scenes.map((scene, shown) => `${shown},${-scene.scores[side]}`).join(" "),
    })),
    cursor,
  ]);
  return cursor;
}

function viewBoxOf(tiles) {
  const [[left, width], [top, height]] = ["x", "y"].map((axis) => {
    const values = [0, ...tiles.map((tile) => tile[axis])];
    const low = Math.min(...values), high = Math.max(...values) + 2, size = Math.max(high - low + 1.6, 10);
    return [(low + high - size) / 2, size];
  });
  return `${left} ${top} ${width} ${height}`;
}

/** Bring one `.player` to life. Returns what handles its keys. */
function start(player) {
  const part = (selector) => player.querySelector(selector);
  const game = JSON.parse(part("script").textContent), last = game.scenes.length - 1;
  const slider = part("[type=range]"), areas = part("[type=checkbox]"), table = part(".table");
  const cursor = drawRace(part(".race"), game);
  let shown = game.start, timer = null;
  let untouched = true; // the end is then only a cover picture, and going forward begins the game

  function show(wanted) {
    const landing = wanted === shown + 1 && wanted <= last;
    shown = Math.max(0, Math.min(wanted, last));
    slider.value = shown;
    slider.setAttribute("aria-valuetext", headingOf(shown));
    table.setAttribute("aria-label", `The table, with ${shown} tiles`);
    filled(cursor, { x1: shown, x2: shown }, []);
    table.replaceChildren(tableOf(game, shown, { areas: areas.checked, landing }));
    part(".seats").replaceChildren(...game.bots.map((_, seat) => seatOf(game, shown, seat)));
    part(".told").replaceChildren(...toldOf(game, shown));
  }

  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(() => (shown < last ? show(shown + 1) : setPlaying(false)), MILLISECONDS_A_TURN) : null;
    part("[data-action=play] path").setAttribute("d", playing ? ICONS.pause : ICONS.play);
  }

  function go(wanted) {
    untouched = false;
    setPlaying(false);
    show(wanted);
  }

  const actions = {
    first: () => go(0),
    back: () => go(shown - 1),
    forward: () => go(untouched && shown === last ? 1 : shown + 1),
    last: () => go(last),
    play() {
      if (timer) return setPlaying(false);
      go(shown === last ? 0 : shown + 1);
      setPlaying(true);
    },
  };
  const keys = {
    Home: actions.first, ArrowLeft: actions.back, ArrowRight: actions.forward, End: actions.last,
    PageUp: () => go(shown - game.bots.length), PageDown: () => go(shown + game.bots.length),
    " ": actions.play, a: () => areas.click(), A: () => areas.click(),
  };

  for (const button of player.querySelectorAll("[data-action]")) button.onclick = actions[button.dataset.action];
  slider.oninput = () => go(slider.valueAsNumber);
  areas.onchange = () => show(shown);
  table.setAttribute("viewBox", viewBoxOf(game.tiles));
  show(shown);

  return (event) => {
    const presses = event.key === " " && event.target.matches("button, [type=checkbox]");
    if (!keys[event.key] || presses || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}

for (const player of document.querySelectorAll(".player")) {
  // A page that is nothing but a game takes its keys wherever the focus is.
  (player.parentElement.matches("main") ? document.body : player).addEventListener("keydown", start(player));
}
