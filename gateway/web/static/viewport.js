// Which part of the site the map shows, and the mouse, touch and key gestures that change it.

const SCALES = [0.001, 5000]; // pixels per metre
const TAP_SLACK = 6; // pixels that a press may wander and still be a tap
const KEYS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export class Viewport {
  scale = 1;
  originX = 0;
  originY = 0;

  across = (x) => this.originX + x * this.scale;
  down = (y) => this.originY - y * this.scale;
  metres = (left, top) => [(left - this.originX) / this.scale, (this.originY - top) / this.scale];

  fit([x0, x1], [y0, y1], { left, top, right, bottom }) {
    const margin = Math.min(right - left, bottom - top) * 0.16;
    const room = [(right - left - margin) / Math.max(x1 - x0, 1), (bottom - top - margin) / Math.max(y1 - y0, 1)];
    this.scale = Math.max(Math.min(...room), SCALES[0]);
    this.centre((x0 + x1) / 2, (y0 + y1) / 2, { left, top, right, bottom });
  }

  centre(x, y, { left, top, right, bottom }) {
    this.pan((left + right) / 2 - this.across(x), (top + bottom) / 2 - this.down(y));
  }

  pan(across, down) {
    this.originX += across;
    this.originY += down;
  }

  zoom(factor, left, top) {
    const [x, y] = this.metres(left, top);
    this.scale = Math.min(Math.max(this.scale * factor, SCALES[0]), SCALES[1]);
    this.pan(left - this.across(x), top - this.down(y));
  }
}

export function followGestures(canvas, viewport, { moved, tapped, hovered }) {
  const pointers = new Map();
  let travelled = 0;

  function grip() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return hovered(event.offsetX, event.offsetY);
    const before = grip();
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    const after = grip();
    travelled += Math.hypot(after.x - before.x, after.y - before.y);
    if (travelled < TAP_SLACK) return;
    viewport.pan(after.x - before.x, after.y - before.y);
    if (before.span && after.span) viewport.zoom(after.span / before.span, after.x, after.y);
    moved();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < TAP_SLACK) tapped(event.offsetX, event.offsetY);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    viewport.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    moved();
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(factor || KEYS[event.key])) return;
    event.preventDefault();
    if (factor) viewport.zoom(factor, canvas.clientWidth / 2, canvas.clientHeight / 2);
    else viewport.pan(...KEYS[event.key]);
    moved();
  });
}
