// The compiled neuron.c and layer.c, behind wasm/bridge.c. Every output, loss, slope and step on
// the page comes from here.

// These mirror bridge.c.
export const ACTIVATIONS = ["identity", "sigmoid", "tanh", "relu", "step"];
export const MOST_HIDDEN = 8;
export const MOST_ROWS = 2000;
export const FINEST_GRID = 160;

/**
 * The parameters in bridge.c's order. Each has a name, its neuron, and which of that neuron's
 * inputs it weighs, or null for a bias. The output neuron's number is `hidden`.
 */
export function listParameters(inputs, hidden) {
  const list = [];
  for (let neuron = 0; neuron <= hidden; neuron++) {
    const readsHidden = hidden > 0 && neuron === hidden;
    const own = readsHidden ? "out" : `h${neuron + 1}`;
    for (let input = 0; input < (readsHidden ? hidden : inputs); input++) {
      const source = `${readsHidden ? "h" : "x"}${input + 1}`;
      list.push({ name: hidden ? `${source}→${own}` : `w${input + 1}`, neuron, input });
    }
    list.push({ name: hidden ? `${own} bias` : "bias", neuron, input: null });
  }
  return list;
}

export class Engine {
  static async load(base64) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const mathLibrary = { exp: Math.exp };
    const { module, instance } = await WebAssembly.instantiate(bytes, { env: mathLibrary });
    return new Engine(module, instance.exports);
  }

  constructor(module, exports) {
    this.module = module;
    this.c = exports;
  }

  /** The text of a file that the module was compiled from. */
  source(name) {
    return new TextDecoder().decode(WebAssembly.Module.customSections(this.module, name)[0]);
  }

  /** Sets the model's shape, and copies in a Dataset's rows. */
  configure(setup, data) {
    this.setup = setup;
    this.data = data;
    this.layout = listParameters(data.inputs, setup.hidden);
    this.parameters = this.#floats("parameters", this.layout.length);
    this.#setOutput(setup.output);
    this.#floats("row_inputs", data.x.length).set(data.x);
    this.#floats("row_targets", data.y.length).set(data.y);
  }

  loss() {
    return this.c.loss(0, this.data.trainingRows);
  }

  heldOutLoss() {
    return this.c.loss(this.data.trainingRows, this.data.heldOutRows);
  }

  /** The loss if one parameter had another value. */
  lossWith(parameter, value) {
    const saved = this.parameters[parameter];
    this.parameters[parameter] = value;
    const loss = this.loss();
    this.parameters[parameter] = saved;
    return loss;
  }

  /** The slopes by backpropagation, over all the training rows or over some of them. */
  exactSlopes(first = 0, rows = this.data.trainingRows) {
    this.c.find_slopes(first, rows, true, 0);
    return this.#floats("slopes", this.layout.length).slice();
  }

  step({ method, rate, eps, trainBias }) {
    this.c.take_step(this.data.trainingRows, method === "backprop", rate, eps, trainBias);
  }

  /** The slopes that a step would follow and the parameters that it would reach. */
  preview(settings) {
    const saved = this.parameters.slice();
    this.step(settings);
    const next = this.parameters.slice();
    this.parameters.set(saved);
    return { next, slopes: this.#floats("slopes", this.layout.length).slice() };
  }

  /** For each neuron, the output neuron last, its outputs for these rows of inputs. */
  predict(points) {
    const count = points.length / this.data.inputs;
    this.#floats("points", points.length).set(points);
    this.c.predict(count);
    const all = this.#floats("point_outputs", (this.setup.hidden + 1) * count);
    return Array.from({ length: this.setup.hidden + 1 }, (_, n) =>
      all.slice(n * count, (n + 1) * count),
    );
  }

  /** The output neuron's weighted sums, which are its outputs under no activation. */
  outputSums(points) {
    this.#setOutput("identity");
    const sums = this.predict(points).at(-1);
    this.#setOutput(this.setup.output);
    return sums;
  }

  steepness(neuron, output) {
    return this.c.steepness(neuron, output);
  }

  #setOutput(output) {
    const codes = [this.setup.activation, output].map((name) => ACTIVATIONS.indexOf(name));
    this.c.configure(this.data.inputs, this.setup.hidden, ...codes);
  }

  /** A view of one of bridge.c's arrays. */
  #floats(name, length) {
    return new Float32Array(this.c.memory.buffer, this.c[name].value, length);
  }
}
