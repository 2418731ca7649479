// The slider through stored maps. Its right end is the present.

import { byId, clock } from "./dom.js";

export class History {
  time = null; // null while live
  #span = null;

  constructor(changed) {
    const slider = byId("slider");
    slider.oninput = () => {
      const [first, last] = this.#span;
      this.time = slider.value === slider.max ? null : first + ((last - first) * slider.value) / slider.max;
      changed();
    };
    byId("live").onclick = () => {
      slider.value = slider.max;
      slider.oninput();
    };
  }

  /** While the user is in the past the span stands still, so that the thumb stays on the moment they chose. */
  show(span, shownTime) {
    if (this.time === null) this.#span = span;
    byId("history").hidden = !this.#span || this.#span[0] === this.#span[1];
    byId("moment").textContent = shownTime === null ? "" : clock(shownTime);
    byId("live").disabled = this.time === null;
  }
}
