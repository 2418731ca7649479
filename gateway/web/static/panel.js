// The side panel: totals, the selected node, advice on the survey, and the lists of nodes.

import { ago, byId, el, facts, fill, fixed, naturally, nodeButton, table, unitOf, whole } from "./dom.js";
import { isAnchor, reasonFor, toneOf } from "./statuses.js";

const MOST_LISTED = 100;

export function showOverview(map, { drawn, unplaced }) {
  const error = map.survey.expected_error;
  const figure = (value, name) => el("div", el("b", value), el("small", name));
  fill(
    byId("summary"),
    figure(whole(drawn.length), `of ${whole(map.positions.length)} placed`),
    figure(whole(map.positions.filter(isAnchor).length), "anchors"),
    figure(error === null ? "–" : `${fixed(error)} m`, "expected error"),
  );
  fill(byId("advice"), ...titled("Survey", map.advice.map((sentence) => el("p", sentence))));
  const statuses = [...new Set(unplaced.map((p) => p.status))];
  const groups = statuses.map((status) => group(status, unplaced.filter((p) => p.status === status)));
  fill(byId("unplaced"), ...titled(`Not on the map (${whole(unplaced.length)})`, groups));
  byId("directory").hidden = !map.positions.length;
  showDirectory(map);
}

export function showDirectory(map) {
  const wanted = byId("search").value.trim().toLowerCase();
  const found = inOrder(map.positions.filter((p) => p.node.toLowerCase().includes(wanted)));
  const hasFloors = map.positions.some((p) => p.floor !== undefined);
  const headings = ["Node", "x", "y", ...(hasFloors ? ["Floor"] : []), "± m"];
  const rows = found.slice(0, MOST_LISTED).map((p) => [
    el("span", el(`i.key.${toneOf(p)}`), nodeButton(p.node)),
    fixed(p.x),
    fixed(p.y),
    ...(hasFloors ? [fixed(p.floor, 0)] : []),
    p.status === "ok" ? fixed(p.radius95) : el("small", p.status),
  ]);
  fill(byId("nodes"), rows.length ? table(headings, rows) : el("p.muted", "No such node."), more(found));
}

export function showSelection(position, detail, { now, last_heard: heard }) {
  if (!position) return fill(byId("selection"));
  const close = el("button", "×");
  close.id = "deselect";
  close.setAttribute("aria-label", "Close");
  const place = ["x", "y", "z"].filter((axis) => position[axis] !== null).map((axis) => fixed(position[axis], 2));
  fill(
    byId("selection"),
    el("div.title", el("h3", position.node), el(`span.pill.${toneOf(position)}`, position.status), close),
    reasonFor(position.status) && el("p.muted", reasonFor(position.status)),
    facts([
      ["Position", place.length && place.join(", ") + (position.status === "relative" ? "" : " m")],
      ["Floor", position.floor != null && `${position.floor} (${whole(100 * position.floor_probability)}% likely)`],
      ["Lat, lon", position.latitude != null && `${position.latitude.toFixed(6)}, ${position.longitude.toFixed(6)}`],
      ["95% radius", position.radius95 && `${fixed(position.radius95, 2)} m`],
      ["Last heard", heard !== null && ago(now - heard)],
    ]),
    detail.links.length && linkTable(detail),
  );
}

function linkTable({ links, measure }) {
  const unit = unitOf(measure);
  const cell = (way) => (way ? el("span", unit && `${fixed(way.mean)} `, el("small", `×${whole(way.count)}`)) : "–");
  const rows = links.slice(0, MOST_LISTED).map((link) => [nodeButton(link.node), cell(link.in), cell(link.out)]);
  const headings = [`Links (${whole(links.length)})`, `Hears ${unit && `(${unit})`}`, "Is heard"];
  return el("div.links", table(headings, rows), more(links));
}

function group(status, positions) {
  const buttons = inOrder(positions).slice(0, MOST_LISTED).map((p) => nodeButton(p.node));
  return el("div", el("p", ...buttons), more(positions), el("small", `${status}: ${reasonFor(status)}`));
}

const inOrder = (positions) => positions.toSorted((a, b) => naturally(a.node, b.node));
const more = (items) => items.length > MOST_LISTED && el("p.muted", `and ${whole(items.length - MOST_LISTED)} more`);
const titled = (title, children) => (children.length ? [el("h2", title), ...children] : []);
