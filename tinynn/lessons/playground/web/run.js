// A training run, which remembers every step so that it can go back.
//
// A run is a list of stages, each { from, settings, parameters }. A new stage begins at step `from`
// whenever the settings change. It has `parameters` if they were set by hand, as the first always
// has. The stages and the count of steps are all that it takes to repeat the run.

import { shortest } from "./format.js";

export const MOST_STEPS = 100_000;
const LARGEST_LOSS = 1e32; // a little more, and its slopes would overflow a float32

export class Run {
  constructor(engine, parameters, settings) {
    this.engine = engine;
    this.count = engine.layout.length;
    this.path = new Float32Array((MOST_STEPS + 1) * this.count);
    this.losses = new Float32Array(MOST_STEPS + 1);
    this.heldOutLosses = new Float32Array(MOST_STEPS + 1);
    this.steps = 0;
    this.stages = [{ from: 0, settings }];
    this.setParameters(parameters);
  }

  get settings() {
    return this.stages.at(-1).settings;
  }

  get loss() {
    return this.losses[this.steps];
  }

  /** Whether there are rows to learn from, and a slope to follow. */
  get canLearn() {
    return this.engine.data.trainingRows > 0 && this.engine.setup.output !== "step";
  }

  /** Nudging takes a pass for each parameter and one more. Backpropagation takes two. */
  get passes() {
    let total = 0;
    this.stages.forEach((stage, i) => {
      total += this.stepsIn(i) * (stage.settings.method === "backprop" ? 2 : this.count + 1);
    });
    return total;
  }

  stepsIn(stage) {
    return (this.stages[stage + 1]?.from ?? this.steps) - this.stages[stage].from;
  }

  parametersAt(step) {
    return this.path.subarray(step * this.count, (step + 1) * this.count);
  }

  isTrained(parameter) {
    return this.settings.trainBias || this.engine.layout[parameter].input !== null;
  }

  setSettings(settings) {
    this.obstacle = null;
    const same = Object.keys(settings).every((key) => settings[key] === this.settings[key]);
    if (!same) this.#stageFromHere().settings = settings;
  }

  setParameters(parameters) {
    this.engine.parameters.set(parameters);
    this.#stageFromHere().parameters = Array.from(this.engine.parameters, shortest);
    this.#record(this.engine.loss());
  }

  /** Takes a step, and says whether it could. If float32 was in the way, `obstacle` says how. */
  step() {
    if (!this.canLearn || this.steps === MOST_STEPS) return false;
    if (this.#nudgeIsLost()) return this.#refuse("eps");
    this.engine.step(this.settings);
    const loss = this.engine.loss();
    const finite = loss < LARGEST_LOSS && this.engine.parameters.every(Number.isFinite);
    if (!finite) return this.#refuse("diverged");
    if (this.#nudgeIsLost()) return this.#refuse(loss > this.losses[0] ? "diverged" : "eps");
    this.steps++;
    this.#record(loss);
    return true;
  }

  /** Goes back to an earlier step. The settings stay as they are. */
  rewind(step) {
    const settings = this.settings;
    this.steps = step;
    this.stages = this.stages.filter((stage) => stage.from <= step);
    this.engine.parameters.set(this.parametersAt(step));
    this.setSettings(settings);
  }

  /** Repeats another run, and yields after each step so that the page can be drawn meanwhile. */
  *replay(stages, steps) {
    for (const [i, stage] of stages.entries()) {
      this.setSettings(stage.settings);
      if (stage.parameters) this.setParameters(stage.parameters);
      while (this.steps < (stages[i + 1]?.from ?? steps)) {
        if (!this.step()) return;
        yield;
      }
    }
  }

  #stageFromHere() {
    if (this.stages.at(-1).from < this.steps) {
      this.stages.push({ from: this.steps, settings: this.settings });
    }
    return this.stages.at(-1);
  }

  #record(loss) {
    this.obstacle = null;
    this.parametersAt(this.steps).set(this.engine.parameters);
    this.losses[this.steps] = loss;
    this.heldOutLosses[this.steps] = this.engine.heldOutLoss();
  }

  #refuse(obstacle) {
    this.engine.parameters.set(this.parametersAt(this.steps));
    this.obstacle = obstacle;
    return false;
  }

  /** Whether eps is too small to change some parameter at all. Python refuses such a step too. */
  #nudgeIsLost() {
    const eps = Math.fround(this.settings.eps);
    const lost = (value, i) => this.isTrained(i) && Math.fround(value + eps) === value;
    return this.settings.method !== "backprop" && this.engine.parameters.some(lost);
  }
}
