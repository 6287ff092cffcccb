// The loss as one parameter varies, with its slope and the next step, and the nudge close up.

import { COLOURS, Chart, ticksFor } from "./chart.js";
import { evenlySpaced, padded, rangeOf } from "./data.js";
import { rounded } from "./format.js";

const TRAIL_STEPS = 12;

export class SlopePlot {
  constructor(canvas, closeUpCanvas) {
    this.canvas = canvas;
    this.closeUpCanvas = closeUpCanvas;
  }

  /** `step` is from nextStep. Each of the curve's `samples` costs a pass over the rows. */
  draw(run, step, samples) {
    const { engine } = run;
    const { parameter, value, loss, slope, next, nudge } = step;
    const x = this.#window(run, step);
    const curve = evenlySpaced(x, samples).map((at) => [at, engine.lossWith(parameter, at)]);
    const y = padded(rangeOf([loss, ...curve.map(([, height]) => height)]), 0.12);
    const xLabel = engine.layout[parameter].name;
    const yTicks = (range, count) => ticksFor(range, count).filter(([height]) => height >= 0);
    const chart = new Chart(this.canvas, { x, y, xLabel, yLabel: "loss", yTicks });
    const here = chart.at(value, loss);
    const there = chart.at(next, engine.lossWith(parameter, next));
    const isLong = Math.abs(there[0] - here[0]) > 2 * chart.em;
    chart.inside(() => {
      chart.line(
        curve.map((point) => chart.at(...point)),
        COLOURS.blue,
        0.18,
      );
      this.#drawTrail(chart, run, parameter);
      const straight = x.map((at) => chart.at(at, loss + slope * (at - value)));
      chart.line(straight, COLOURS.accent, 0.13, true);
      if (nudge) drawNudge(chart, step);
      if (next !== value) {
        chart.line([[there[0], here[1]], there], COLOURS.muted, 0.06, true);
        chart.marker(there, 0.32, "white", { edgeWidth: 0.12 });
        if (isLong) chart.arrow(here, [there[0], here[1]], COLOURS.ink);
      }
      chart.marker(here, 0.34, COLOURS.ink);
    });
    if (isLong) {
      const middle = [(here[0] + there[0]) / 2, here[1] - 0.7 * chart.em];
      chart.text("step", middle, { colour: COLOURS.ink, plate: true });
    }
    const heading = [(chart.left + chart.right) / 2, chart.top + 0.3 * chart.em];
    const style = { colour: COLOURS.accent, bold: true, plate: true, size: 0.95 };
    chart.text(`slope ${rounded(slope)}`, heading, style);
    if (nudge) this.#drawCloseUp(engine, step, Math.ceil(samples / 4));
  }

  clear() {
    for (const canvas of [this.canvas, this.closeUpCanvas]) canvas.width = 0;
  }

  /** The range of values to show. It stays if it can, so that the dot moves and not the bowl. */
  #window(run, { parameter, value, next, nudge }) {
    const { data, layout, setup } = run.engine;
    const { neuron, input } = layout[parameter];
    const readsData = input !== null && (neuron < setup.hidden || !setup.hidden);
    const inputSize = readsData ? data.largestInput(input) : 1; // large inputs make narrow bowls
    const [low, high] = rangeOf([value, next, nudge?.value ?? value]);
    const margin = Math.max(
      0.4 * (high - low),
      0.5 * Math.abs(value),
      1.5 / Math.max(inputSize, 1),
    );

    const [from, to] = this.shown?.range ?? [];
    const edge = 0.12 * (to - from);
    const suits = from + edge < low && high < to - edge && to - from < 20 * margin;
    if (!suits || this.shown.run !== run || this.shown.parameter !== parameter) {
      this.shown = { run, parameter, range: [low - margin, high + margin] };
    }
    return this.shown.range;
  }

  /** The last few steps, as far back as no other parameter moved: only those lie on this curve. */
  #drawTrail(chart, run, parameter) {
    const now = run.parametersAt(run.steps);
    const places = [];
    for (let step = run.steps; step >= Math.max(0, run.steps - TRAIL_STEPS); step--) {
      const then = run.parametersAt(step);
      if (then.some((value, i) => i !== parameter && value !== now[i])) break;
      places.push(chart.at(then[parameter], run.losses[step]));
    }
    chart.line(places, COLOURS.muted, 0.07);
    for (const place of places) chart.marker(place, 0.17, COLOURS.muted, { edge: COLOURS.muted });
  }

  #drawCloseUp(engine, step, samples) {
    const { parameter, value, loss, nudge } = step;
    const x = [value - 0.45 * nudge.eps, value + 1.45 * nudge.eps];
    const curve = evenlySpaced(x, samples).map((at) => [at, engine.lossWith(parameter, at)]);
    const y = padded(rangeOf([loss, nudge.loss, ...curve.map(([, height]) => height)]), 0.3);
    const chart = new Chart(this.closeUpCanvas, { x, y });
    chart.line(
      curve.map((point) => chart.at(...point)),
      COLOURS.blue,
      0.18,
    );
    const [here, nudged] = [chart.at(value, loss), chart.at(nudge.value, nudge.loss)];
    chart.line([here, nudged], COLOURS.accent, 0.13, true);
    drawNudge(chart, step);
    chart.marker(here, 0.34, COLOURS.ink);

    const { em, width, height } = chart;
    const style = { colour: COLOURS.ink };
    const outside = nudged[1] < here[1] ? 0.9 * em : -0.9 * em;
    chart.text("The nudge, close up", [width / 2, 0.9 * em], { ...style, bold: true });
    chart.text(
      `eps ${rounded(nudge.eps)}`,
      [(here[0] + nudged[0]) / 2 + em, here[1] + outside],
      style,
    );
    const change = nudge.loss - loss;
    const result = `loss ${change < 0 ? "falls" : "rises"} ${rounded(Math.abs(change), 3)}`;
    chart.text(change === 0 ? "no change in the loss" : result, [width / 2, height - 0.9 * em], {
      colour: COLOURS.accent,
      bold: true,
    });
  }
}

/** The triangle whose rise over its run is the slope. */
function drawNudge(chart, { value, loss, nudge }) {
  const [here, nudged] = [chart.at(value, loss), chart.at(nudge.value, nudge.loss)];
  const corner = [nudged[0], here[1]];
  chart.line([here, corner], COLOURS.ink, 0.1);
  chart.line([corner, nudged], COLOURS.accent, 0.2);
  chart.marker(nudged, 0.28, COLOURS.accent, { edge: COLOURS.accent });
}
