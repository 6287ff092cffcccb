// Tables, and the rows that the engine trains on.
//
// A table is { names, rows, classes, view }. A row has one or two inputs and then the target, in
// the user's units. `classes` names the targets 0 and 1, or is null for amounts. `view`, if there
// is one, holds the plot's two ranges still while points are added.

export const LARGEST_VALUE = 1e15; // its square still fits in a float32

const UNIT_VIEW = [
  [-1, 1],
  [-1, 1],
];
export const BLANK_TABLES = {
  plane: { label: "Blank: 2 classes", names: ["x1", "x2", "target"], classes: ["0", "1"] },
  curve: { label: "Blank: a curve", names: ["x", "y"], classes: null },
};
for (const table of Object.values(BLANK_TABLES)) {
  Object.assign(table, { rows: [], view: UNIT_VIEW });
}

/** The least and greatest of the finite values, or 0 and 1 if there are none. */
export function rangeOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 1];
}

/** The range with a share of its length added at each end. */
export function padded([low, high], share) {
  const margin = share * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin];
}

export function evenlySpaced([low, high], count) {
  return Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));
}

function meanOf(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The mean and the standard deviation. A constant column is only moved to 0. */
function scalingOf(values) {
  const [low, high] = rangeOf(values);
  const mean = meanOf(values);
  const spread = Math.sqrt(meanOf(values.map((value) => (value - mean) ** 2)));
  return { mean, spread: low < high ? spread : 1 };
}

/** A table made ready for the engine: perhaps scaled, with the training rows first. */
export class Dataset {
  constructor(table, { scale, holdOut }) {
    this.table = table;
    this.inputs = table.names.length - 1;
    this.training = table.rows.filter((_, number) => !holdOut || number % 2 === 0);
    this.heldOut = table.rows.filter((_, number) => holdOut && number % 2 === 1);
    this.trainingRows = this.training.length;
    this.heldOutRows = this.heldOut.length;
    this.scalings = table.names.map((_, column) => {
      const isClass = column === this.inputs && table.classes;
      if (!scale || isClass || !this.trainingRows) return { mean: 0, spread: 1 };
      return scalingOf(this.training.map((row) => row[column]));
    });

    const rows = [...this.training, ...this.heldOut].map((row) => this.scaled(row));
    this.x = rows.flatMap((row) => row.slice(0, -1));
    this.y = rows.map((row) => row.at(-1));

    const rangeOfColumn = (column) => rangeOf(table.rows.map((row) => row[column]));
    const margin = table.rows.length < 10 ? 0.3 : 0.1;
    this.view = table.view ?? [0, 1].map((column) => padded(rangeOfColumn(column), margin));
    this.targetRange = table.classes ? [0, 1] : rangeOfColumn(this.inputs);
    this.grids = new Map();
  }

  scaled(row) {
    return row.map((value, i) => (value - this.scalings[i].mean) / this.scalings[i].spread);
  }

  largestInput(column) {
    const { mean, spread } = this.scalings[column];
    return Math.max(...this.view[column].map((end) => Math.abs(end - mean) / spread));
  }

  /** An output of the model, in the target's own units. */
  unscaled(output) {
    const { mean, spread } = this.scalings[this.inputs];
    return output * spread + mean;
  }

  /** Scaled inputs that cover the view, `side` each way, from the bottom left and row by row. */
  grid(side) {
    if (!this.grids.has(side)) {
      const [across, up] = this.view.map((range) => evenlySpaced(range, side));
      const points =
        this.inputs === 1
          ? across.map((x) => [x])
          : up.flatMap((x2) => across.map((x1) => [x1, x2]));
      this.grids.set(side, Float32Array.from(points.flatMap((point) => this.scaled(point))));
    }
    return this.grids.get(side);
  }

  /** A table of the user's own, with these rows in place of the present ones. */
  withRows(rows) {
    return { names: this.table.names, classes: this.table.classes, rows, view: this.view };
  }
}
