// A table's rows as elements.

import { type Cell, type Field, recordOf, type Table } from "./api";
import { type Column, isName } from "./columns";
import { type Child, el } from "./dom";
import { formatCell } from "./format";

/** Where a cell leads, if anywhere. The row's cells are given by their fields' keys. */
export type CellLink = (field: Field, row: Record<string, Cell>) => string | undefined;

function textOf({ field, parts }: Column, row: Cell[], record: Record<string, Cell>): string {
  // In a table of mixed quantities, a rate is scaled and so brings its unit with it.
  const isRate = record["unit"] === "bytes/s" && field.heading !== field.key;
  if (isRate && field.key === "unit") return "";
  const unit = isRate && field.unit === "real" ? "bandwidth" : field.unit;
  const cells = parts.map((part) => row[part] ?? null);
  // The last sides of a launch shape go without saying if they are 1.
  while (cells.length > 1 && (cells.at(-1) ?? 1) === 1) cells.pop();
  return cells.map((cell) => formatCell(cell, unit)).join(" × ");
}

export class CellMaker {
  private readonly shortNames: Map<string, string>;

  constructor(
    private readonly table: Table,
    private readonly link: CellLink | undefined,
  ) {
    this.shortNames = new Map(table.short_names);
  }

  row(row: Cell[], columns: Column[]): HTMLElement {
    const record = recordOf(this.table, row);
    return el("tr", {}, ...columns.map((column) => this.cell("td", row, record, column)));
  }

  /** A row as a list of its headings and values. */
  card(row: Cell[], columns: Column[]): HTMLElement {
    const record = recordOf(this.table, row);
    const entries = columns
      .filter(({ index }) => row[index] !== null)
      .flatMap((column) => [
        el("dt", {}, headingOf(column.field)),
        this.cell("dd", row, record, column),
      ]);
    return el("dl", { class: "facts" }, ...entries);
  }

  private cell(
    tag: "td" | "dd",
    row: Cell[],
    record: Record<string, Cell>,
    column: Column,
  ): HTMLElement {
    const { field, index } = column;
    const value = row[index] ?? null;
    const whole = value === null ? "" : textOf(column, row, record);
    const target = value === null ? undefined : this.link?.(field, record);
    const isRise = field.key.startsWith("change_") && typeof value === "number" && value > 0;
    const shown = isRise ? `+${whole}` : (this.shortNames.get(whole) ?? whole);
    const content: Child = target === undefined ? shown : el("a", { href: target }, shown);
    const title =
      tag === "td" && value !== null && field.unit !== "prose" ? String(value) : undefined;
    const cell = el(tag, { class: classOf(column), title }, content);
    if (field.unit === "share" && typeof value === "number") {
      cell.classList.add("share");
      cell.style.setProperty("--share", String(Math.min(Math.max(value, 0), 100) / 100));
    }
    return cell;
  }
}

export const headingOf = (field: Field): string => field.heading || field.key;

export function classOf({ field, isNumeric }: Column): string {
  if (isName(field)) return "name";
  if (field.unit === "prose") return "prose";
  return isNumeric ? "numeric" : "words";
}
