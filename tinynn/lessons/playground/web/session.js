// What the page is showing, and every change that the user can make to it. It knows no elements.

import { Dataset, LARGEST_VALUE } from "./data.js";
import { MOST_ROWS } from "./engine.js";
import { Run } from "./run.js";

const TRAINING_MILLISECONDS = 6; // of each frame; the rest is for drawing

/** Between -1 and 1, with two decimals. Biases start at 0. */
function randomParameters(layout) {
  return layout.map(({ input }) =>
    input === null ? 0 : Math.round(200 * Math.random() - 100) / 100,
  );
}

export class Session {
  constructor(engine, tables) {
    this.engine = engine;
    this.tables = tables;
    this.row = 0; // the training row whose backpropagation is shown
  }

  /** Takes on a state, as link.js describes it. Its steps are repeated over the next frames. */
  open({ lesson, setup, stages, steps, chosen, speed }) {
    Object.assign(this, { lesson, chosen, speed });
    this.#start(setup, stages[0].parameters, stages[0].settings);
    this.replay = steps ? this.run.replay(stages, steps) : null;
  }

  get state() {
    const { lesson, chosen, speed, run } = this;
    return {
      lesson,
      setup: this.engine.setup,
      stages: run.stages,
      steps: run.steps,
      chosen,
      speed,
    };
  }

  get isBusy() {
    return this.running || this.replay !== null;
  }

  /** Takes the steps that are due after so many seconds, or as many as a frame has time for. */
  advance(seconds) {
    const deadline = performance.now() + TRAINING_MILLISECONDS;
    while (this.replay && performance.now() < deadline) {
      if (this.replay.next().done) this.replay = null;
    }
    if (!this.running) return;
    for (this.due += seconds * this.speed; this.due >= 1; this.due--) {
      this.running = this.run.step();
      if (!this.running || performance.now() > deadline) this.due = 1;
    }
  }

  pause() {
    this.running = false;
    this.replay = null;
  }

  toggle() {
    const wasBusy = this.isBusy;
    this.pause();
    this.running = !wasBusy && this.run.canLearn;
    this.due = 1;
  }

  step() {
    this.pause();
    this.run.step();
  }

  rewind(step) {
    this.pause();
    this.run.rewind(Math.max(step, 0));
  }

  setSettings(changes) {
    this.replay = null;
    this.run.setSettings({ ...this.run.settings, ...changes });
  }

  setParameter(parameter, value) {
    this.pause();
    this.chosen = parameter;
    this.run.setParameters(
      Array.from(this.engine.parameters, (old, i) => (i === parameter ? value : old)),
    );
  }

  randomise() {
    this.#start(this.engine.setup, null, this.run.settings);
  }

  /** Starts again, from the same weights if the model keeps its shape. */
  setSetup(changes) {
    const setup = { ...this.engine.setup, ...changes };
    const inputs = this.#tableOf(setup).names.length - 1;
    const sameShape =
      inputs === this.engine.data.inputs && setup.hidden === this.engine.setup.hidden;
    if (!sameShape) this.chosen = 0;
    this.#start(setup, sameShape ? this.run.stages[0].parameters : null, this.run.settings);
  }

  /** `data` is a table or the name of one. Classes and amounts each get the output that suits. */
  setData(data, changes = {}) {
    const hasClasses = Boolean(this.#tableOf({ data }).classes);
    const sameKind = hasClasses === Boolean(this.engine.data.table.classes);
    const output = sameKind ? this.engine.setup.output : hasClasses ? "sigmoid" : "identity";
    this.setSetup({ data, output, ...changes });
  }

  /** Pasted numbers can have any size, so they are scaled, and get settings that suit that. */
  paste(table) {
    this.setData(table, { scale: true, output: table.classes ? "sigmoid" : "identity" });
    this.lesson = null;
    this.randomise();
    this.setSettings({ rate: table.classes ? 1 : 0.1, eps: 0.001, trainBias: true });
  }

  /** `isHigh` chooses the target of a point in the plane. Over one input, its height does. */
  addPoint([across, up], isHigh) {
    const { table, inputs, targetRange } = this.engine.data;
    const height = table.classes ? Number(up >= 0.5) : up;
    const row = inputs === 2 ? [across, up, targetRange[Number(isHigh)]] : [across, height];
    const fits = row.every((value) => Math.abs(value) <= LARGEST_VALUE);
    if (fits && table.rows.length < MOST_ROWS) this.#setRows([...table.rows, row]);
  }

  removePoint(number) {
    this.#setRows(this.engine.data.table.rows.filter((_, i) => i !== number));
  }

  /** The model keeps what it has learned, and goes on running if it was. */
  #setRows(rows) {
    const wasRunning = this.running;
    const setup = { ...this.engine.setup, data: this.engine.data.withRows(rows) };
    this.#start(setup, this.engine.parameters.slice(), this.run.settings);
    if (wasRunning) this.toggle();
  }

  #tableOf({ data }) {
    return typeof data === "string" ? this.tables[data] : data;
  }

  /** Begins a run, from random parameters if none are given. */
  #start(setup, parameters, settings) {
    this.pause();
    const data = new Dataset(this.#tableOf(setup), setup);
    this.engine.configure(setup, data);
    const start = parameters ?? randomParameters(this.engine.layout);
    const trainBias = settings.trainBias || setup.hidden > 0; // as in Python's Network
    this.run = new Run(this.engine, start, { ...settings, trainBias });
    if (this.row >= data.trainingRows) this.row = 0;
  }
}
