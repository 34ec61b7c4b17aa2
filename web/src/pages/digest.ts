// Lets people sort and filter a table that the server drew.

import { compareCells } from "../columns";
import { el, fill, filterField } from "../dom";

const FEWEST_ROWS_TO_FILTER = 16;

function valueOf(row: HTMLTableRowElement, column: number): string | number | null {
  const cell = row.cells[column];
  const number = cell?.dataset["value"];
  if (number !== undefined) return Number(number);
  return cell?.textContent ? cell.textContent : null;
}

export function enlivenDigest(table: HTMLTableElement): void {
  const headings = [...table.querySelectorAll("th")];
  const rows = [...table.rows].slice(1);
  if (rows.length < 2) return;
  headings.forEach((heading, column) => {
    const isAmount = rows.some((row) => typeof valueOf(row, column) === "number");
    const click = (): void => {
      const descending = heading.ariaSort === null ? isAmount : heading.ariaSort === "ascending";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      const sorted = [...rows].sort((first, second) =>
        compareCells(valueOf(first, column), valueOf(second, column), descending),
      );
      table.tBodies[0]?.append(...sorted);
    };
    const title = "Sort the rows shown";
    fill(heading, el("button", { type: "button", title, on: { click } }, heading.textContent));
  });
  if (rows.length < FEWEST_ROWS_TO_FILTER) return;
  const filter = filterField("Filter rows", (text) => {
    for (const row of rows)
      row.hidden = !row.textContent.toLowerCase().includes(text.toLowerCase());
  });
  table.closest(".card")?.querySelector("h2")?.after(filter);
}
