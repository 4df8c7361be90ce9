// Steps through the replays on a page. Scene n is the game after n turns, so scene 0 is the deal.
"use strict";

const MILLISECONDS_PER_TURN = 700;
const ICONS = { play: "M2 1l9 5-9 5z", pause: "M2 1h3v10H2zM7 1h3v10H7z" };

const headingOf = (shown) => (shown ? `Turn ${shown - 1}` : "The deal");

function turnSummary(game, shown) {
  const { trade, events, pile } = game.scenes[shown], verdict = game.review?.turns[shown - 1];
  return [
    html("h3", {}, html("span", {}, headingOf(shown)), html("span", { class: "pile" }, `${pile} to draw`)),
    trade && html("div", { class: "trade" }, looseTile(trade.offered), trade.counter && looseTile(trade.counter),
      trade.done ? "Traded" : trade.counter ? "Declined" : "Refused"),
    events.map((event) => html("p", {}, event)),
    verdict && html("p", { class: "verdict" }, verdict.text),
    shown === game.scenes.length - 1 && html("p", { class: "ending" }, game.ending),
  ];
}

/** Fills a `.chart` with a line for each of `series`, which have a value for each scene. Returns a function that moves its cursor. */
function drawChart(chart, { series, ticks, unit, marks = [] }, go) {
  const last = Math.max(series[0].length - 1, 1), [bottom, top] = [ticks[0], ticks.at(-1)];
  const across = (shown) => `${100 * shown / last}%`, down = (value) => `${100 * (top - value) / (top - bottom)}%`;
  const cursor = svg("line", { class: "cursor", y2: "100%" });
  const plot = svg("svg", { class: "plot", role: "img", "aria-label": chart.querySelector("h3").textContent },
    ticks.map((tick) => [svg("line", { x2: "100%", y1: down(tick), y2: down(tick) }), svg("text", { x: -6, y: down(tick), dy: 4 }, `${tick}${unit}`)]),
    series[0].map((_, shown) => shown % 10 === 1 && svg("text", { class: "turn", x: across(shown), y: "100%", dy: 15 }, shown > 1 ? `${shown - 1}` : "turn 0")),
    svg("svg", { viewBox: `0 ${-top} ${last} ${top - bottom}`, preserveAspectRatio: "none" },
      series.map((values, side) => svg("polyline", {
        class: `side-${side}`, points: values.flatMap((value, shown) => (value === null ? [] : [`${shown},${-value}`])).join(" "),
      }))),
    marks.map(([shown, side]) => svg("circle", { class: "turning", cx: across(shown), cy: down(series[side][shown]), r: 5 })),
    cursor);
  const box = html("div", { onclick(event) {
    const { left, width } = box.getBoundingClientRect();
    go(Math.round(last * (event.clientX - left) / width));
  } }, plot);
  chart.querySelector(".lines").after(box);
  return (shown) => fillElement(cursor, { x1: across(shown), x2: across(shown) });
}

/** Returns a few round numbers that span 0 and all of `values`. */
function ticksFor(values) {
  const [low, high] = [Math.min(...values, 0), Math.max(...values, 1)];
  const step = [5, 10, 20, 50, 100, 200, 500, 1000, 5000].find((size) => 4 * size >= high - low) ?? 20000;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => step * (first + i));
}

function scoreChart({ scenes }) {
  const series = scenes[0].scores.map((_, side) => scenes.map((scene) => scene.scores[side]));
  return { series, ticks: ticksFor(series.flat()), unit: "" };
}

function outlookChart({ review, scenes }) {
  const series = scenes[0].scores.map((_, side) => [null, ...review.turns.map(({ outlook }) => outlook[side])]);
  const scale = review.hasChances ? { ticks: [0, 50, 100], unit: "%" } : { ticks: ticksFor(series.flat()), unit: "" };
  return { series, ...scale, marks: review.turningPoints.map(({ turn, side }) => [turn + 1, side]) };
}

const chartLegend = (game) => game.scenes.at(-1).colours.map((colour, side) => html("span", {},
  svg("svg", { viewBox: "0 -2 24 4", "aria-hidden": true }, svg("polyline", { class: `side-${side}`, points: "0,0 24,0" })),
  `${seatsOf(game, side)[1] ? "seats" : "seat"} ${seatsOf(game, side).join(" and ")}${colour ? `, ${colour}` : ""}`));

/** Sets up one `.player`. Returns its key handler, and a function that pauses it. */
function start(player) {
  const part = (selector) => player.querySelector(selector);
  const game = JSON.parse(part("script").textContent), last = game.scenes.length - 1, review = game.review;
  const slider = part("[type=range]"), areas = part("[name=areas]"), ghosts = part("[name=ghosts]"), table = part(".table");
  let shown = game.start, timer = null, chosen = null;
  let untouched = true; // until the first step, going forward from the last scene starts the game over

  function show(wanted = shown) {
    const landing = wanted === shown + 1 && wanted <= last;
    shown = Math.max(0, Math.min(wanted, last));
    const scene = game.scenes[shown], advice = ghosts?.checked ? review.turns[shown - 1]?.advice : undefined;
    slider.value = shown;
    slider.setAttribute("aria-valuetext", headingOf(shown));
    for (const move of cursors) move(shown);
    setChildren(part(".sides"), sideCards(game, scene, game.scenes[shown - 1]));
    setChildren(part(".note"), tableNote(game, scene, chosen), !areaAt(scene, chosen) && "Pick any area to see what it scores, and why.");
    setChildren(part(".seats"), game.bots.map((_, seat) => seatCard(game, scene, seat, game.tiles[shown - 1]?.seat === seat)));
    setChildren(part(".events"), turnSummary(game, shown));
    drawTable(table, game, scene, { areas: areas.checked, landing, chosen, advice });
  }

  function choose(cell) {
    chosen = cell;
    show();
    table.scrollIntoView({ block: "nearest" });
  }

  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(() => (shown < last ? turnTo(shown + 1) : setPlaying(false)), MILLISECONDS_PER_TURN) : null;
    part("[data-action=play] path").setAttribute("d", playing ? ICONS.pause : ICONS.play);
  }

  function turnTo(wanted) {
    chosen = null;
    show(wanted);
    setChildren(part(".area-list div"), areaList(game.scenes[shown], choose));
  }

  function go(wanted) {
    untouched = false;
    setPlaying(false);
    turnTo(wanted);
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
    home: actions.first, arrowleft: actions.back, arrowright: actions.forward, end: actions.last,
    pageup: () => go(shown - game.bots.length), pagedown: () => go(shown + game.bots.length),
    " ": actions.play, a: () => areas.click(), g: () => ghosts?.click(), escape: () => choose(null),
  };

  const cursors = [drawChart(part(".score-chart"), scoreChart(game), go)];
  if (review) {
    const item = (turn, text) => html("li", {},
      html("button", { type: "button", class: "link", onclick: () => (go(turn + 1), choose(null)) }, `Turn ${turn}`), text);
    cursors.push(drawChart(part(".chances"), outlookChart(game), go));
    setChildren(part(".turning-points"), review.turningPoints.map(({ turn, text }) => item(turn, `: ${text}`)));
    setChildren(part(".worst-moves div"), review.worstMoves.map(({ text, moves }) =>
      [html("p", {}, text), html("ul", {}, moves.map(([turn, cost]) => item(turn, ` ${cost}.`)))]));
  }
  for (const key of player.querySelectorAll(".lines")) setChildren(key, chartLegend(game));
  for (const button of player.querySelectorAll("[data-action]")) button.onclick = actions[button.dataset.action];
  setChildren(part(".rulebook div"), rulebookOf(game));
  slider.oninput = () => go(slider.valueAsNumber);
  player.onchange = () => show();
  table.onclick = (event) => {
    const cell = pointOf(table, event).map(Math.floor), cellsAt = (one) => String(areaAt(game.scenes[shown], one)?.cells);
    choose(cellsAt(cell) === cellsAt(chosen) ? null : cell);
  };
  // Take the focus off a clicked button, or the space bar would press it again.
  player.onclick = (event) => event.detail && player.focus({ preventScroll: true });
  table.setAttribute("viewBox", viewBoxOf([...game.tiles, ...(review?.turns.flatMap(({ advice }) => advice.placement ?? []) ?? [])], 0.6));
  turnTo(shown);
  new ResizeObserver(() => show()).observe(table); // redraw, so that the labels stay legible

  function onKey(event) {
    const action = keys[event.key.toLowerCase()], presses = event.key === " " && event.target.matches("button, summary, [type=checkbox]");
    if (!action || presses || !isPlainKey(event)) return;
    event.preventDefault();
    action();
  }
  return { onKey, stop: () => setPlaying(false) };
}

for (const player of document.querySelectorAll(".player")) {
  const { onKey, stop } = start(player), details = player.closest("details");
  // In a report, a replay hears only the keys pressed inside its <details>. On its own page it hears all.
  (details ?? document.body).addEventListener("keydown", (event) => details?.open === false || onKey(event));
  details?.addEventListener("toggle", () => details.open || stop());
  details?.querySelector("summary").addEventListener("click", () => {
    if (!details.open) setTimeout(() => player.focus());
  });
}
