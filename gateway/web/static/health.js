// How the service is doing: the pill, the banner, the Sources view, and what it is waiting for.

import { ago, byId, el, facts, fill, plural, whole } from "./dom.js";

const TONES = new Map([["connected", "good"], ["finished", "good"], ["connecting", "doubt"], ["quiet", "doubt"]]);

export function showHealth({ health, now, solved }, placed) {
  const live = placed ? ["good", `Live · solved ${ago(now - solved)}`] : ["doubt", "Waiting"];
  setState(...(health.ok ? live : ["bad", "Needs attention"]), health.problems.join("\n"));
  document.body.classList.remove("lost");
  fill(byId("sources-list"), ...health.sources.map(card));
  fill(byId("waiting"), ...(placed ? [] : waitingFor(health.sources)));
}

export function showLost(lastSeen) {
  const since = lastSeen ? `What you see is from ${ago((Date.now() - lastSeen) / 1000)}. ` : "";
  setState("bad", "Service lost", `The service does not answer. ${since}Trying again.`);
  document.body.classList.add("lost");
}

function setState(tone, words, problem) {
  Object.assign(byId("state"), { className: `pill ${tone}`, textContent: words });
  Object.assign(byId("banner"), { className: tone === "bad" ? "bad" : "doubt", textContent: problem, hidden: !problem });
}

function waitingFor(sources) {
  const stored = sources.reduce((sum, source) => sum + source.stored, 0);
  if (sources.some((source) => source.stored && TONES.get(source.state) === "good")) {
    return [el("h3", "Waiting for a solve to place the nodes"), el("p", `${plural(stored, "reading")} so far.`)];
  }
  return [
    el("h3", "Waiting for readings"),
    el("p.muted", "Nodes are placed once they report hearing each other, through these sources:"),
    ...sources.map((source) => el("div", title(source, "b"), source.detail && el("small", source.detail))),
  ];
}

const title = ({ name, state }, tag) => el("div.title", el(tag, name), el(`span.pill.${TONES.get(state) ?? "bad"}`, state));

const card = (source) =>
  el(
    "div.card",
    title(source, "h3"),
    source.detail && el("p.muted", source.detail),
    facts([
      ["Stored", whole(source.stored)],
      ["Rejected", whole(source.rejected)],
      ["Duplicates", source.repeated && whole(source.repeated)],
      ["Last reading", source.stored && source.quiet_seconds != null && ago(source.quiet_seconds)],
    ]),
  );
