// Reads pasted CSV, or cells copied from a spreadsheet, into a table. It names each row that it
// cannot use.

import { LARGEST_VALUE } from "./data.js";
import { MOST_ROWS } from "./engine.js";
import { clipped, counted } from "./format.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const COMMA_NUMBER = /^[+-]?\d+,\d+$/;
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const MOST_CHARACTERS = 2_000_000;
const MOST_COLUMNS = 200;

/** The records that are not blank, each as { line, cells }. Quotes work as in RFC 4180. */
function splitRecords(text) {
  const firstLine = text
    .trimStart()
    .split("\n", 1)[0]
    .replace(/"[^"]*"/g, "");
  const delimiter = ["\t", ";"].find((mark) => firstLine.includes(mark)) ?? ",";
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${delimiter}\n]*))(${delimiter}|\n|$)`, "y");
  const records = [];
  let line = 1;
  while (cell.lastIndex < text.length) {
    const record = { line, cells: [] };
    for (let end = delimiter; end === delimiter; ) {
      const [whole, quoted, plain, ending] = cell.exec(text);
      record.cells.push((quoted?.replaceAll('""', '"') ?? plain).trim());
      line += whole.split("\n").length - 1;
      end = ending;
    }
    if (record.cells.some(Boolean)) records.push(record);
  }
  return records;
}

/** Turns 1,5 into 1.5, if the sheet shows that its commas are decimal marks. 1,500 does not. */
function withDecimalPoints(records) {
  const cells = records.flatMap((record) => record.cells);
  const hasComma = cells.some((cell) => COMMA_NUMBER.test(cell) && !MAYBE_THOUSANDS.test(cell));
  const hasPoint = cells.some((cell) => NUMBER.test(cell) && cell.includes("."));
  if (!hasComma || hasPoint) return records;
  const withPoint = (cell) => (COMMA_NUMBER.test(cell) ? cell.replace(",", ".") : cell);
  return records.map((record) => ({ ...record, cells: record.cells.map(withPoint) }));
}

/** { names, records }. The first record gives the names if it has no number where others do. */
export function readSheet(text) {
  if (text.length > MOST_CHARACTERS) throw tooMany(text.length, MOST_CHARACTERS, "character");
  const records = withDecimalPoints(splitRecords(text));
  const first = records[0]?.cells ?? [];
  if (first.length > MOST_COLUMNS) throw tooMany(first.length, MOST_COLUMNS, "column");
  const isHeader = first.some(
    (name, column) => name && !NUMBER.test(name) && holdsNumbers(records.slice(1), column),
  );
  if (isHeader) records.shift();
  if (records.length > MOST_ROWS) throw tooMany(records.length, MOST_ROWS, "row");
  const names = first.map((name, column) => (isHeader && name) || `column ${column + 1}`);
  return { names, records };
}

function tooMany(count, most, thing) {
  const [given, limit] = [count, most].map((number) => counted(number, thing));
  return new RangeError(`That is ${given}, and the playground takes ${limit}.`);
}

/** Whether most of a column's cells that are not blank are numbers. */
export function holdsNumbers(records, column) {
  const cells = records.map((record) => record.cells[column]).filter(Boolean);
  return cells.filter((cell) => NUMBER.test(cell)).length > cells.length / 2;
}

/** The two values that a target takes, in order, or null if it is an amount. */
function classesOf(sheet, records, column) {
  const cells = records.map((record) => record.cells[column]);
  if (holdsNumbers(sheet.records, column)) {
    const values = [...new Set(cells.map(Number))].sort((a, b) => a - b);
    return values.length === 2 ? values : null;
  }
  const labels = [...new Set(cells)].sort();
  if (labels.length === 2) return labels;
  const examples = labels.slice(0, 4).map((label) => `“${clipped(label)}”`);
  throw new RangeError(
    `The target must be numbers such as 1234.5, or words for two classes. ` +
      `“${clipped(sheet.names[column])}” has ` +
      `${counted(labels.length, "different word")}, such as ${examples.join(", ")}.`,
  );
}

/** Why a record cannot be used, or null. */
function problemWith({ cells }, names, columns, numeric) {
  if (cells.length !== names.length) {
    return `it has ${counted(cells.length, "cell")}, but the first line has ${names.length}`;
  }
  for (const column of columns) {
    const [name, cell] = [`“${clipped(names[column])}”`, cells[column]];
    if (!cell) return `${name} is blank`;
    if (!numeric.includes(column)) continue;
    if (!NUMBER.test(cell)) return `${name} is “${clipped(cell)}”, not a number such as 1234.5`;
    if (Math.abs(cell) > LARGEST_VALUE) return `${name} is beyond ${LARGEST_VALUE.toExponential()}`;
  }
  return null;
}

/**
 * { table, problems } from these columns of a sheet, the target last. The table has the good rows,
 * or is null if there are none. A RangeError says why a sheet cannot be used at all.
 */
export function tableFrom(sheet, columns) {
  if (sheet.names.length < 2) {
    throw new RangeError("It takes two columns, with commas, semicolons or tabs between them.");
  }
  if (new Set(columns).size < columns.length) {
    throw new RangeError("Choose a different column for each input and for the target.");
  }
  const [inputs, target] = [columns.slice(0, -1), columns.at(-1)];
  const numeric = holdsNumbers(sheet.records, target) ? columns : inputs;
  const [good, problems] = [[], []];
  for (const record of sheet.records) {
    const problem = problemWith(record, sheet.names, columns, numeric);
    if (problem) problems.push(`Line ${record.line}: ${problem}.`);
    else good.push(record);
  }
  if (!good.length) return { table: null, problems };

  const classes = classesOf(sheet, good, target);
  const rows = good.map(({ cells }) => {
    const value = numeric.includes(target) ? Number(cells[target]) : cells[target];
    return [...inputs.map((input) => Number(cells[input])), classes?.indexOf(value) ?? value];
  });
  const names = columns.map((column) => sheet.names[column]);
  return { table: { names, rows, classes: classes?.map(String) ?? null }, problems };
}
