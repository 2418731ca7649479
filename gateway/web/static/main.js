// Keeps every view in step with the service and with what the user has chosen.

import { get, oneAtATime, remembered } from "./api.js";
import { byId } from "./dom.js";
import { showHealth, showLost } from "./health.js";
import { History } from "./history.js";
import { SiteMap } from "./map.js";
import { Matrix } from "./matrix.js";
import { showDirectory, showOverview, showSelection } from "./panel.js";
import { PathLoss } from "./pathloss.js";
import { arrange } from "./statuses.js";

const POLL = 1000; // milliseconds
const VIEWS = ["map", "matrix", "path-loss", "sources"];

const [latestMap, pastMap, latestLinks, nodeDetail] = ["positions", "history", "links", "node"].map(remembered);
let selected = null;
let lastSeen = null;
let shown = {};

const refresh = oneAtATime(async () => {
  const answers = await ask().catch(() => null);
  if (!answers) return showLost(lastSeen);
  lastSeen = Date.now();
  show(answers);
});

export const siteMap = new SiteMap(select);
const matrix = new Matrix(select);
const pathLoss = new PathLoss();
const history = new History(refresh);
const currentView = () => VIEWS.find((view) => location.hash === `#${view}`) ?? "map";

async function ask() {
  const [node, view] = [selected, currentView()];
  const status = await get("status", { node: node ?? "" });
  const [latest, past, links, detail] = await Promise.all([
    latestMap(status.solved),
    view === "map" && history.time !== null ? pastMap(null, { time: history.time }) : null,
    view === "matrix" || view === "path-loss" ? latestLinks(status.solved) : null,
    node === null ? null : nodeDetail(status.solved, { node }),
  ]);
  return { status, latest, map: past ?? latest, links, detail, node, view };
}

function show(answers) {
  const { status, latest, map, links, detail, node, view } = answers;
  const changed = (...names) => names.some((name) => answers[name] !== shown[name]);
  const scene = arrange(map.positions);
  showHealth(status, latest.positions.some((p) => p.x !== null && p.status !== "silent"));
  history.show(status.history, map.time);
  siteMap.showPlan(status.floor_plan);
  showSelection(map.positions.find((p) => p.node === node), detail, status);
  if (changed("map")) showOverview(map, scene);
  if (changed("map", "node")) siteMap.show({ ...scene, selected: node, detail });
  if (view === "matrix") matrix.show(links);
  if (view === "path-loss" && changed("map", "links", "node", "view")) pathLoss.show(links, scene, map.channel, node);
  shown = answers;
}

function select(node) {
  selected = node;
  siteMap.reveal(node);
  refresh();
}

function showView() {
  for (const view of VIEWS) {
    byId(`${view}-view`).hidden = view !== currentView();
    document.querySelector(`nav a[href="#${view}"]`).setAttribute("aria-current", view === currentView());
  }
  refresh();
}

document.querySelector("aside").addEventListener("click", ({ target }) => {
  if (target.id === "deselect") select(null);
  if (target.dataset.node === undefined) return;
  select(target.dataset.node);
  byId("summary").scrollIntoView({ block: "nearest" });
});
byId("search").oninput = () => showDirectory(shown.map);
addEventListener("keydown", (event) => event.key === "Escape" && select(null));
addEventListener("hashchange", showView);
setInterval(() => document.hidden || refresh(), POLL);
showView();
