// The loss at each step. The scale is logarithmic once it spans more than a factor of 20.

import { COLOURS, Chart, ticksFor } from "./chart.js";
import { padded, rangeOf } from "./data.js";
import { rounded } from "./format.js";

const MOST_DRAWN = 400; // steps; of more, evenly spaced ones are drawn
const MOST_DOTS = 30;
const SMALLEST_LOSS = 1e-16; // a loss of 0 has no logarithm

function powerTicks(range, count) {
  return ticksFor(range, count, 1).map(([power]) => [power, rounded(10 ** power)]);
}

export function drawLoss(canvas, run) {
  const stride = Math.ceil((run.steps + 1) / MOST_DRAWN);
  const steps = [];
  for (let step = 0; step < run.steps; step += stride) steps.push(step);
  steps.push(run.steps);

  const recorded = run.engine.data.heldOutRows ? [run.losses, run.heldOutLosses] : [run.losses];
  let curves = recorded.map((losses) => steps.map((step) => losses[step]));
  const [least, most] = rangeOf(curves.flat());
  const logarithmic = most > 20 * Math.max(least, SMALLEST_LOSS);
  if (logarithmic) {
    curves = curves.map((curve) => curve.map((loss) => Math.log10(Math.max(loss, SMALLEST_LOSS))));
  }
  const chart = new Chart(canvas, {
    x: [0, 1.03 * Math.max(run.steps, 10)],
    y: logarithmic ? padded(rangeOf(curves.flat()), 0.08) : [0, 1.1 * most || 1],
    xLabel: "step",
    wholeX: true,
    yTicks: logarithmic ? powerTicks : ticksFor,
  });
  curves.forEach((curve, heldOut) => {
    const places = curve.map((value, i) => chart.at(steps[i], value));
    const colour = heldOut ? COLOURS.accent : COLOURS.blue;
    chart.line(places, colour, 0.15, heldOut === 1);
    for (const place of steps.length <= MOST_DOTS ? places : places.slice(-1)) {
      chart.marker(place, 0.2, colour, { edge: colour });
    }
  });
}
