// What is drawn over the table while someone chooses: the dots, and the tile or smartie that they aim.

/** A dot with a number has at least this radius on the screen, so that it can be read. */
const NUMBERED_PIXELS = 11;

const leadOf = (scores, side) => scores[side] - Math.max(...scores.filter((_, other) => other !== side));

/** Draws a dot for each placement. Where numbers would overlap, the best moves keep theirs. */
function placementDots(moves, { scene, viewer }, pixels) {
  const side = game.sideOf[viewer], radius = Math.max(0.42, NUMBERED_PIXELS / pixels), numbered = [];
  const gainOf = ({ scores }) => (scene.colours.every(Boolean) ? leadOf(scores, side) - leadOf(scene.scores, side) : 0);
  for (const move of [...moves].sort((a, b) => gainOf(b) - gainOf(a))) {
    if (gainOf(move) && numbered.every(({ x, y }) => Math.hypot(x - move.x, y - move.y) >= 2 * radius)) numbered.push(move);
  }
  const dot = (move, size, label) => at(...centreOf(move),
    svg("g", { class: `spot${move.stacked ? " stack" : ""}${gainOf(move) > 0 ? " gain" : ""}`, "data-x": move.x, "data-y": move.y },
      svg("circle", { r: size }), label && svg("text", { style: `font-size: ${size * (label.length > 2 ? 0.92 : 1.1)}px` }, label)));
  return [moves.filter((move) => !numbered.includes(move)).map((move) => dot(move, 0.26)), numbered.map((move) => dot(move, radius, signed(gainOf(move))))];
}

const aimedTile = (face, target, legal, classes = "aimed") => [
  ghost({ ...target, face }, legal ? classes : `${classes} illegal`),
  !legal && at(target.x, target.y, svg("path", { class: "cross", d: "M.75.75l.5.5m0-.5l-.5.5" })),
];

const aimedSmartie = (target, { tiles, viewer }, classes) => svg("g", { class: `ghost ${classes}` },
  at(tiles[target.turn].x, tiles[target.turn].y, frame("edge")),
  at(target.x, target.y, svg("use", { href: "#smartie", class: `side-${game.sideOf[viewer]}` }), svg("use", { href: "#lock" })));

function marksOf({ state, draft: { aim, hover, marked } }, pixels) {
  const pointedAt = marked && at(marked.x, marked.y, svg("g", { class: "ghost" }, frame("edge")));
  if (!isAtStep("place", "securing")) return pointedAt;
  const others = targets().filter((target) => !isAt(target, aim));
  const dots = isAtStep("place") ? placementDots(others, state, pixels) :
    others.map(({ x, y, turn }) => at(x, y, svg("g", { class: "spot stack", "data-turn": turn }, svg("circle", { r: 0.34 }))));
  const { phase, choice } = state.hint ?? {};
  const mark = (target, classes) => {
    if (isAtStep("securing")) return !(phase === "secure" && choice === target.turn) && aimedSmartie(target, state, classes);
    const isHint = phase === "place" && isAt(choice, target) && choice.face === heldFace(); // which the table draws itself
    return !isHint && aimedTile(heldFace(), target, moveAt(target), classes);
  };
  const isHovering = hover && !isAt(hover, aim) && (isAtStep("securing") || moveAt(hover));
  return [pointedAt, isHovering && mark(hover, "hovered"), aim && mark(aim, "aimed"), dots];
}
