// Writes the Python that repeats a run with tinynn.

import { shortest } from "./format.js";

const quoted = JSON.stringify; // on one line, so a user's text cannot leave its comment
const listed = (values) => `[${values.join(", ")}]`;

/** `loader` is the call that gives a built-in data set, or undefined for the user's own. */
export function pythonFor(run, loader) {
  const { setup, data, layout } = run.engine;
  const training = [];
  run.stages.forEach(({ settings, parameters }, stage) => {
    if (parameters) training.push(...modelLines(setup, layout, parameters));
    if (run.stepsIn(stage)) training.push(trainingLine(settings, run.stepsIn(stage)));
  });
  const results = ["print(model.parameters)"];
  if (Number.isFinite(run.loss)) {
    results.push(`print(model.mse(X, y))  # ${shortest(run.loss)} in the playground`);
  }
  if (data.heldOutRows) results.push("print(model.mse(X_held_out, y_held_out))");
  const imports = ["import numpy as np", "import tinynn as tn"].slice(loader ? 1 : 0);
  const paragraphs = [imports, dataLines(data, setup, loader), training, results];
  return `${paragraphs.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function dataLines(data, { scale, holdOut }, loader) {
  const { names, rows, classes } = data.table;
  const lines = [];
  if (loader) {
    lines.push(`X, y = ${loader}`);
  } else {
    lines.push(`# Columns: ${names.map((name) => quoted(name)).join(", ")}`);
    if (classes) lines.push(`# Classes: 0 is ${quoted(classes[0])}, 1 is ${quoted(classes[1])}`);
    lines.push("table = np.array([", ...rows.map((row) => `    ${listed(row)},`), "])");
    lines.push("X, y = table[:, :-1], table[:, -1]");
  }
  if (scale) {
    const inputs = data.scalings.slice(0, -1);
    const [means, spreads] = ["mean", "spread"].map((key) => inputs.map((each) => each[key]));
    const target = data.scalings.at(-1);
    lines.push("# The training rows' means and standard deviations");
    lines.push(`X = (X - ${listed(means)}) / ${listed(spreads)}`);
    if (!classes) lines.push(`y = (y - ${target.mean}) / ${target.spread}`);
  }
  if (holdOut) lines.push("X_held_out, y_held_out = X[1::2], y[1::2]", "X, y = X[::2], y[::2]");
  return lines;
}

function modelLines({ hidden, activation, output }, layout, parameters) {
  const neuron = (number, name, more = "") => {
    const own = parameters.filter((_, i) => layout[i].neuron === number);
    const weights = listed(own.slice(0, -1));
    return `tn.Neuron(${weights}, bias=${own.at(-1)}, activation="${name}"${more})`;
  };
  if (!hidden) return [`model = ${neuron(0, output, ', engine="plain"')}`];
  return [
    "hidden = [",
    ...Array.from({ length: hidden }, (_, number) => `    ${neuron(number, activation)},`),
    "]",
    `output = ${neuron(hidden, output)}`,
    "model = tn.Network.from_neurons([hidden, [output]])",
  ];
}

function trainingLine({ method, rate, eps, trainBias }, steps) {
  const options = [`iterations=${steps}`, `rate=${rate}`, `method="${method}"`];
  if (method !== "backprop") options.push(`eps=${eps}`);
  if (!trainBias) options.push('train="weights"');
  return `history = model.gradient_descent(X, y, ${options.join(", ")})`;
}
