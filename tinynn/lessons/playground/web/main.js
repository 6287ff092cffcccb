// Starts the playground, and draws it whenever something has changed.

import { nextStep, showArithmetic } from "./arithmetic.js";
import { Controls, chosenTool } from "./controls.js";
import { BLANK_TABLES } from "./data.js";
import { DataPlot } from "./data_plot.js";
import { Diagram } from "./diagram.js";
import { connectPasteDialog, connectSourceDialog, showCopy } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import { Engine, FINEST_GRID } from "./engine.js";
import { hashFor, stateFrom } from "./link.js";
import { drawLoss } from "./loss_plot.js";
import { noticeFor } from "./notices.js";
import { pythonFor } from "./python.js";
import { Session } from "./session.js";
import { Sliders } from "./sliders.js";
import { SlopePlot } from "./slope_plot.js";

// While a network moves its pictures are coarser. In a run, the costly ones are drawn less often.
const AT_REST = { grid: FINEST_GRID, samples: 101 };
const MOVING = { grid: 48, samples: 29 };
const DETAILS_SHARE = 0.15; // of the time
const ADDRESS_MILLISECONDS = 400; // browsers refuse to change the address much more often

const contents = JSON.parse(byId("contents").textContent);
const engine = await Engine.load(contents.wasm);
const session = new Session(engine, { ...contents.tables, ...BLANK_TABLES });
const hasAddress = location.protocol !== "about:"; // a notebook's frame has none

let lastFrame = null; // when the last one was drawn, if another is on its way
let choicesChanged = true;
let detailsDue = 0;
let addressTimer = null;
let linkNotice = "";

/** Wraps a change to the session, so that the page follows it. */
function action(change = () => {}) {
  return (...values) => {
    change(...values);
    linkNotice = "";
    choicesChanged = true;
    redraw();
  };
}

const choose = action((parameter) => (session.chosen = parameter));
const editPoints = action((values, nearest) => {
  if (chosenTool() !== "erase") session.addPoint(values, chosenTool() === "high");
  else if (nearest >= 0) session.removePoint(nearest);
});
const setParameter = action((parameter, value) => session.setParameter(parameter, value));
const controls = new Controls(session, contents.lessons, action());
const dataPlot = new DataPlot(byId("answers"), byId("data-plot"), editPoints, redraw);
const diagram = new Diagram(byId("diagram"), choose);
const sliders = new Sliders(byId("sliders"), setParameter, choose);
const slopePlot = new SlopePlot(byId("slope-plot"), byId("close-up"));

function redraw() {
  if (lastFrame !== null) return;
  lastFrame = performance.now();
  requestAnimationFrame(frame);
}

function frame() {
  const [seconds, stepsBefore] = [(performance.now() - lastFrame) / 1000, session.run.steps];
  lastFrame = null;
  if (session.isBusy) redraw();
  choicesChanged ||= session.replay !== null;
  session.advance(seconds);
  if (session.running && session.run.steps === stepsBefore && !choicesChanged) return;

  if (choicesChanged) controls.showChoices();
  controls.showProgress();
  const isMoving = session.isBusy || sliders.dragging || controls.dragged;
  const quality = isMoving && engine.setup.hidden ? MOVING : AT_REST;
  if (!session.isBusy || performance.now() >= detailsDue) {
    const start = performance.now();
    drawDetails(quality);
    detailsDue = start + (performance.now() - start) / DETAILS_SHARE;
  }
  drawModel(quality);
  choicesChanged = false;
  if (hasAddress && !linkNotice) addressTimer ??= setTimeout(updateAddress, ADDRESS_MILLISECONDS);
}

function drawModel({ grid }) {
  const { run, chosen, row } = session;
  const maps = engine.predict(engine.data.grid(grid));
  const markedRow = run.settings.method === "backprop" ? engine.data.training[row] : null;
  dataPlot.draw(engine, maps.at(-1), grid, markedRow);
  diagram.draw(engine, maps, chosen);
  drawLoss(byId("loss-plot"), run);
}

function drawDetails({ samples }) {
  const { run, chosen, row } = session;
  const step = engine.data.trainingRows ? nextStep(run, chosen) : null;
  setText(byId("notice"), linkNotice || noticeFor(run, step));
  sliders.show(engine, chosen);
  if (step) {
    showArithmetic(byId("arithmetic"), run, step, row);
    slopePlot.draw(run, step, samples);
  } else {
    byId("arithmetic").replaceChildren();
    slopePlot.clear();
  }
}

function address() {
  return new URL(hashFor(session.state), location.href).href;
}

function updateAddress() {
  addressTimer = null;
  if (!session.replay) history.replaceState(null, "", address());
}

function openAddress() {
  const stateIn = (hash) => stateFrom(hash, contents.lessons, session.tables);
  const state = stateIn(location.hash);
  action(() => session.open(state ?? stateIn("")))();
  if (!state) linkNotice = "This link is damaged or incomplete, so here is the first lesson.";
}

connectPasteDialog(action((table) => session.paste(table)));
connectSourceDialog(engine);
byId("copy-python").addEventListener("click", () => {
  action(() => session.pause())();
  const { data } = engine.setup;
  const loader = typeof data === "string" ? session.tables[data].python : undefined;
  showCopy("This run in Python", pythonFor(session.run, loader));
});
byId("copy-link").hidden = !hasAddress;
byId("copy-link").addEventListener("click", () => showCopy("A link to this run", address()));
addEventListener("hashchange", openAddress);
openAddress();
const resizing = new ResizeObserver(redraw);
for (const canvas of document.querySelectorAll("canvas")) resizing.observe(canvas);
