// The link matrix: a row per sender and a column per receiver.

import { byId, fixed, naturally, plural, unitOf } from "./dom.js";
import { extent, shortened, Surface } from "./surface.js";

const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]]; // five stops of viridis
const MOST_PIXELS = 600; // a larger matrix shares pixels, so that no link vanishes when it is shrunk to fit

export class Matrix {
  #links = null;

  constructor(select) {
    const canvas = byId("matrix-canvas");
    this.surface = new Surface(canvas, () => this.#links?.mean.length && this.#paint());
    canvas.onpointermove = canvas.onpointerleave = (event) => this.#caption(this.#cellAt(event));
    canvas.onclick = (event) => {
      const cell = this.#cellAt(event);
      this.#caption(cell);
      if (cell) select(this.#links.nodes[cell.tx]);
    };
  }

  show(links) {
    if (links === this.#links) return;
    this.#links = links;
    this.order = [...links.nodes.keys()].sort((a, b) => naturally(links.nodes[a], links.nodes[b]));
    this.limits = extent(links.mean);
    this.picture = links.mean.length ? this.#render() : null;
    this.#caption(null);
    this.surface.invalidate();
  }

  #render() {
    const { nodes, tx, rx, mean } = this.#links;
    const [low, high] = this.limits;
    const side = Math.min(nodes.length, MOST_PIXELS);
    const pixel = [];
    this.order.forEach((node, rank) => (pixel[node] = Math.floor((rank * side) / nodes.length)));
    const image = new ImageData(side, side);
    mean.forEach((value, i) => {
      image.data.set([...shade((value - low) / (high - low || 1)), 255], 4 * (pixel[tx[i]] * side + pixel[rx[i]]));
    });
    const picture = Object.assign(document.createElement("canvas"), { width: side, height: side });
    picture.getContext("2d").putImageData(image, 0, 0);
    return picture;
  }

  #square() {
    const { width, height } = this.surface;
    const side = Math.max(40, Math.min(width - 150, height - 100));
    return { side, left: 84 + (width - 150 - side) / 2, top: 84, cell: side / this.order.length };
  }

  #cellAt({ offsetX, offsetY }) {
    if (!this.#links) return null;
    const { left, top, cell } = this.#square();
    const [tx, rx] = [offsetY - top, offsetX - left].map((offset) => this.order[Math.floor(offset / cell)]);
    return tx === undefined || rx === undefined ? null : { tx, rx };
  }

  #caption(cell) {
    if (!this.#links) return;
    const { nodes, tx, rx, mean, measure } = this.#links;
    let words = `${plural(mean.length, "directed link")} among ${plural(nodes.length, "node")}, averaged over the `
      + "window and the channels. A blank cell is a pair that was not heard. Point at a cell to read it.";
    if (cell) {
      const value = mean.find((_, i) => tx[i] === cell.tx && rx[i] === cell.rx);
      const level = unitOf(measure) && ` at ${fixed(value)} ${unitOf(measure)}`;
      words = `${nodes[cell.rx]} ${value === undefined ? "did not hear" : "heard"} ${nodes[cell.tx]}`;
      words += value === undefined ? "." : `${level}.`;
    }
    byId("matrix-caption").textContent = mean.length ? words : "No links yet.";
  }

  #paint() {
    const { surface } = this;
    const { pen } = surface;
    const { side, left, top, cell } = this.#square();
    Object.assign(pen, { fillStyle: surface.colours.grid, imageSmoothingEnabled: side < this.picture.width });
    pen.fillRect(left, top, side, side);
    pen.drawImage(this.picture, left, top, side, side);
    let widest = 0;
    for (let rank = 0; rank < this.order.length; rank += Math.ceil(12 / cell)) {
      const [name, middle] = [shortened(this.#links.nodes[this.order[rank]], 9), (rank + 0.5) * cell];
      widest = Math.max(widest, pen.measureText(name).width);
      surface.text(name, left - 5, top + middle, { align: "right" });
      surface.text(name, left + middle, top - 5, { align: "left", turn: -Math.PI / 2 });
    }
    surface.text("Receiver", left + side / 2, top - widest - 18, { colour: "ink" });
    surface.text("Sender", left - widest - 18, top + side / 2, { colour: "ink", turn: -Math.PI / 2 });
    if (unitOf(this.#links.measure)) this.#scale(left + side + 14, top, side);
  }

  #scale(left, top, height) {
    const { surface } = this;
    const [low, high] = this.limits;
    const gradient = surface.pen.createLinearGradient(0, top + height, 0, top);
    RAMP.forEach((colour, i) => gradient.addColorStop(i / (RAMP.length - 1), `rgb(${colour})`));
    surface.pen.fillStyle = gradient;
    surface.pen.fillRect(left, top, 10, height);
    surface.text(unitOf(this.#links.measure), left, top - 14, { align: "left", colour: "ink" });
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      surface.text(fixed(low + share * (high - low), 0), left + 15, top + (1 - share) * height, { align: "left" });
    }
  }
}

function shade(share) {
  const at = share * (RAMP.length - 1);
  const stop = Math.min(Math.floor(at), RAMP.length - 2);
  return RAMP[stop].map((level, i) => level + (at - stop) * (RAMP[stop + 1][i] - level));
}
