// A sweep's rows as a grid. Keys that move together make one dimension.

/** @typedef {{label: string, values: string[], placeOf: number[]}} Dimension */

/**
 * @param {Schema.SweepResult} sweep
 * @returns {Dimension[]}
 */
function dimensionsOf({ keys, rows }) {
  const distinct = (/** @type {number[]} */ some) =>
    new Set(rows.map((row) => JSON.stringify(some.map((key) => row.values[key]))));
  /** @type {number[][]} */
  const groups = [];
  keys.forEach((_, key) => {
    // In a grid, every value of one key meets every value of another.
    const paired = groups.find(
      (group) => distinct([...group, key]).size < distinct(group).size * distinct([key]).size,
    );
    if (paired) paired.push(key);
    else groups.push([key]);
  });
  return groups.map((group) => {
    const names = rows.map((row) => group.map((key) => row.values[key]).join(', '));
    const places = new Map([...new Set(names)].map((name, i) => [name, i]));
    const label = group.map((key) => keys[key]).join(', ');
    const placeOf = names.map((name) => places.get(name) ?? 0);
    return { label, values: [...places.keys()], placeOf };
  });
}

export class Grid {
  /** @param {Schema.SweepResult} sweep */
  constructor(sweep) {
    this.sweep = sweep;
    this.rows = sweep.rows;
    const all = dimensionsOf(sweep);
    const varied = all.filter((dimension) => dimension.values.length > 1);
    this.dimensions = varied.length > 0 ? varied : all.slice(0, 1);
    this.rowByPlace = new Map(this.rows.map((_, row) => [this.placeOf(row).join(), row]));
  }

  /** @param {number} row */
  placeOf(row) {
    return this.dimensions.map((dimension) => dimension.placeOf[row]);
  }

  /**
   * The row that differs from `row` only as given, if the sweep has it.
   * @param {number} row
   * @param {[dimension: number, place: number][]} changes
   */
  moved(row, ...changes) {
    const place = this.placeOf(row);
    for (const [dimension, to] of changes) place[dimension] = to;
    return this.rowByPlace.get(place.join());
  }

  /** @param {number} row */
  settingsOf(row) {
    return this.sweep.keys.map((key, i) => `${key} = ${this.rows[row].values[i]}`);
  }
}
