// The SQL console.

import { getJson, type Table } from "../api";
import { el, fill } from "../dom";
import { countOf, formatDuration } from "../format";
import { linkToPlace } from "../links";
import { Loader } from "../loader";
import { type Page, saveState, type State } from "../state";
import { tableView } from "../table";
import { schemaList } from "./sql_schema";

const EXAMPLES: Record<string, string> = {
  "Slowest kernels":
    "SELECT name, start_ns, duration_ns\nFROM kernels\nORDER BY duration_ns DESC\nLIMIT 20",
  "API calls by name":
    "SELECT name, count(*) AS calls, sum(duration_ns) AS total_ns\nFROM api_calls\nGROUP BY name\nORDER BY total_ns DESC",
  "Largest copies":
    "SELECT name, start_ns, duration_ns, bytes\nFROM memcpys\nORDER BY bytes DESC\nLIMIT 20",
  "Longest ranges":
    "SELECT name, start_ns, duration_ns\nFROM ranges\nORDER BY duration_ns DESC\nLIMIT 20",
};

class SqlPage implements Page {
  private readonly schema = new Loader(el("div", { class: "side schema" }));
  private readonly result = new Loader(el("div", { class: "card results" }));
  private readonly editor = el("textarea", { "aria-label": "SQL", rows: 7, spellcheck: "false" });
  private readonly outcome = el("span", { class: "muted", id: "outcome", role: "status" });
  private readonly runButton = el(
    "button",
    { type: "button", class: "primary", title: "Ctrl+Enter", on: { click: () => this.run() } },
    "Run",
  );
  private readonly cancelButton = el(
    "button",
    { type: "button", title: "Esc", disabled: true, on: { click: () => this.cancel() } },
    "Cancel",
  );
  /** The id of the query that the server is working on. */
  private running: number | undefined;

  mount(root: HTMLElement, state: State): void {
    const examples = Object.entries(EXAMPLES).map(([title, text]) =>
      el("button", { type: "button", on: { click: () => this.run(text) } }, title),
    );
    const work = el(
      "div",
      { class: "work" },
      this.editor,
      el(
        "div",
        { class: "toolbar" },
        this.runButton,
        this.cancelButton,
        this.outcome,
        el("span", { class: "toggles examples" }, ...examples),
      ),
      this.result.root,
    );
    root.addEventListener("keydown", (event) => {
      this.takeKey(event);
    });
    // The editor comes first for the Tab key, and the list is drawn to its left.
    fill(root, el("div", { class: "workbench sql" }, work, this.schema.root));
    this.schema.load(async (signal) =>
      schemaList(await getJson("sql/schema", {}, signal), (text) => this.insert(text)),
    );
    this.update(state);
  }

  update(state: State): void {
    const text = state.get("text");
    if (text !== null) {
      this.run(text);
      return;
    }
    this.editor.value ||= Object.values(EXAMPLES)[0] ?? "";
    this.showIdle("Ctrl+Enter runs the query.");
  }

  unmount(): void {
    this.cancel();
    this.schema.cancel();
  }

  private takeKey(event: KeyboardEvent): void {
    if (event.key === "Escape") this.cancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.run();
    }
  }

  private insert(text: string): void {
    this.editor.setRangeText(text, this.editor.selectionStart, this.editor.selectionEnd, "end");
    this.editor.focus();
  }

  private showIdle(message: string): void {
    fill(this.outcome);
    fill(this.result.root, el("p", { class: "empty" }, message));
  }

  private setRunning(id: number | undefined): void {
    this.running = id;
    this.cancelButton.disabled = id === undefined;
  }

  private run(text = this.editor.value): void {
    this.cancel();
    if (this.editor.value !== text) this.editor.value = text;
    saveState({ text });
    const id = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
    const start = performance.now();
    this.setRunning(id);
    fill(this.outcome);
    this.result.load(async (signal) => {
      try {
        const table = await getJson<Table>("sql", { text, id }, signal);
        fill(
          this.outcome,
          `${countOf(table.total_rows, "row")} in ${formatDuration((performance.now() - start) * 1e6)}`,
        );
        return [tableView(table, { link: linkToPlace })];
      } finally {
        if (this.running === id) this.setRunning(undefined);
      }
    });
  }

  private cancel(): void {
    if (this.running === undefined) return;
    this.result.cancel();
    // If this fails the server has gone, and the query with it.
    getJson("sql/cancel", { id: this.running }).catch(() => undefined);
    this.setRunning(undefined);
    this.showIdle("The query was cancelled.");
  }
}

export const sqlPage: Page = new SqlPage();
