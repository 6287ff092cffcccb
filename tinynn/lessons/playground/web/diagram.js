// The model as a diagram: a line for each weight, and for each neuron a map of its own output.

import { COLOURS, Sketch } from "./chart.js";
import { rangeOf } from "./data.js";
import { clipped, rounded } from "./format.js";
import { shade } from "./maps.js";

const MOST_LABELLED = 4; // hidden neurons; with more, only the chosen parameter shows its number
const OUTPUT_RANGES = { sigmoid: [0, 1], tanh: [-1, 1] };

export class Diagram {
  /** `onChoose` gets the parameter under a click: a line's weight, or a neuron's bias. */
  constructor(canvas, onChoose) {
    this.canvas = canvas;
    canvas.addEventListener("click", (event) => {
      const distances = this.layout.map((each) =>
        this.#distance(each, event.offsetX, event.offsetY),
      );
      const least = Math.min(...distances);
      if (least < 1.5 * this.sketch.em) onChoose(distances.indexOf(least));
    });
  }

  /** `maps` has each neuron's outputs over the data's grid. */
  draw(engine, maps, chosen) {
    const { data, setup, parameters } = engine;
    this.layout = engine.layout;
    this.sketch = new Sketch(this.canvas);
    this.#arrange(data.inputs, setup.hidden);

    this.#drawWeights(parameters, chosen);
    this.#drawInputs(data.table.names);
    maps.forEach((outputs, neuron) => {
      const isOutput = neuron === setup.hidden;
      const values = isOutput ? Float64Array.from(outputs, (each) => data.unscaled(each)) : outputs;
      const reach = Math.max(...rangeOf(values).map(Math.abs)) || 1;
      const hiddenRange = OUTPUT_RANGES[setup.activation] ?? [-reach, reach];
      const outputRange = data.inputs === 2 ? data.targetRange : data.view[1];
      const hasChosenBias =
        this.layout[chosen].input === null && this.layout[chosen].neuron === neuron;
      this.#drawNeuron(neuron, values, isOutput ? outputRange : hiddenRange, hasChosenBias);
    });
    this.layout.forEach((parameter, i) => {
      if (i !== chosen && setup.hidden <= MOST_LABELLED)
        this.#label(parameter, parameters[i], false);
    });
    this.#label(this.layout[chosen], parameters[chosen], true);
    if (!setup.hidden) this.#drawFormula(setup.output, parameters);
  }

  /** Gives each input and each neuron a square: { x, y, half }, its centre and half its side. */
  #arrange(inputs, hidden) {
    const { width, height, em } = this.sketch;
    const column = (count, x, half) =>
      Array.from({ length: count }, (_, i) => ({ x, y: (height * (i + 0.5)) / count, half }));
    const gap = hidden <= MOST_LABELLED ? 1.4 * em : 0.3 * em;
    const outputHalf = Math.min(hidden ? 0.095 * width : 0.19 * width, height / 2 - 1.6 * em);
    const hiddenHalf = Math.min((height / hidden - gap) / 2, 0.085 * width);
    this.inputs = column(inputs, 1.3 * em, 1.05 * em);
    this.neurons = [
      ...column(hidden, 0.5 * width, hiddenHalf),
      ...column(1, width - outputHalf - 0.4 * em, outputHalf),
    ];
    if (hidden <= MOST_LABELLED) {
      for (const square of this.neurons.slice(0, -1)) square.y -= 0.45 * em; // room for its bias
    }
  }

  /** The two ends of a weight's line. */
  #ends({ neuron, input }) {
    const readsHidden = neuron > 0 && neuron === this.neurons.length - 1;
    const [from, to] = [(readsHidden ? this.neurons : this.inputs)[input], this.neurons[neuron]];
    return [
      [from.x + from.half, from.y],
      [to.x - to.half, to.y],
    ];
  }

  /** Orange is positive and blue negative. A larger weight is thicker. */
  #drawWeights(parameters, chosen) {
    const weights = [...this.layout.keys()].filter((i) => this.layout[i].input !== null);
    const largest = Math.max(1, ...weights.map((i) => Math.abs(parameters[i])));
    const others = weights.filter((i) => i !== chosen);
    for (const i of weights.includes(chosen) ? [...others, chosen] : others) {
      const ends = this.#ends(this.layout[i]);
      const width = 0.07 + (0.38 * Math.abs(parameters[i])) / largest;
      if (i === chosen) this.sketch.line(ends, "#17212b2e", width + 0.55);
      this.sketch.line(ends, parameters[i] < 0 ? COLOURS.blue : COLOURS.orange, width);
    }
  }

  #drawInputs(names) {
    const { sketch } = this;
    this.inputs.forEach(({ x, y, half }, i) => {
      sketch.marker([x, y], half / sketch.em, "white");
      sketch.text(`x${i + 1}`, [x, y], { colour: COLOURS.ink, size: 1 });
      if (/^x\d?$/.test(names[i])) return;
      sketch.text(clipped(names[i], 14), [x, y + half + 0.7 * sketch.em], { plate: true });
    });
  }

  /** Over two inputs its outputs are shaded, and over one they are a curve. */
  #drawNeuron(neuron, values, [low, high], isChosen) {
    const { sketch } = this;
    const { x, y, half } = this.neurons[neuron];
    const frame = [x - half, y - half, 2 * half, 2 * half];
    sketch.pen.fillStyle = "white";
    sketch.pen.fillRect(...frame);
    if (this.inputs.length === 2) {
      shade(sketch, frame, values, [low, high], 0.8);
    } else {
      const curve = Array.from(values, (value, i) => {
        const up = (2 * (value - low)) / (high - low) - 1;
        const across = (2 * i) / (values.length - 1) - 1;
        return Math.abs(up) <= 1.001 ? [x + half * across, y - 0.9 * half * up] : null;
      });
      sketch.line(curve, COLOURS.accent);
    }
    sketch.pen.strokeStyle = COLOURS.ink;
    sketch.pen.lineWidth = (isChosen ? 0.22 : 0.07) * sketch.em;
    sketch.pen.strokeRect(...frame);
    if (neuron === this.neurons.length - 1) {
      sketch.text("output", [x, y - half - 0.7 * sketch.em], { colour: COLOURS.ink });
    } else {
      // On the side that its outgoing line leaves clear.
      const clear = (y < sketch.height / 2 ? -1 : 1) * (half - 0.4 * sketch.em);
      const place = [x + half + 0.25 * sketch.em, y + clear];
      sketch.text(`h${neuron + 1}`, place, { align: "left", colour: COLOURS.ink });
    }
  }

  #label(parameter, value, isChosen) {
    const style = { colour: COLOURS.ink, bold: isChosen, plate: true, size: isChosen ? 1 : 0.85 };
    if (parameter.input === null) {
      const { x, y, half } = this.neurons[parameter.neuron];
      this.sketch.text(`bias ${rounded(value, 3)}`, [x, y + half + 0.72 * this.sketch.em], style);
      return;
    }
    // Lines from two inputs cross in the middle, and lie furthest apart towards the inputs.
    const [from, to] = this.#ends(parameter);
    const isOutput = parameter.neuron === this.neurons.length - 1;
    let along = 0.5;
    if (this.inputs.length === 2 && !isOutput) along = 0.3;
    if (this.neurons.length > 1 && isOutput) along = 0.65; // past the hidden neurons' names
    const place = from.map((start, k) => start + along * (to[k] - start));
    this.sketch.text(rounded(value, 3), place, style);
  }

  #drawFormula(activation, parameters) {
    const { sketch } = this;
    const terms = Array.from(parameters, (value, i) => {
      const sign = i === 0 ? "" : value < 0 ? " − " : " + ";
      const input = i < this.inputs.length ? ` x${i + 1}` : "";
      return `${sign}${rounded(i === 0 ? value : Math.abs(value), 3)}${input}`;
    });
    const sum = terms.join("");
    const formula = activation === "identity" ? `output = ${sum}` : `${activation}(${sum})`;
    const size = Math.min(1.1, (0.98 * sketch.width) / sketch.textWidth(formula, 1));
    const place = [sketch.width / 2, sketch.height - 0.9 * sketch.em];
    sketch.text(formula, place, { colour: COLOURS.ink, size });
  }

  #distance(parameter, x, y) {
    if (parameter.input === null) {
      const square = this.neurons[parameter.neuron];
      const isInside = Math.max(Math.abs(x - square.x), Math.abs(y - square.y)) <= square.half;
      return isInside ? 0 : Infinity;
    }
    const [[x1, y1], [x2, y2]] = this.#ends(parameter);
    return x1 <= x && x <= x2 ? Math.abs(y1 + ((y2 - y1) * (x - x1)) / (x2 - x1) - y) : Infinity;
  }
}
