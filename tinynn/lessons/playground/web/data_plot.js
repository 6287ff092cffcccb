// The points, over the model's boundary or curve. A click, or Enter at the cursor, edits them.
// The points seldom change and are slow to draw, so they have a canvas of their own, on top.

import { COLOURS, Chart, Sketch } from "./chart.js";
import { evenlySpaced, rangeOf } from "./data.js";
import { clipped } from "./format.js";
import { colourOf, outline, shade } from "./maps.js";

const LEAST_CONTRAST = 0.01; // outputs that are closer cross the halfway mark only by accident
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class DataPlot {
  /** `onClick` gets the two values under a click, and the nearest row's number or -1. */
  constructor(answersCanvas, canvas, onClick, redraw) {
    this.answersCanvas = answersCanvas;
    this.canvas = canvas;
    this.cursor = null; // the keyboard's, once it has been used
    const click = (place) => {
      const values = this.chart.valuesAt(place);
      if (values) onClick(this.#tidied(values), this.#nearestRow(place));
    };
    canvas.addEventListener("click", (event) => click([event.offsetX, event.offsetY]));
    canvas.addEventListener("keydown", (event) => {
      const isClick = event.key === "Enter" || event.key === " ";
      if (!isClick && !Object.hasOwn(ARROW_KEYS, event.key)) return;
      event.preventDefault();
      this.#moveCursor(ARROW_KEYS[event.key] ?? [0, 0]);
      if (isClick) click(this.cursor);
      redraw();
    });
    canvas.addEventListener("blur", () => {
      this.cursor = null;
      redraw();
    });
  }

  /** `outputs` are the output neuron's over data.grid(side). `markedRow` gets a ring. */
  draw(engine, outputs, side, markedRow) {
    const data = (this.data = engine.data);
    const [x, y] = data.view;
    const [xLabel, yLabel] = data.table.names.map((name) => clipped(name));
    const chart = (this.chart = new Chart(this.answersCanvas, { x, y, xLabel, yLabel }));
    const answers = Float64Array.from(outputs, (output) => data.unscaled(output));
    chart.inside(() => {
      if (data.inputs === 2) this.#drawBoundary(engine, answers, side);
      else this.#drawCurve(answers);
    });

    const onTop = [data, markedRow, this.cursor, ...chart.frame, devicePixelRatio];
    if (onTop.every((part, i) => part === this.onTop?.[i])) return;
    this.onTop = onTop;
    const sketch = new Sketch(this.canvas);
    this.#drawPoints(sketch);
    if (markedRow) sketch.marker(chart.at(...markedRow), 0.8, "transparent", { edgeWidth: 0.16 });
    if (this.cursor) this.#drawCursor(sketch);
  }

  #drawBoundary(engine, answers, side) {
    const { chart, data } = this;
    const [low, high] = data.targetRange;
    shade(chart, chart.frame, answers, data.targetRange, 0.42);
    const [least, most] = rangeOf(answers);
    if (engine.setup.output === "step") {
      outline(chart, chart.frame, engine.outputSums(data.grid(side)), 0, 0.13); // no staircase
    } else if (most - least > LEAST_CONTRAST * (high - low)) {
      outline(chart, chart.frame, answers, (low + high) / 2, 0.13);
    }
  }

  #drawCurve(answers) {
    const { chart } = this;
    const inputs = evenlySpaced(chart.x, answers.length);
    chart.line(
      inputs.map((input, i) => chart.at(input, answers[i])),
      COLOURS.accent,
      0.2,
    );
    const [least, most] = rangeOf(answers);
    const style = { colour: COLOURS.accent, plate: true };
    const middle = (chart.left + chart.right) / 2;
    if (most < chart.y[0])
      chart.text("↓ the model is below", [middle, chart.bottom - chart.em], style);
    if (least > chart.y[1])
      chart.text("↑ the model is above", [middle, chart.top + chart.em], style);
  }

  /** Classes differ in shape as well as colour. Held-out points are hollow. */
  #drawPoints(sketch) {
    const { chart, data } = this;
    const coloured = data.inputs === 2 || data.table.classes;
    // Small, so that they leave the boundary in view. A curve runs through them, so smaller still.
    const size = (data.inputs === 2 ? 1.15 : 0.7) / data.table.rows.length ** 0.28;
    const radius = Math.max(0.06, Math.min(size, 0.55));
    for (const rows of [data.training, data.heldOut]) {
      for (const row of rows) {
        const colour = coloured ? colourOf(row.at(-1), data.targetRange) : COLOURS.blue;
        const square = Boolean(data.table.classes) && row.at(-1) === 1;
        const place = chart.at(row[0], row[1]);
        const edge = coloured ? COLOURS.ink : colour;
        sketch.marker(place, radius, colour, { square, edge });
        if (rows === data.heldOut) sketch.marker(place, 0.6 * radius, "white", { square, edge });
      }
    }
  }

  #drawCursor(sketch) {
    const [x, y] = this.cursor;
    const arm = sketch.em;
    sketch.line([[x - arm, y], [x + arm, y], null, [x, y - arm], [x, y + arm]], COLOURS.ink);
  }

  #moveCursor([across, down]) {
    const { left, right, top, bottom, em } = this.chart;
    const [x, y] = this.cursor ?? [(left + right) / 2, (top + bottom) / 2];
    this.cursor = [
      Math.max(left, Math.min(x + across * em, right)),
      Math.max(top, Math.min(y + down * em, bottom)),
    ];
  }

  /** With no more digits than a click can mean, which keeps the link and the Python short. */
  #tidied(values) {
    return values.map((value, i) => {
      const [low, high] = this.data.view[i];
      const unit = 10 ** Math.floor(Math.log10((high - low) / 200));
      return Number((Math.round(value / unit) * unit).toPrecision(15));
    });
  }

  #nearestRow([x, y]) {
    const distances = this.data.table.rows.map((row) => {
      const [rowX, rowY] = this.chart.at(row[0], row[1]);
      return Math.hypot(rowX - x, rowY - y);
    });
    const least = Math.min(...distances);
    return least < 1.5 * this.chart.em ? distances.indexOf(least) : -1;
  }
}
