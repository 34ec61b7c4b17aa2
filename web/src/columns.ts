// Which of a table's fields people see, and the order and choice of its rows.

import type { Cell, Field, Table } from "./api";

export interface Column {
  field: Field;
  index: number;
  /** Its own index, and those of the fields that continue it. */
  parts: number[];
  isNumeric: boolean;
}

export interface RowChoice {
  filter: string;
  /** A field's key. */
  sort: string | undefined;
  descending: boolean;
}

export const isName = (field: Field): boolean => field.unit === "label" || field.unit === "symbol";

/** As on the command line, a column of blanks and zeros is shown only if it is essential. */
export function chooseColumns(table: Table, showsAll: boolean): Column[] {
  const columns: Column[] = [];
  table.fields.forEach((field, index) => {
    const last = columns.at(-1);
    if (field.continues && last) {
      last.parts.push(index);
    } else {
      columns.push({
        field,
        index,
        parts: [index],
        isNumeric: table.rows.some((row) => typeof row[index] === "number"),
      });
    }
  });
  const isWorthShowing = ({ field, index }: Column): boolean =>
    field.priority === "essential" ||
    (field.priority !== "data" && table.rows.some((row) => Boolean(row[index])));
  return showsAll ? columns : columns.filter(isWorthShowing);
}

const natural = new Intl.Collator("en", { numeric: true });

function compare(left: string | number, right: string | number): number {
  if (typeof left === "number" && typeof right === "number") return left - right;
  return natural.compare(String(left), String(right));
}

/** Blanks go last in either order. */
export function compareCells(left: Cell, right: Cell, descending: boolean): number {
  if (left === null || right === null) return Number(left === null) - Number(right === null);
  return descending ? compare(right, left) : compare(left, right);
}

/** The rows with the filter in some text of theirs. */
export function chooseRows(table: Table, { filter, sort, descending }: RowChoice): Cell[][] {
  const wanted = filter.toLowerCase();
  const rows = table.rows.filter(
    (row) =>
      wanted === "" ||
      row.some((cell) => typeof cell === "string" && cell.toLowerCase().includes(wanted)),
  );
  const column = table.fields.findIndex((field) => field.key === sort);
  if (column < 0) return rows;
  return rows.sort((first, second) =>
    compareCells(first[column] ?? null, second[column] ?? null, descending),
  );
}
