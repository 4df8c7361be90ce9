// Turns clicks, taps and keys into choices. One gesture is one action.

/** A button ignores clicks for so long after its action has ended, since it may now be the next step's. */
const REST_MILLISECONDS = 350;
/** A pointer snaps to a dot that is within so many pixels, or within three quarters of a cell. */
const REACH_PIXELS = { mouse: 10, touch: 26 };
/** A tap zooms in to cells of so many pixels if they are much smaller, so that the next tap can hit one. */
const FINGER_PIXELS = 44;
const ZOOM_STEP = 1.6;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

const focusTable = () => table.focus({ preventScroll: true });
const isAiming = () => page.state && canAct() && isAtStep("place", "securing");

// Buttons

let lastClicked = null;

// The second half of a double click counts only on the same control, and only on one that is meant to repeat.
document.addEventListener("click", (event) => {
  const control = event.target.closest("button, .table"), repeats = control === table || control?.hasAttribute("data-repeats");
  if (event.detail > 1 && !(repeats && lastClicked === control)) {
    event.preventDefault();
    event.stopPropagation();
  } else lastClicked = repeats ? control : null;
}, true);

// A clicked button does not take the focus, or Enter would press it again.
root.onmousedown = (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  focusTable();
};

const perform = (action) => action && !action.disabled && (action.local || canAct()) && action.run();

actButtons.forEach((button, i) => {
  button.onclick = async (event) => {
    if (button === page.resting) return;
    if (event.detail && !acts[i].repeats) update({ resting: button });
    await perform(acts[i]);
    if (button === page.resting) setTimeout(() => button === page.resting && update({ resting: null }), REST_MILLISECONDS);
  };
});

const pickOrTurn = (held) => (held === page.draft.held && isAtStep("place") ? turnTile() : choose({ held }));

handButtons.forEach((button, held) => {
  button.onclick = (event) => {
    if (event.detail === 1) pickOrTurn(held);
    else choose({ held });
    focusTable();
  };
});

const zoomBy = (factor) => zoom.by(factor, page.draft?.aim ? centreOf(page.draft.aim) : undefined);
zoomInButton.onclick = () => zoomBy(ZOOM_STEP);
zoomOutButton.onclick = () => zoomBy(1 / ZOOM_STEP);
part(".invitation").onclick = showRules;

// The table. A click or a tap aims, and the aim stays. Only a mouse's click on the aim places, since a finger is not exact.

let pointer = "mouse";
const targetAt = (event) => targetNear(pointOf(table, event), Math.max(0.75, REACH_PIXELS[pointer] / zoom.pixels));
const notePointer = (event) => { pointer = event.pointerType === "mouse" ? "mouse" : "touch"; };

table.onpointerdown = notePointer;
table.onpointermove = (event) => {
  notePointer(event);
  const hover = pointer === "mouse" && !event.buttons && isAiming() && targetAt(event);
  if (hover !== false && !isAt(hover, page.draft.hover)) revise({ hover });
};
table.onpointerleave = () => page.draft?.hover && revise({ hover: null });
table.onclick = (event) => {
  if (!page.state || page.sending || zoom.hasDragged) return;
  const point = pointOf(table, event);
  if (!isAiming()) return event.detail < 2 && revise({ chosen: point.map(Math.floor), marked: null });
  const aim = targetAt(event);
  if (pointer === "mouse" && isAt(aim, page.draft.aim)) return confirmAim();
  if (pointer === "touch" && zoom.pixels < 0.6 * FINGER_PIXELS) {
    zoom.by(FINGER_PIXELS / zoom.pixels, point);
    zoom.reveal(point, 2.5);
  }
  choose({ aim, refusal: aim ? null : "a smartie goes on a tile that has none" });
};
table.oncontextmenu = (event) => {
  event.preventDefault();
  if (pointer === "mouse" && isAiming() && isAtStep("place")) turnTile();
};

// Keys

function aimFor(key) {
  const { aim } = page.draft, [dx, dy] = ARROWS[key] ?? { n: [1, 0], p: [-1, 0] }[key] ?? [];
  if (dx === undefined) return null;
  const isFree = key in ARROWS && aim && isAtStep("place") && page.state.tiles.length > 0;
  return isFree ? { x: aim.x + dx, y: aim.y + dy } : targetAfterAim(dx + dy);
}

/** Does what a key stands for, and returns whether it stands for anything. */
function pressKey(key, isHeldDown) {
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 1e-3 }[key], aim = isAiming() && aimFor(key);
  const action = acts.find((each) => each?.key === key), tile = handButtons[key - 1];
  if (factor) zoomBy(factor);
  else if (aim) choose({ aim });
  else if (isHeldDown) return Boolean(action);
  else if (key === "escape") choose({ aim: page.state.tiles.length ? null : page.draft.aim });
  else if (key === "enter" && isAiming()) confirmAim();
  else if (tile && !tile.hidden && !tile.disabled) pickOrTurn(key - 1);
  else if (action) perform(action);
  else return false;
  return true;
}

document.onkeydown = (event) => {
  const key = event.key.toLowerCase(), pressesButton = key === "enter" && event.target.matches("button");
  if (pressesButton && event.repeat) event.preventDefault();
  if (!page.state || pressesButton || isDialogOpen() || !isPlainKey(event) || !pressKey(key, event.repeat)) return;
  event.preventDefault();
  if (!isDialogOpen()) focusTable(); // so that Enter does what the page now offers
};
