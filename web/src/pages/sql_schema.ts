// The tables and columns beside the SQL console.

import { recordOf, type Table } from "../api";
import { el, filterField } from "../dom";

const EVERYDAY = ["kernels", "memcpys", "memsets", "api_calls", "ranges"];

interface SqlTable {
  meaning: string;
  columns: { name: string; type: string; meaning: string }[];
}

function groupColumns(schema: Table): Map<string, SqlTable> {
  const tables = new Map<string, SqlTable>();
  for (const row of schema.rows) {
    const record = recordOf(schema, row);
    const text = (key: string): string => String(record[key] ?? "");
    const table = tables.get(text("table")) ?? { meaning: text("table_meaning"), columns: [] };
    table.columns.push({ name: text("column"), type: text("type"), meaning: text("meaning") });
    tables.set(text("table"), table);
  }
  return tables;
}

function tableEntry(
  name: string,
  { meaning, columns }: SqlTable,
  insert: (text: string) => void,
): HTMLElement {
  const buttons = columns.map((column) =>
    el(
      "button",
      { type: "button", title: column.meaning, on: { click: () => insert(column.name) } },
      column.name,
      el("span", { class: "muted" }, column.type.toLowerCase()),
    ),
  );
  return el(
    "details",
    {
      open: name === EVERYDAY[0],
      "data-words": [name, ...columns.map((column) => column.name)].join(" ").toLowerCase(),
    },
    el("summary", { title: meaning }, name),
    ...buttons,
  );
}

/** A click on a column gives its name to `insert`. */
export function schemaList(schema: Table, insert: (text: string) => void): HTMLElement[] {
  const tables = [...groupColumns(schema)];
  const entriesOf = (isEveryday: boolean): HTMLElement[] =>
    tables
      .filter(([name]) => EVERYDAY.includes(name) === isEveryday)
      .map(([name, table]) => tableEntry(name, table, insert));
  const [everyday, others] = [entriesOf(true), entriesOf(false)];
  const search = filterField("Find a table or column", (text) => {
    for (const entry of [...everyday, ...others])
      entry.hidden = !entry.dataset["words"]?.includes(text.toLowerCase());
  });
  return [search, el("h3", {}, "Events"), ...everyday, el("h3", {}, "Other tables"), ...others];
}
