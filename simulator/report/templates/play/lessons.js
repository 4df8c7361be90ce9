// The rules in force, each with its pictures. The words are those of report/rulebook.py.

const tilesOf = (...placements) => placements.map(([face, x, y, stacked = false], turn) => ({ face, x, y, stacked, turn, seat: 0 }));
const cellsIn = (text) => text.split(" ").map((cell) => [...cell].map(Number));

/** Describes a picture. `more` may give its `areas` and `smarties` as in a scene, and what `drawTable` takes. */
const example = (caption, tiles, more) => ({ caption, tiles, areas: [], smarties: [], ...more });

function picturesByHeading() {
  const tile = tilesOf(["DDMW", 0, 0]), row = tilesOf(["DDMD", 0, 0], ["DWDW", 2, 0], ["WDWM", 4, 0]);
  const square = [["MDDD", 0, 0], ["MMMW", 2, 0], ["WMWW", 0, 2], ["WDDD", 2, 2]];
  const laying = (caption, face, y, legal) => example(caption, tile, { above: aimedTile(face, { x: 2, y }, legal), also: { x: 2, y } });
  return {
    Tiles: [example("Two dark pieces, one milk and one white.", tile)],
    Scoring: [example("Dark scores 5. Its lone piece is a smaller area, and does not count.", row, { areas: [["D", cellsIn("00 10 20 11 21"), [0], null]] })],
    "Neutral areas": [example("Dark touches this white area three times and milk once, so dark scores its 4.", row,
      { areas: [["W", cellsIn("30 40 31 41"), [0], [3, 1]], ["D", cellsIn("20 21 50"), [], null], ["M", cellsIn("51"), [], null]], chosen: [3, 0] })],
    Laying: [
      laying("Yes: dark meets dark.", "DMMM", 0, true),
      laying("No: nothing matches.", "MMDD", 0, false),
      game.minContacts > 1 && laying("No: only one edge.", "WDDD", 1, false),
    ],
    Stacking: [
      example("Two dark areas of 3…", tilesOf(...square), { areas: [["D", cellsIn("10 01 11"), [0], null]] }),
      example("…are joined into 8.", tilesOf(...square, ["DDWD", 1, 1, true]),
        { areas: [["D", cellsIn("10 01 11 21 22 32 23 33"), [0], null]], smarties: [[4, 0, 4]] }),
    ],
    Securing: [example("A secured tile.", tile, { smarties: [[0, 0, -1]] })],
    Trading: [example("To the player of dark, you announce “2 dark”.", tile)],
  };
}

/** Adds a picture to an element that is on the screen, since its labels take their size from there. */
function addFigure(parent, { caption, tiles, areas, smarties, also, ...options }) {
  const [width, height] = ["x", "y"].map((axis) => Math.max(...[...tiles, also ?? tiles[0]].map((each) => each[axis])) + 3);
  const picture = svg("svg", { class: "table", "aria-hidden": true, viewBox: `-.5 -.5 ${width} ${height}`, style: `--columns: ${width}` });
  parent.append(html("figure", {}, picture, html("figcaption", {}, caption)));
  drawTable(picture, { ...game, tiles }, { placed: tiles.length, areas, smarties, colours: ["dark", "milk"] }, { framed: 0, ...options });
}

function addLessons(parent) {
  const pictures = picturesByHeading();
  for (const [heading, text] of game.rulebook) {
    const figures = html("div", { class: "figures" });
    parent.append(html("section", {}, html("h3", {}, heading), html("p", {}, text), figures));
    for (const picture of pictures[heading] ?? []) if (picture) addFigure(figures, picture);
  }
}
