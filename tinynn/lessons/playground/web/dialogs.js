// The three dialogs: pasting data, copying text, and reading the C.

import { holdsNumbers, readSheet, tableFrom } from "./csv.js";
import { byId, element, setOptions } from "./dom.js";
import { clipped, counted } from "./format.js";

const MOST_PROBLEMS = 5;

/** Calls `onTable` with the table that the user pastes and accepts. */
export function connectPasteDialog(onTable) {
  const selects = [0, 1, 2].map((i) => byId(`column-${i}`));
  let offered = null; // the names that the selects now list
  let table = null;

  /** The target is the last column, and the inputs are the first that hold numbers. */
  function offerColumns({ names, records }) {
    if (JSON.stringify(names) === offered) return;
    offered = JSON.stringify(names);
    const options = names.map((name, column) => [column, clipped(name)]);
    selects.forEach((select, i) =>
      setOptions(select, i === 1 ? [["", "none"], ...options] : options),
    );
    const target = names.length - 1;
    const numeric = [...names.keys()].filter((i) => i < target && holdsNumbers(records, i));
    [numeric[0] ?? 0, numeric[1] ?? "", target].forEach((column, i) => (selects[i].value = column));
  }

  function read() {
    let problems = [];
    table = null;
    try {
      const sheet = readSheet(byId("csv").value);
      offerColumns(sheet);
      const columns = selects.filter(({ value }) => value).map(({ value }) => Number(value));
      if (sheet.names.length) ({ table, problems } = tableFrom(sheet, columns));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      problems = [error.message];
    }
    const shown = problems.slice(0, MOST_PROBLEMS);
    const unshown = problems.length - shown.length;
    if (unshown) shown.push(`And ${counted(unshown, "more bad row")}.`);
    byId("csv-problems").replaceChildren(...shown.map((text) => element("li", {}, text)));
    const rows = counted(table?.rows.length ?? 0, problems.length ? "good row" : "row");
    Object.assign(byId("use-csv"), { disabled: !table, textContent: `Use ${rows}` });
  }

  for (const input of [byId("csv"), ...selects]) input.addEventListener("input", read);
  byId("use-csv").addEventListener("click", () => onTable(table));
  byId("paste").addEventListener("click", () => {
    read();
    byId("paste-dialog").showModal();
  });
}

/** Shows the text as well as copying it, since a browser or a notebook may refuse the clipboard. */
export async function showCopy(title, text) {
  byId("copy-title").textContent = title;
  byId("copy-text").value = text;
  byId("copy-status").textContent = "Copy this text.";
  byId("copy-dialog").showModal();
  try {
    await navigator.clipboard.writeText(text);
    byId("copy-status").textContent = "It has been copied.";
  } catch {
    byId("copy-text").select();
  }
}

export function connectSourceDialog(engine) {
  function show() {
    // Splitting on a group leaves the comments in the odd places.
    const parts = engine.source(byId("c-file").value).split(/(\/\*.*?\*\/)/s);
    byId("c-text").replaceChildren(
      ...parts.map((text, i) => (i % 2 ? element("span", {}, text) : text)),
    );
    byId("c-text").scrollTop = 0;
  }
  byId("c-file").addEventListener("change", show);
  byId("show-c").addEventListener("click", () => {
    show();
    byId("c-dialog").showModal();
  });
}
