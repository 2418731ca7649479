// The floor selector. In a building the map shows one floor at a time.

import { byId, el, fill } from "./dom.js";

const UNKNOWN = "unknown";
const floorOf = (position) => String(position.floor ?? UNKNOWN);

export class Floors {
  #select = byId("floor");
  #drawn = [];

  constructor(changed) {
    this.#select.onchange = changed;
  }

  /** Lists the floors of these positions from the top down, and keeps the choice while that floor exists. */
  show(drawn) {
    const chosen = this.#select.value;
    const numbers = [...new Set(drawn.map((p) => p.floor).filter(Number.isInteger))].sort((a, b) => b - a);
    const floors = numbers.map(String);
    if (floors.length && drawn.some((p) => floorOf(p) === UNKNOWN)) floors.push(UNKNOWN);
    const option = (floor) => Object.assign(el("option", `Floor ${floor}`), { value: floor });
    fill(this.#select, ...floors.map(option));
    this.#select.value = floors.includes(chosen) ? chosen : String(numbers.at(-1));
    this.#drawn = drawn;
  }

  /** Goes to the floor that a node is on. */
  reveal(node) {
    const position = this.#drawn.find((p) => p.node === node);
    if (position) this.#select.value = floorOf(position);
  }

  shown() {
    return this.#select.hidden ? this.#drawn : this.#drawn.filter((p) => floorOf(p) === this.#select.value);
  }
}
