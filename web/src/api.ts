// The server's routes, and the shapes that all pages share.

export type Unit =
  | "text"
  | "label"
  | "symbol"
  | "prose"
  | "origin"
  | "id"
  | "count"
  | "nanos"
  | "instant"
  | "bytes"
  | "bandwidth"
  | "percent"
  | "share"
  | "number"
  | "real"
  | "address";
export type Cell = string | number | null;

export interface Field {
  key: string;
  heading: string;
  unit: Unit;
  priority: "essential" | "vital" | "high" | "medium" | "low" | "lowest" | "data";
  /** Shown in the column before it, as the y and z of a grid are. */
  continues: boolean;
}

export interface Table {
  key: string;
  title: string;
  layout: "rows" | "cards";
  empty_reason: string;
  is_shown_empty: boolean;
  is_warning: boolean;
  digest_rows: number;
  notes: string[];
  fields: Field[];
  /** There may be more than were sent. */
  total_rows: number;
  rows: Cell[][];
  short_names: [whole: string, short: string][];
}

export interface TraceStatus {
  generation: number;
  is_unfinished: boolean;
  span_ns: number;
  events: number;
  gpu_ops: number;
  counters: number;
  networks: number;
  warnings: string[];
  clock_notes: string[];
}

export interface Status {
  paths: string[];
  rows_read: number;
  is_growing: boolean;
  /** Null while it is being read. */
  trace: TraceStatus | null;
}

/** Undefined is left out, a boolean is 1 or 0, and a list is joined with commas. */
export type Parameters = Record<string, string | number | boolean | readonly number[] | undefined>;

const LONGEST_QUERY = 2000;

export function encode(parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined)
      query.set(name, String(typeof value === "boolean" ? Number(value) : value));
  }
  return query.toString();
}

/** Rejects with the server's own message. */
async function ask(route: string, parameters: Parameters, signal?: AbortSignal): Promise<Response> {
  const query = encode(parameters);
  const sent =
    query.length > LONGEST_QUERY
      ? fetch(`api/${route}`, { method: "POST", body: query, signal: signal ?? null })
      : fetch(`api/${route}?${query}`, { signal: signal ?? null });
  const response = await sent.catch((error: unknown) => {
    throw isAborted(error)
      ? error
      : new Error("kernlane has stopped, or cannot be reached. See its terminal.");
  });
  if (!response.ok) throw new Error((await response.text()) || response.statusText);
  return response;
}

export async function getJson<Reply>(
  route: string,
  parameters: Parameters = {},
  signal?: AbortSignal,
): Promise<Reply> {
  return (await (await ask(route, parameters, signal)).json()) as Reply;
}

export async function getBytes(
  route: string,
  parameters: Parameters = {},
  signal?: AbortSignal,
): Promise<ArrayBuffer> {
  return (await ask(route, parameters, signal)).arrayBuffer();
}

export function isAborted(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

/** A row's cells by their fields' keys. */
export function recordOf(table: Table, row: readonly Cell[]): Record<string, Cell> {
  return Object.fromEntries(table.fields.map((field, column) => [field.key, row[column] ?? null]));
}
