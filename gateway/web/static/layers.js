// The layers of the map, from the bottom up.

import { isAnchor, toneOf } from "./statuses.js";
import { shortened } from "./surface.js";

/** Printed on the theme's own paper, so that a white plan does not glare in the dark. */
export function floorPlan({ pen, colours }, { across, down }, { image, bounds: [left, bottom, right, top] }) {
  if (!image.naturalWidth) return;
  pen.save();
  pen.transform(across(right) - across(left), 0, 0, down(bottom) - down(top), across(left), down(top));
  pen.fillStyle = colours.plan;
  pen.fillRect(0, 0, 1, 1);
  Object.assign(pen, { globalAlpha: 0.6, globalCompositeOperation: "multiply" });
  pen.drawImage(image, 0, 0, 1, 1);
  pen.restore();
}

/** The more the discs overlap, the fainter each one is. */
export function radii({ pen, colours, width, height }, viewport, positions) {
  const discs = positions.filter((p) => p.radius95 * viewport.scale > 3);
  const cover = discs.reduce((sum, p) => sum + Math.min(Math.PI * (p.radius95 * viewport.scale) ** 2, width * height), 0);
  const strength = 1 / Math.max(1, (2 * cover) / (width * height));
  pen.lineWidth = 1;
  for (const position of discs) {
    pen.fillStyle = pen.strokeStyle = colours[toneOf(position)];
    circle(pen, viewport, position, position.radius95 * viewport.scale);
    pen.globalAlpha = 0.07 * strength;
    if (pen.globalAlpha > 0.01) pen.fill();
    pen.globalAlpha = Math.max(0.25 * strength, 0.08);
    pen.stroke();
  }
  pen.globalAlpha = 1;
}

/** The chosen node's radius, its links (the nearer, the bolder) and its trail. */
export function selection(surface, viewport, chosen, detail, positions) {
  const { pen, colours } = surface;
  const pixel = ({ x, y }) => [viewport.across(x), viewport.down(y)];
  circle(pen, viewport, chosen, (chosen.radius95 ?? 0) * viewport.scale);
  Object.assign(pen, { fillStyle: colours[toneOf(chosen)], strokeStyle: colours[toneOf(chosen)], lineWidth: 1.5 });
  pen.stroke();
  pen.globalAlpha = 0.1;
  pen.fill();
  const byNode = new Map(positions.map((p) => [p.node, p]));
  const ends = (detail?.links ?? []).map((link) => byNode.get(link.node)).filter(Boolean);
  ends.forEach((end, rank) => {
    const weight = 1 / (1 + rank / 4);
    surface.line([pixel(chosen), pixel(end)], "link", 0.75 + 1.75 * weight, 0.12 + 0.75 * weight);
  });
  surface.line((detail?.trail ?? []).map(([, x, y]) => pixel({ x, y })), "trail", 2);
}

export function markers({ pen, colours, width, height }, viewport, positions, chosen) {
  const size = Math.min(5, Math.max(2, Math.sqrt((width * height) / (positions.length || 1)) / 8));
  Object.assign(pen, { strokeStyle: colours.paper, lineWidth: 1.5 });
  for (const position of positions.filter((p) => !isAnchor(p))) {
    pen.fillStyle = colours[toneOf(position)];
    circle(pen, viewport, position, size);
    pen.fill();
    if (size > 3.5) pen.stroke();
  }
  for (const position of positions.filter(isAnchor)) {
    const [x, y] = [viewport.across(position.x), viewport.down(position.y)];
    pen.fillStyle = colours[toneOf(position)];
    pen.beginPath();
    for (const [right, down] of [[0, -8], [8, 0], [0, 8], [-8, 0]]) pen.lineTo(x + right, y + down);
    pen.closePath();
    pen.fill();
    pen.stroke();
  }
  if (!chosen) return;
  Object.assign(pen, { strokeStyle: colours.ink, lineWidth: 2 });
  circle(pen, viewport, chosen, 9);
  pen.stroke();
}

/** Labels that would overlap an earlier one are left out, and the chosen node and the anchors come first. */
export function labels(surface, { across, down }, positions, chosen) {
  const { pen, colours } = surface;
  const taken = [];
  Object.assign(pen, { strokeStyle: colours.paper, lineWidth: 3, lineJoin: "round", textAlign: "left" });
  for (const position of new Set([...(chosen ? [chosen] : []), ...positions.filter(isAnchor), ...positions])) {
    const prominent = position === chosen || isAnchor(position);
    const words = shortened(position.node);
    const [x, y] = [across(position.x) + (prominent ? 11 : 7), down(position.y) - 7];
    const end = x + pen.measureText(words).width + 3;
    if (taken.some((other) => x < other.end && end > other.x && Math.abs(y - other.y) < 12)) continue;
    taken.push({ x, y, end });
    pen.textBaseline = "middle";
    pen.strokeText(words, x, y);
    surface.text(words, x, y, { colour: prominent ? "ink" : "muted", align: "left" });
  }
}

function circle(pen, { across, down }, { x, y }, radius) {
  pen.beginPath();
  pen.arc(across(x), down(y), radius, 0, 2 * Math.PI);
}
