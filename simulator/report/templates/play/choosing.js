// A person's choice in progress: the tile that they hold, and the target at which they aim. A target is { x, y }.

const turned = (face) => face[2] + face[0] + face[3] + face[1];
const rotationsOf = (face) => [face, turned(face), turned(turned(face)), turned(turned(turned(face)))];
const placeInHand = (faces, face) => faces.findIndex((own) => rotationsOf(own).includes(face));
const isAt = (one, other) => !!one && !!other && one.x === other.x && one.y === other.y;

/** Returns the draft with which a decision begins: the hint if there is one, and else a tile that can be placed. */
function newDraft(state) {
  const draft = {
    faces: [...(state.scene.hands[state.viewer] ?? [])], // the hand, as its tiles have been turned
    held: 0,
    stacking: false, // whether the dots show stacks, and not lays
    detour: null, // a step of the page's own: "trading" or "securing"
    aim: state.tiles.length ? null : { x: 0, y: 0 }, // the chosen target
    hover: null, // the target under the mouse
    refusal: null, // why the aim is illegal, once the server has said
    chosen: null, // a cell whose area is explained
    marked: null, // a tile that the log points at
  };
  const hold = (face) => {
    draft.held = placeInHand(draft.faces, face);
    draft.faces[draft.held] = face;
  };
  const { phase, choice } = state.hint ?? {};
  if (phase === "place") {
    hold(choice.face);
    Object.assign(draft, { aim: choice, stacking: choice.stacked });
  } else if (phase === "offer") {
    hold(choice.face);
    draft.detour = "trading";
  } else if (phase === "counter" && choice) {
    hold(choice);
  } else if (phase === "secure" && choice !== null) {
    Object.assign(draft, { detour: "securing", aim: securable(choice, state.tiles) });
  } else if (state.moves) {
    const faces = draft.faces.flatMap(rotationsOf).filter((face) => state.moves[face]);
    const lays = faces.find((face) => state.moves[face].some(({ stacked }) => !stacked));
    hold(lays ?? faces[0]);
    draft.stacking = !lays;
  }
  return draft;
}

const heldFace = () => page.draft.faces[page.draft.held];
const movesOf = (face) => page.state.moves?.[face] ?? [];
const moveAt = (target, face = heldFace()) => movesOf(face).find((move) => isAt(move, target));
const canStack = () => page.draft.faces.flatMap(rotationsOf).flatMap(movesOf).some(({ stacked }) => stacked);

/** Returns the target for securing a tile: the place where its smartie would lie. */
function securable(turn, tiles) {
  const [x, y] = smartieSpot(tiles[turn], tiles);
  return { x, y, turn };
}

function targets() {
  const { state, draft } = page;
  if (isAtStep("securing")) return state.options.map((turn) => securable(turn, state.tiles));
  return isAtStep("place") ? movesOf(heldFace()).filter(({ stacked }) => stacked === draft.stacking) : [];
}

/** Returns the point of the table at which a target's dot lies. */
const centreOf = ({ x, y, turn }) => (turn === undefined ? [x + 1, y + 1] : [x, y]);

/** Returns the target within `reach` cells of a point. Failing that, a tile is aimed at the point itself. */
function targetNear([x, y], reach) {
  const { tiles } = page.state, distance = (target) => Math.hypot(centreOf(target)[0] - x, centreOf(target)[1] - y);
  const [nearest] = targets().filter((target) => distance(target) <= reach || !tiles.length).sort((a, b) => distance(a) - distance(b));
  if (isAtStep("place")) return nearest ?? { x: Math.round(x - 1), y: Math.round(y - 1) };
  const isUnder = ({ turn }) => visibleCells(tiles[turn], tiles).some((cell) => String(cell) === String([x, y].map(Math.floor)));
  return targets().find(isUnder) ?? nearest ?? null;
}

/** Returns the next (`step` 1) or the previous (-1) target in reading order. */
function targetAfterAim(step) {
  const ordered = targets().sort((a, b) => a.y - b.y || a.x - b.x), place = ordered.findIndex((target) => isAt(target, page.draft.aim));
  return ordered.at(place < 0 ? Math.min(step, 0) : (place + step) % ordered.length) ?? null;
}

/** Changes the tile or the aim. If that makes an illegal placement, it asks the server which rule is broken. */
async function choose(changes) {
  revise({ refusal: null, chosen: null, marked: null, ...changes });
  const { state, draft: { aim } } = page, face = heldFace();
  if (!isAtStep("place") || !aim || moveAt(aim) || !page.connected) return;
  const asked = { version: state.version, phase: "place", choice: [face, aim.x, aim.y] };
  const { refusal } = await request("try", asked).catch((error) => ({ refusal: error.message }));
  if (page.draft.aim === aim && heldFace() === face) revise({ refusal });
}

const turnTile = () => choose({ faces: page.draft.faces.map((face, i) => (i === page.draft.held ? turned(face) : face)) });
const takeDetour = (detour) => choose({ detour, aim: null, hover: null });

function confirmAim() {
  const { aim, hover } = page.draft;
  if (!aim) choose({ aim: hover ?? targetAfterAim(1) });
  else if (isAtStep("securing")) answer("secure", aim.turn);
  else if (moveAt(aim)) answer("place", [heldFace(), aim.x, aim.y]);
}
