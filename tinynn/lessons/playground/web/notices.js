// Says in words why a run has stopped, or is going badly.

import { rangeOf } from "./data.js";
import { counted, rounded, withCommas } from "./format.js";
import { MOST_STEPS } from "./run.js";

const REACH = { sigmoid: [0, 1], tanh: [-1, 1], relu: [0, Infinity] };
const FLAT = 1e-3; // an activation's steepness
const NOTICEABLE = 0.01; // as a share of the loss
const CHECKS = [
  cannotStep,
  outOfReach,
  overshooting,
  saturated,
  misleadingNudge,
  overfitting,
  full,
];

/** The first thing that is wrong, or "". `step` is from nextStep, or null if there are no rows. */
export function noticeFor(run, step) {
  if (!step) return "There are no points yet. Click on the plot to add some, or paste CSV.";
  for (const check of CHECKS) {
    const notice = check(run, step);
    if (notice) return notice;
  }
  return "";
}

function cannotStep(run) {
  if (!Number.isFinite(run.loss)) {
    return "The loss is too large for a float32. Tick Scale, or use smaller weights.";
  }
  if (run.engine.setup.output === "step") {
    return "A step activation is flat, so there is no slope to follow. Set the weights by hand.";
  }
  return {
    diverged:
      "It diverges: each step leaps the valley and lands higher, and the next is too much for a " +
      "float32. Lower the rate or tick Scale, and reset.",
    eps:
      `A float32 keeps about 7 digits, so eps = ${rounded(run.settings.eps)} is too small to ` +
      "change a weight of this size. Raise eps, or use backprop.",
  }[run.obstacle];
}

function outOfReach({ engine }) {
  const [floor, ceiling] = REACH[engine.setup.output] ?? [-Infinity, Infinity];
  const [low, high] = rangeOf(engine.data.y);
  if (floor <= low && high <= ceiling) return "";
  return (
    `A ${engine.setup.output} output cannot reach targets from ${rounded(low, 3)} to ` +
    `${rounded(high, 3)}. Choose the identity output.`
  );
}

function overshooting(run, step) {
  if (run.stages.at(-1).from === run.steps) return ""; // no step has used these settings
  const rose = run.loss > (1 + NOTICEABLE) * run.losses[run.steps - 1];
  if (!rose || run.loss < run.losses[run.stages.at(-1).from]) return "";
  // Slopes that point the wrong way raise the loss at any rate.
  const exact = run.engine.exactSlopes();
  const agreement = exact.reduce(
    (sum, slope, i) => sum + run.isTrained(i) * slope * step.slopes[i],
    0,
  );
  if (agreement < 0) return "";
  return "The loss went up: the step was so long that it overshot the valley. Lower the rate.";
}

/** Whether the first layer is on the flat ends of its activation, while the loss is still high. */
function saturated({ engine, loss }) {
  const { data, setup } = engine;
  const activation = setup.hidden ? setup.activation : setup.output;
  const targets = data.y.slice(0, data.trainingRows);
  const [low, high] = rangeOf(targets);
  if (activation === "identity" || loss <= NOTICEABLE * ((high - low) ** 2 || 1)) return "";
  const firstLayer = engine.predict(data.x.slice(0, data.trainingRows * data.inputs));
  if (setup.hidden) firstLayer.pop();
  const isFlat = (outputs, neuron) =>
    outputs.every((each) => engine.steepness(neuron, each) < FLAT);
  if (!firstLayer.every(isFlat)) return "";
  return (
    `Every row lands where the ${activation} is flat, so there is almost no slope to follow. ` +
    "Tick Scale, or start again with other weights or a lower rate."
  );
}

/** Whether a nudged slope is far from the chain rule's, where that would have moved the loss. */
function misleadingNudge(run, step) {
  if (!step.nudge) return "";
  const { engine, settings } = run;
  const exact = engine.exactSlopes();
  const worthHaving = 1e-3 * run.loss + 1e-5 * run.losses[0];
  for (const [i, slope] of exact.entries()) {
    const wrong = run.isTrained(i) && Math.abs(step.slopes[i] - slope) > 0.5 * Math.abs(slope);
    if (!wrong || settings.rate * MOST_STEPS * slope ** 2 < worthHaving) continue;
    // At a minimum every nudged slope is wrong, but there is nothing to gain.
    const downhill = engine.parameters[i] - (2 * worthHaving) / slope;
    if (!(engine.lossWith(i, downhill) < run.loss - worthHaving)) continue;
    const found =
      `Nudging gives ${engine.layout[i].name} a slope of ${rounded(step.slopes[i], 3)}, not ` +
      `${rounded(slope, 3)}:`;
    const isLost = Math.abs(slope) * settings.eps < 1e-4 * run.loss;
    return isLost
      ? `${found} the nudge is lost in rounding. Raise eps, tick Scale, or use backprop.`
      : `${found} the loss bends within so long a nudge. Lower eps.`;
  }
  return "";
}

function overfitting(run) {
  if (!run.engine.data.heldOutRows) return "";
  const losses = run.heldOutLosses.subarray(0, run.steps + 1);
  const best = losses.indexOf(rangeOf(losses)[0]);
  const rose = losses[run.steps] > 1.3 * losses[best] + NOTICEABLE * run.losses[0];
  if (!rose || run.loss >= run.losses[best]) return "";
  return (
    `Overfitting: since step ${withCommas(best)} the model has done better on its training ` +
    "points, and worse on the hollow ones that were held out."
  );
}

function full(run) {
  if (run.steps < MOST_STEPS) return "";
  return `A run holds ${counted(MOST_STEPS, "step")}. Reset to start another.`;
}
