// The map: what it shows, what is in view, and what a tap means.

import { byId } from "./dom.js";
import { Floors } from "./floors.js";
import * as layers from "./layers.js";
import { extent, Surface, ticks } from "./surface.js";
import { followGestures, Viewport } from "./viewport.js";

const REACH = 16; // pixels within which a tap picks a node
const CROWD = 400; // with more nodes than this in view, the radii wait until a gesture has ended

export class SiteMap {
  viewport = new Viewport();
  #scene = { drawn: [], relative: false };
  #floors = new Floors(() => this.surface.invalidate());
  #plan = null;
  #gutter = 52; // pixels left of the y axis, more for the long numbers of a map grid
  #steered = false; // once the user has panned or zoomed, the view is theirs
  #fitted = null;
  #settling = null;

  constructor(select) {
    const canvas = byId("map-canvas");
    this.surface = new Surface(canvas, () => this.#paint());
    followGestures(canvas, this.viewport, {
      moved: () => this.steer(),
      tapped: (x, y) => select(this.#nodeAt(x, y)?.node ?? null),
      hovered: (x, y) => {
        canvas.title = this.#nodeAt(x, y)?.node ?? "";
        canvas.style.cursor = canvas.title ? "pointer" : "";
      },
    });
    byId("zoom-in").onclick = () => this.#zoom(1.5);
    byId("zoom-out").onclick = () => this.#zoom(1 / 1.5);
    byId("radii").onchange = () => this.surface.invalidate();
    byId("fit").onclick = () => {
      this.#steered = false;
      this.#fitted = null;
      this.surface.invalidate();
    };
  }

  /** The scene is `drawn` positions, whether they are `relative`, the `selected` id and its `detail`. */
  show(scene) {
    this.#scene = scene;
    this.#floors.show(scene.drawn);
    this.#gutter = scene.drawn.some((p) => Math.abs(p.y) >= 1000) ? 84 : 52;
    this.surface.invalidate();
  }

  showPlan(bounds) {
    if (String(bounds) === String(this.#plan?.bounds ?? null)) return;
    this.#plan = bounds && { bounds, image: new Image() };
    if (bounds) Object.assign(this.#plan.image, { src: "floor-plan", onload: () => this.surface.invalidate() });
  }

  reveal(node) {
    this.#floors.reveal(node);
    const position = this.#scene.drawn.find((p) => p.node === node);
    if (!position || !this.surface.width || this.#inView(position, 0)) return;
    this.viewport.centre(position.x, position.y, this.#box());
    this.steer();
  }

  steer() {
    this.#steered = true;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      this.surface.invalidate();
    }, 200);
    this.surface.invalidate();
  }

  #zoom(factor) {
    this.viewport.zoom(factor, this.surface.width / 2, this.surface.height / 2);
    this.steer();
  }

  #box() {
    return { left: this.#gutter, top: 0, right: this.surface.width, bottom: this.surface.height - 36 };
  }

  #inView({ x, y }, margin) {
    const { left, top, right, bottom } = this.#box();
    const [across, down] = [this.viewport.across(x), this.viewport.down(y)];
    return across > left - margin && across < right + margin && down > top - margin && down < bottom + margin;
  }

  #nodeAt(x, y) {
    const distance = (p) => Math.hypot(this.viewport.across(p.x) - x, this.viewport.down(p.y) - y);
    return this.#floors.shown().filter((p) => distance(p) < REACH).sort((a, b) => distance(a) - distance(b))[0];
  }

  /** Fits anew only when the window or the site has really changed, so that the axes do not twitch at each solve. */
  #fit(plan) {
    const corners = plan ? [plan.bounds.slice(0, 2), plan.bounds.slice(2)] : [];
    const points = [...this.#scene.drawn.map((p) => [p.x, p.y]), ...corners];
    const [xs, ys] = [0, 1].map((axis) => (points.length ? extent(points.map((point) => point[axis])) : [0, 10]));
    const edges = [...xs, ...ys];
    const size = `${this.surface.width} ${this.surface.height}`;
    const slack = 0.05 * Math.min(xs[1] - xs[0], ys[1] - ys[0]);
    if (this.#fitted?.size === size && edges.every((edge, i) => Math.abs(edge - this.#fitted.edges[i]) <= slack)) return;
    this.#fitted = { size, edges };
    this.viewport.fit(xs, ys, this.#box());
  }

  #paint() {
    const { surface, viewport } = this;
    const { relative, selected, detail } = this.#scene;
    const drawn = this.#floors.shown();
    const plan = relative ? null : this.#plan;
    if (!this.#steered) this.#fit(plan);
    this.#axes(relative);
    const visible = drawn.filter((p) => this.#inView(p, 20 + (p.radius95 ?? 0) * viewport.scale));
    const chosen = drawn.find((p) => p.node === selected);
    if (plan) layers.floorPlan(surface, viewport, plan);
    if (byId("radii").checked && !(this.#settling && visible.length > CROWD)) layers.radii(surface, viewport, visible);
    if (chosen) layers.selection(surface, viewport, chosen, detail, drawn);
    layers.markers(surface, viewport, visible, chosen);
    layers.labels(surface, viewport, visible.length > CROWD ? [] : visible, chosen);
  }

  #axes(relative) {
    const { across, down, metres, scale } = this.viewport;
    const box = this.#box();
    const [[x0, y0], [x1, y1]] = [metres(box.left, box.bottom), metres(box.right, box.top + 8)];
    const unit = relative ? "relative" : "m";
    const titles = [`x (${unit})`, `y (${unit})`];
    this.surface.axes(box, ticks(x0, x1, 56 / scale, across), ticks(y0, y1, 56 / scale, down), titles);
  }
}
