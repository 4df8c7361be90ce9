// Zooms and pans an <svg> by wheel, drag and pinch. It knows nothing of the game.

class Zoom {
  static MAX_PIXELS = 90; // to a unit of the drawing
  static DRAG_PIXELS = 8; // a pointer that has moved less is making a click

  #svg; #onChange; #whole = [0, 0, 1, 1]; #factor = 1; #centre = [0, 0];
  #pointers = new Map();
  /** Whether the latest gesture moved the view, so that the click at its end means nothing. */
  hasDragged = false;

  constructor(element, onChange) {
    [this.#svg, this.#onChange] = [element, onChange];
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    for (const end of ["pointerup", "pointercancel"]) element.addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.by(2 ** (-event.deltaY / (event.deltaMode ? 10 : 300)), pointOf(element, event));
    }, { passive: false });
    new ResizeObserver(() => this.by(1)).observe(element);
  }

  /** The pixels to one unit of the drawing. */
  get pixels() {
    const { width, height } = this.#svg.getBoundingClientRect();
    return this.#factor * Math.min(width / this.#whole[2], height / this.#whole[3]) || 1;
  }

  get canZoomIn() { return this.pixels < Zoom.MAX_PIXELS - 1; }
  get canZoomOut() { return this.#factor > 1; }

  /** Sets the view box of the whole drawing, and shows all of it. */
  showWhole(viewBox) {
    [this.#whole, this.#factor] = [viewBox.split(" ").map(Number), 1];
    this.#apply();
  }

  /** Zooms, so that `point` stays where it is on the screen. */
  by(factor, point = this.#centre) {
    const before = this.#factor;
    this.#factor = Math.max(before * Math.min(factor, Zoom.MAX_PIXELS / this.pixels), 1);
    this.#centre = point.map((value, i) => value + ((this.#centre[i] - value) * before) / this.#factor);
    this.#apply();
    this.#onChange();
  }

  /** Pans just far enough to show a point, with `margin` around it. */
  reveal(point, margin) {
    const reach = this.#halfInView().map((half) => Math.max(half - margin, 0));
    this.#centre = point.map((value, i) => Math.min(Math.max(this.#centre[i], value - reach[i]), value + reach[i]));
    this.#apply();
  }

  #halfInView() {
    const { width, height } = this.#svg.getBoundingClientRect();
    return [width, height].map((size) => size / this.pixels / 2);
  }

  #apply() {
    const [x, y, ...sizes] = this.#whole;
    this.#centre = [x, y].map((low, i) => {
      const middle = low + sizes[i] / 2, room = (sizes[i] / 2) * (1 - 1 / this.#factor ** 2);
      return Math.min(Math.max(this.#centre[i], middle - room), middle + room);
    });
    const shown = sizes.map((size) => size / this.#factor);
    this.#svg.setAttribute("viewBox", [...this.#centre.map((value, i) => value - shown[i] / 2), ...shown].join(" "));
  }

  #press(event) {
    if (event.button) return;
    if (event.isPrimary) this.#pointers.clear();
    this.hasDragged = !event.isPrimary;
    this.#pointers.set(event.pointerId, event);
    this.#svg.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const last = this.#pointers.get(event.pointerId), apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (!last || (!this.hasDragged && apart(event, last) < Zoom.DRAG_PIXELS)) return;
    const other = [...this.#pointers.values()].find((each) => each !== last);
    const moved = [event.clientX - last.clientX, event.clientY - last.clientY];
    this.hasDragged = true;
    this.#pointers.set(event.pointerId, event);
    this.#centre = this.#centre.map((value, i) => value - moved[i] / this.#pointers.size / this.pixels);
    this.#apply();
    if (!other) return;
    const between = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
    this.by(Math.max(apart(event, other), 1) / Math.max(apart(last, other), 1), pointOf(this.#svg, between));
  }
}
