// The next step for one parameter, in numbers, beside the lines of C that work them out.

import { element } from "./dom.js";
import { counted, operand, rounded } from "./format.js";

/** What the engine finds on the next step. `nudge` is null for backpropagation. */
export function nextStep(run, parameter) {
  const { engine, settings } = run;
  const { slopes, next } = engine.preview(settings);
  const value = engine.parameters[parameter];
  const step = { parameter, value, loss: run.loss, slopes, slope: slopes[parameter], nudge: null };
  step.next = run.canLearn ? next[parameter] : value;
  if (settings.method !== "backprop") {
    const nudged = Math.fround(value + Math.fround(settings.eps));
    step.nudge = { eps: settings.eps, value: nudged, loss: engine.lossWith(parameter, nudged) };
  }
  return step;
}

/** Fills a list with the working. Backpropagation's is for one training row. */
export function showArithmetic(list, run, step, row) {
  const lines = step.nudge ? nudgingLines(run, step) : backpropLines(run, step, row);
  lines.push(descentLine(run, step));
  list.replaceChildren(...lines.map((line) => listItem(run.engine, line)));
}

// Each line is { title, working, result, file, code }, where `code` is how its line of C begins.

function nudgingLines({ engine }, { parameter, value, loss, slope, nudge }) {
  const { name, input } = engine.layout[parameter];
  // Nine digits tell any two float32s apart, where seven would show a slope from no change.
  const looksUnchanged = loss !== nudge.loss && rounded(loss, 7) === rounded(nudge.loss, 7);
  const [before, after] = [loss, nudge.loss].map((each) => rounded(each, looksUnchanged ? 9 : 7));
  const file = engine.setup.hidden ? "layer.c" : "neuron.c";
  const neuronCode = input === null ? "slopes->bias = (" : "slopes->weights[i] = (";
  return [
    {
      title: "Measure",
      working: `With ${name} = ${rounded(value, 6)}, the loss is`,
      result: before,
      file,
      code: "float before =",
    },
    {
      title: "Nudge",
      working: `With ${name} = ${rounded(value, 6)} + ${rounded(nudge.eps)}, it is`,
      result: after,
      file,
      code: "*parameter = saved + eps",
    },
    {
      title: "Slope",
      working: `(${after} − ${before}) / ${rounded(nudge.eps)} =`,
      result: rounded(slope, 6),
      file,
      code: engine.setup.hidden ? "return (nudged - before)" : neuronCode,
    },
  ];
}

function backpropLines({ engine }, { parameter, slope }, row) {
  const { data, layout, parameters, setup } = engine;
  const { neuron, input } = layout[parameter];
  const x = data.x.slice(row * data.inputs, (row + 1) * data.inputs);
  const outputs = engine.predict(x).map(([output]) => output);
  const shares = engine.exactSlopes(row, 1);
  const find = (n, i) => layout.findIndex((each) => each.neuron === n && each.input === i);
  const deltaOf = (n) => shares[find(n, null)]; // for one row, a bias's slope is the delta
  const steepnessOf = (n) => operand(engine.steepness(n, outputs[n]));

  const last = setup.hidden;
  const error = `${rounded(outputs[last])} − ${operand(data.y[row])}`;
  const lines = [
    {
      title: "Delta",
      working: `2 × (${error}) × ${steepnessOf(last)} =`,
      result: rounded(deltaOf(last)),
      file: "layer.c",
      code: `float delta = 2 * (output - data->y[row]) * ${last ? "network" : "steepness"}`,
    },
  ];
  if (neuron < last) {
    const weight = operand(parameters[find(last, neuron)]);
    lines.push({
      title: "Hand back",
      working: `${rounded(deltaOf(last))} × ${weight} × ${steepnessOf(neuron)} =`,
      result: rounded(deltaOf(neuron)),
      file: "layer.c",
      code: "float hidden_delta =",
    });
  }
  const inputValue = input === null ? 1 : (last && neuron === last ? outputs : x)[input];
  const product = `${rounded(deltaOf(neuron))} × ${operand(inputValue)}`;
  const share = `${product} = ${rounded(shares[parameter])}`;
  lines.push({
    title: "Slope",
    working: `${share} for this row. The mean of ${counted(data.trainingRows, "row")} is`,
    result: rounded(slope),
    file: "layer.c",
    code: input === null ? "slopes->bias +=" : "slopes->weights[i] +=",
  });
  return lines;
}

function descentLine(run, { parameter, value, slope, next, nudge }) {
  const { name, input } = run.engine.layout[parameter];
  const moves = run.canLearn && run.isTrained(parameter);
  const move = `${rounded(run.settings.rate)} × ${operand(slope, 6)}`;
  return {
    title: "Step",
    working: moves ? `${rounded(value, 6)} − ${move} =` : `None: ${name} stays at`,
    result: rounded(next, 6),
    file: nudge && !run.engine.setup.hidden ? "neuron.c" : "layer.c",
    code: input === null ? "neuron->bias -=" : "neuron->weights[i] -=",
  };
}

function listItem(engine, { title, working, result, file, code }) {
  const source = engine
    .source(file)
    .split("\n")
    .map((line) => line.trim());
  const number = source.findIndex((line) => line.startsWith(code));
  const sum = element(
    "p",
    {},
    element("b", {}, title),
    ` ${working} `,
    element("strong", {}, result),
  );
  if (number < 0) return element("li", {}, sum); // somebody has changed that line, and rebuilt
  const where = element("small", {}, `${file}:${number + 1}`);
  const words = source[number].split(" ").flatMap((word) => [element("span", {}, word), " "]);
  const quote = element("p", { className: "source" }, element("code", {}, ...words), where);
  return element("li", {}, sum, quote);
}
