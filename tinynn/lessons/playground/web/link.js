// The page's state as the end of its address, after the #.
//
// A state is { lesson, setup, stages, steps, chosen, speed }. The setup is { data, scale, holdOut,
// hidden, activation, output }, where `data` is a table or the name of one.
// `lesson` is null for pasted data. run.js describes the stages.

import { LARGEST_VALUE } from "./data.js";
import { ACTIVATIONS, MOST_HIDDEN, MOST_ROWS, listParameters } from "./engine.js";
import { MOST_STEPS } from "./run.js";

export function hashFor(state) {
  return `#${encodeURI(JSON.stringify(state)).replaceAll("#", "%23")}`;
}

/** The state in a hash, which may also be a lesson's name alone. Null if it is damaged. */
export function stateFrom(hash, lessons, tables) {
  try {
    const text = decodeURIComponent(hash.slice(1)) || Object.keys(lessons)[0];
    if (Object.hasOwn(lessons, text)) return { ...lessons[text].state, lesson: text };
    const state = JSON.parse(text);
    return isState(state, lessons, tables) ? state : null;
  } catch {
    return null; // it is not JSON, or a part is missing
  }
}

const isBetween = (value, low, high) => typeof value === "number" && low <= value && value <= high;
const isCount = (value, most) => Number.isInteger(value) && isBetween(value, 0, most);
const isText = (value) => typeof value === "string";
const isSwitch = (value) => typeof value === "boolean";
const isValue = (value) => isBetween(value, -LARGEST_VALUE, LARGEST_VALUE);
const isListOf = (list, length, test) =>
  Array.isArray(list) && list.length === length && list.every(test);

function isState({ lesson, setup, stages, steps, chosen, speed }, lessons, tables) {
  const named = isText(setup.data);
  if (named ? !Object.hasOwn(tables, setup.data) : !isTable(setup.data)) return false;
  if (!isSetup(setup)) return false;
  const inputs = (named ? tables[setup.data] : setup.data).names.length - 1;
  const count = listParameters(inputs, setup.hidden).length;
  const inOrder = (stage, i) => (i ? stage.from > stages[i - 1].from : stage.from === 0);
  return (
    (lesson === null || (isText(lesson) && Object.hasOwn(lessons, lesson))) &&
    isCount(steps, MOST_STEPS) &&
    isCount(chosen, count - 1) &&
    isBetween(speed, 1, MOST_STEPS) &&
    Array.isArray(stages[0].parameters) &&
    stages.every((stage, i) => isStage(stage, steps, count, setup.hidden) && inOrder(stage, i))
  );
}

function isSetup({ scale, holdOut, hidden, activation, output }) {
  return (
    [scale, holdOut].every(isSwitch) &&
    isCount(hidden, MOST_HIDDEN) &&
    [activation, output].every((name) => ACTIVATIONS.includes(name)) &&
    activation !== "step"
  );
}

function isStage({ from, settings, parameters }, steps, count, hidden) {
  const isFloat = (value) => isBetween(value, -3.4e38, 3.4e38);
  return (
    isCount(from, steps) &&
    ["forward", "backprop"].includes(settings.method) &&
    [settings.rate, settings.eps].every((value) => isBetween(value, 1e-12, 1000)) &&
    (hidden ? settings.trainBias === true : isSwitch(settings.trainBias)) &&
    (parameters === undefined || isListOf(parameters, count, isFloat))
  );
}

function isTable({ names, rows, classes, view }) {
  const isRange = (range) => isListOf(range, 2, Number.isFinite) && range[0] < range[1];
  return (
    [2, 3].some((length) => isListOf(names, length, isText)) &&
    rows.length <= MOST_ROWS &&
    rows.every((row) => isListOf(row, names.length, isValue)) &&
    (classes === null || isListOf(classes, 2, isText)) &&
    (view === undefined || isListOf(view, 2, isRange))
  );
}
