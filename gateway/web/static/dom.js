// Building and wording the page. Strings become text nodes, so nothing from the network is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

/** `el("p.muted", "text", child)`; children that are null or false are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

/** Replaces what an element holds, and hides it if that is nothing. Unchanged content keeps its focus and scroll. */
export function fill(element, ...children) {
  const fresh = children.filter(Boolean);
  const same = fresh.length === element.childNodes.length && fresh.every((c, i) => c.isEqualNode(element.childNodes[i]));
  if (!same) {
    const scrolled = [...element.children].map((child) => child.scrollTop);
    element.replaceChildren(...fresh);
    scrolled.forEach((top, i) => top && fresh[i]?.scrollTo(0, top));
  }
  element.hidden = !fresh.length;
}

export const table = (headings, rows) =>
  el("table", el("tr", ...headings.map((h) => el("th", h))), ...rows.map((r) => el("tr", ...r.map((c) => el("td", c)))));

export const facts = (pairs) =>
  el("dl", ...pairs.filter(([, value]) => value).flatMap(([name, value]) => [el("dt", name), el("dd", value)]));

/** A button that selects the node when it is clicked. */
export function nodeButton(id) {
  const button = el("button.node", id);
  button.dataset.node = button.title = id;
  return button;
}

// Rounded first, so that a small negative number is not shown as −0.0.
export const fixed = (value, digits = 1) =>
  value == null ? "" : Number(value.toFixed(digits)).toFixed(digits).replace("-", "−");
export const whole = (value) => Math.round(value).toLocaleString("en");
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const unitOf = (measure) => ({ rssi: "dBm", lqi: "LQI", range: "m", connectivity: "" })[measure];
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

export function ago(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.max(0, Math.floor(seconds / size))} ${unit} ago`;
}

export const clock = (time) =>
  new Date(time * 1000).toLocaleString([], {
    month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
  });
