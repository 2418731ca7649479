// Each link's level against the distance on the map, under the model that the solve fitted.

import { byId, fixed, plural } from "./dom.js";
import { extent, Surface, ticks } from "./surface.js";

const MOST_POINTS = 8000;
const NEAREST = 0.1; // metres; a logarithmic axis has no place for zero

export class PathLoss {
  #points = [];

  constructor() {
    this.surface = new Surface(byId("path-loss-canvas"), () => this.#points.length && this.#paint());
  }

  show(links, { drawn, relative }, channel, selected) {
    const all = links.measure === "rssi" && !relative ? points(links, drawn, selected) : [];
    const stride = Math.ceil(all.length / MOST_POINTS);
    this.#points = all.filter((point, i) => point.chosen || i % stride === 0);
    this.channel = channel;
    const marked = selected === null ? "" : `; those of ${selected} are marked`;
    const within = drawn.some((p) => p.floor != null) ? " within floors" : "";
    byId("path-loss-caption").textContent = all.length
      ? `${plural(all.length, "link")}${within}, at their distances on the map${marked}. ${inWords(channel)}`
      : "Nothing to show yet: this view takes signal strengths and a map in metres.";
    this.surface.invalidate();
  }

  #paint() {
    const { surface, channel } = this;
    const { pen, colours } = surface;
    const box = { left: 58, top: 20, right: surface.width - 24, bottom: surface.height - 40 };
    const [near, far] = widened(extent(this.#points.map((point) => point.decades)), 0.06);
    const [weak, strong] = widened(extent(this.#points.map((point) => point.level)), 3);
    const across = (decades) => box.left + ((decades - near) / (far - near)) * (box.right - box.left);
    const down = (level) => box.bottom - ((level - weak) / (strong - weak)) * (box.bottom - box.top);
    const distances = [-1, 0, 1, 2, 3, 4].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
    const xTicks = distances.map((metres) => [across(Math.log10(metres)), String(metres)]);
    surface.axes(box, xTicks, ticks(weak, strong, (strong - weak) / 10, down), ["Distance (m)", "RSSI (dBm)"]);
    const alpha = Math.min(0.8, 14 / Math.sqrt(this.#points.length));
    for (const { decades, level, chosen } of this.#points.toSorted((a, b) => a.chosen - b.chosen)) {
      Object.assign(pen, { fillStyle: chosen ? colours.trail : colours.ok, globalAlpha: chosen ? 1 : alpha });
      pen.beginPath();
      pen.arc(across(decades), down(level), chosen ? 3 : 2.2, 0, 2 * Math.PI);
      pen.fill();
    }
    if (!channel) return;
    const model = (decades, spreads) => [
      across(decades),
      down(channel.reference_dbm - 10 * channel.exponent * decades + spreads * channel.shadowing_db),
    ];
    Object.assign(pen, { fillStyle: colours.silent, globalAlpha: 0.14 });
    pen.beginPath();
    for (const corner of [model(near, 2), model(far, 2), model(far, -2), model(near, -2)]) pen.lineTo(...corner);
    pen.fill();
    surface.line([model(near, 0), model(far, 0)], "ink", 2);
  }
}

function points({ nodes, tx, rx, mean }, positions, selected) {
  const byNode = new Map(positions.map((p) => [p.node, p]));
  return mean.flatMap((level, i) => {
    const [a, b] = [byNode.get(nodes[tx[i]]), byNode.get(nodes[rx[i]])];
    if (!a || !b || a.floor !== b.floor) return []; // the model's line holds within a floor
    const metres = Math.hypot(a.x - b.x, a.y - b.y, a.z === null || b.z === null ? 0 : a.z - b.z);
    return { level, decades: Math.log10(Math.max(metres, NEAREST)), chosen: a.node === selected || b.node === selected };
  });
}

const widened = ([low, high], margin) => [low - margin, high + margin];

const inWords = (channel) =>
  channel
    ? `The fit: ${fixed(channel.reference_dbm)} dBm at 1 m, exponent ${fixed(channel.exponent, 2)}, `
      + `shadowing ${fixed(channel.shadowing_db)} dB (the band is twice that, either way).`
      + (channel.floor_loss_db == null ? "" : ` A floor in between costs ${fixed(channel.floor_loss_db)} dB.`)
    : "This solve fitted no model.";
