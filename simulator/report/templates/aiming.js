// Where a person is about to put a tile or a smartie, and how that is drawn. A target is { x, y }.
"use strict";

/** How far from a pointer, in cells, a legal target still catches it. */
const MOUSE_REACH = 0.75, FINGER_REACH = 1.1;

const turned = (face) => face[2] + face[0] + face[3] + face[1];
const rotationsOf = (face) => [face, turned(face), turned(turned(face)), turned(turned(turned(face)))];
const isAt = (one, other) => !!one && !!other && one.x === other.x && one.y === other.y;
const inReadingOrder = (targets) => [...targets].sort((a, b) => a.y - b.y || a.x - b.x);
const leadOf = (scores, side) => scores[side] - Math.max(...scores.filter((_, other) => other !== side));

function nearest(targets, [x, y], reach) {
  const distance = (target) => Math.hypot(target.x - x, target.y - y);
  const best = targets.reduce((found, target) => (found && distance(found) <= distance(target) ? found : target), null);
  return best && distance(best) <= reach ? best : null;
}

/** The spot for a tile whose middle is at this point: a legal one if it is near. */
function spotNear(moves, [x, y], reach) {
  return nearest(moves, [x - 1, y - 1], reach) ?? { x: Math.round(x - 1), y: Math.round(y - 1) };
}

function neighbourOf(targets, current, step) {
  const ordered = inReadingOrder(targets), place = ordered.findIndex((target) => isAt(target, current));
  return ordered.at(place < 0 ? Math.min(step, 0) : (place + step) % ordered.length) ?? null;
}

/** A dot at the middle of each placement, with what it adds to the lead if that is anything. */
function spotsOf(moves, gainOf) {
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

/** The tiles that may be secured, each at the place where its smartie would lie. */
function securable(turns, tiles) {
  return turns.map((turn) => {
    const [x, y] = smartieSpot(tiles[turn], tiles);
    return { x, y, turn };
  });
}

function securingsOf(targets, aim, tiles, side) {
  const dot = ({ x, y, turn }) => at(x, y, svg("g", { class: "spot stack", "data-turn": turn }, svg("circle", { r: 0.28 })));
  return [targets.map(dot), aim && svg("g", { class: "ghost" },
    at(tiles[aim.turn].x, tiles[aim.turn].y, frame("edge")),
    at(aim.x, aim.y, svg("use", { href: "#smartie", class: `side-${side}` }), svg("use", { href: "#lock" })))];
}
