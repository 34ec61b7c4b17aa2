import type { TraceStatus } from "./api";
import { type Child, el, prose } from "./dom";

const KEYS: Record<string, [keys: string[], action: string][]> = {
  Everywhere: [
    [["1", "…", "8"], "Go to a page"],
    [["T"], "Light or dark"],
    [["?"], "These keys"],
  ],
  Timeline: [
    [["W", "S"], "Zoom in and out"],
    [["A", "D"], "Pan"],
    [["Home"], "Show the whole trace"],
    [["/"], "Search"],
    [["N"], "Next match; with Shift, the previous"],
    [["K"], "Select the slowest kernel"],
    [["←", "→", "↑", "↓"], "Select a neighbour"],
    [["F"], "Zoom to the selection"],
    [["L"], "Go to its launch, or to what it launched"],
    [["M"], "Sum up its span, or that of the view"],
    [["C"], "Highlight the critical path"],
    [["Esc"], "Select nothing"],
  ],
  SQL: [
    [["Ctrl", "Enter"], "Run the query"],
    [["Esc"], "Cancel it"],
  ],
};

function showDialog(title: string, ...content: Child[]): void {
  const close = (): void => {
    dialog.close();
  };
  const dialog = el(
    "dialog",
    { "aria-label": title },
    el(
      "div",
      { class: "toolbar" },
      el("h2", {}, title),
      el("button", { type: "button", on: { click: close } }, "Close"),
    ),
    ...content,
  );
  dialog.addEventListener("close", () => {
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
}

export function showKeys(): void {
  const groups = Object.entries(KEYS).flatMap(([place, entries]) => [
    el("h3", {}, place),
    el(
      "dl",
      { class: "facts keys" },
      ...entries.flatMap(([keys, action]) => [
        el("dt", {}, ...keys.map((key) => (key === "…" ? key : el("kbd", {}, key)))),
        el("dd", {}, action),
      ]),
    ),
  ]);
  showDialog("Keys", ...groups);
}

export function showRemarks({ warnings, clock_notes }: TraceStatus): void {
  showDialog(
    "About this trace",
    ...warnings.map((text) => el("p", { class: "notice" }, ...prose(text))),
    ...clock_notes.map((text) => el("p", {}, ...prose(text))),
  );
}
