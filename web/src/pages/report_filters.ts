// The command line's filters and groupings, as fields above a report.

import type { Parameters } from "../api";
import { el } from "../dom";
import type { State } from "../state";

export interface ReportEntry {
  name: string;
  description: string;
  filters: string[];
  groupings: string[];
}

const FIELDS: Record<string, { label: string; hint: string; size: number }> = {
  from: { label: "From", hint: "start", size: 9 },
  to: { label: "To", hint: "end", size: 9 },
  range: { label: "In range", hint: "any", size: 10 },
  device: { label: "GPU", hint: "all", size: 3 },
  stream: { label: "Stream", hint: "all", size: 3 },
  process: { label: "Process", hint: "all", size: 6 },
  match: { label: "Name", hint: "regex", size: 10 },
};
const NANOS: Record<string, number> = {
  s: 1e9,
  ms: 1e6,
  us: 1e3,
  µs: 1e3,
  ns: 1,
  min: 6e10,
  h: 3.6e12,
};

const isTime = (name: string): boolean => name === "from" || name === "to";

function parseTime(text: string): number | undefined {
  const [, amount = "", unit = ""] = /^(\d*\.?\d+)\s*(\S*)$/.exec(text) ?? [];
  const scale = text === "0" ? 1 : NANOS[unit];
  return scale === undefined ? undefined : Math.round(Number(amount) * scale);
}

/** With every digit, since it is read back. */
function writeTime(nanos: number): string {
  const [unit, scale] = Object.entries(NANOS).find(([, size]) => size <= nanos) ?? ["ns", 1];
  return `${nanos / scale}${unit}`;
}

/** What the state asks of this report. The rest is kept in the URL for the others. */
export function questionOf(report: ReportEntry, state: State): Parameters {
  const by = state
    .get("by")
    ?.split(",")
    .filter((key) => report.groupings.includes(key))
    .join(",");
  const filters = report.filters.map((name) => [name, state.get(name) ?? undefined] as const);
  return { ...Object.fromEntries(filters), by: by === "" ? undefined : by };
}

function filterField(
  name: string,
  value: string,
  change: (changes: Parameters) => void,
): HTMLElement {
  const { label, hint, size } = FIELDS[name] ?? { label: name, hint: "", size: 8 };
  const input = el("input", {
    name,
    size,
    placeholder: hint,
    autocomplete: "off",
    spellcheck: "false",
  });
  input.value = isTime(name) && value !== "" ? writeTime(Number(value)) : value;
  input.addEventListener("change", () => {
    const text = input.value.trim();
    const parsed = isTime(name) ? parseTime(text) : text;
    input.setCustomValidity(
      text !== "" && parsed === undefined ? "Give a time with its unit, such as 1.5s." : "",
    );
    if (input.reportValidity()) change({ [name]: text === "" ? undefined : parsed });
  });
  return el("label", {}, label, input);
}

export function filterBar(
  report: ReportEntry,
  state: State,
  change: (changes: Parameters) => void,
): HTMLElement {
  const chosen = new Set(state.get("by")?.split(","));
  const toggles = report.groupings.map((key) => {
    const button = el("button", { type: "button", "aria-pressed": String(chosen.has(key)) }, key);
    button.addEventListener("click", () => {
      if (!chosen.delete(key)) chosen.add(key);
      button.setAttribute("aria-pressed", String(chosen.has(key)));
      change({ by: chosen.size === 0 ? undefined : [...chosen].join(",") });
    });
    return button;
  });
  return el(
    "div",
    { class: "toolbar filters" },
    ...report.filters.map((name) => filterField(name, state.get(name) ?? "", change)),
    toggles.length > 0 &&
      el(
        "span",
        { class: "toggles", role: "group", "aria-label": "Group by" },
        el("span", { class: "muted" }, "By"),
        ...toggles,
      ),
  );
}
