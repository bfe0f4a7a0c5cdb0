// Panning and zooming a canvas by wheel, keys, pointer and pinch.

export const ZOOM_STEP = 1.5;
const PAN_STEP = 60; // px
/** @type {Record<string, XY>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * @param {HTMLCanvasElement} surface @param {import("./viewport.js").Viewport} viewport @param {() => void} redraw
 * @param {() => boolean} taken whether a lone pointer is dragging something else
 */
export function steer(surface, viewport, redraw, taken = () => false) {
  surface.onwheel = (event) => {
    event.preventDefault();
    viewport.zoomBy(ZOOM_STEP ** (-event.deltaY / 240), [event.offsetX, event.offsetY]);
    redraw();
  };
  surface.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) {
      event.preventDefault();
      viewport.drag(arrow[0] * PAN_STEP, arrow[1] * PAN_STEP);
    } else if (event.key === "+" || event.key === "=") viewport.zoomBy(ZOOM_STEP);
    else if (event.key === "-") viewport.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") viewport.fit();
    redraw();
  };
  /** @type {Map<number, XY>} */
  const fingers = new Map();
  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
  };
  surface.onlostpointercapture = (event) => fingers.delete(event.pointerId);
  surface.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    const from = fingers.get(pointerId);
    if (!from) return;
    const other = [...fingers.values()].find((finger) => finger !== from);
    const apart = (/** @type {XY} */ a, /** @type {XY} */ b) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
    if (other) viewport.zoomBy(apart([x, y], other) / apart(from, other), other);
    else if (!taken()) viewport.drag(x - from[0], y - from[1]);
    fingers.set(pointerId, [x, y]);
    redraw();
  };
}
