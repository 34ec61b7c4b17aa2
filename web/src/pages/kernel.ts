// A list of the kernels, copies and layers, beside all that is known of the chosen one.

import "./kernel.css";

import { getJson, recordOf, type Table } from "../api";
import { el, errorBox, fill, filterField, spinner } from "../dom";
import { formatCell, formatCount } from "../format";
import { href, type Page, type State } from "../state";
import { board, Part } from "./board";

const MOST_LISTED = 300;

interface Subject {
  name: string;
  shortName: string;
  total: string;
  percent: number;
}

function subjectsOf(table: Table): Subject[] {
  return table.rows.map((row) => {
    const { name, short_name, total_ns, percent } = recordOf(table, row);
    return {
      name: String(name ?? ""),
      shortName: String(short_name ?? "(no name)"),
      total: formatCell(total_ns ?? null, "nanos"),
      percent: Number(percent),
    };
  });
}

function entryOf({ name, shortName, total, percent }: Subject): HTMLAnchorElement {
  const entry = el(
    "a",
    { href: href("kernel", { name }), title: name },
    el("span", {}, shortName),
    el("span", { class: "muted" }, total),
  );
  entry.style.setProperty("--share", `${String(percent)}%`);
  return entry;
}

class KernelView {
  private readonly details = new Part();
  private readonly main = el("div", { class: "kernel-main" }, board(this.details));
  private readonly list = el("nav", { "aria-label": "Kernels" });
  private readonly filter = filterField("Filter by name", () => {
    this.showList();
  });
  private subjects: Subject[] = [];
  private count = 0;

  constructor(private name: string | null) {
    this.list.addEventListener("keydown", (event) => {
      this.step(event);
    });
  }

  async open(root: HTMLElement): Promise<void> {
    fill(root, spinner());
    const table = await getJson<Table>("kernels");
    this.subjects = subjectsOf(table);
    this.count = table.total_rows;
    if (this.count === 0) {
      fill(root, el("p", { class: "empty" }, "The trace has no kernels, copies or layers."));
      return;
    }
    fill(
      root,
      el("div", { class: "kernel-page" }, el("aside", {}, this.filter, this.list), this.main),
    );
    this.showList();
    this.choose(this.name);
    this.list.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  }

  /** Without a name, the one that took the most time. */
  choose(name: string | null): void {
    this.name = name ?? this.subjects[0]?.name ?? null;
    if (this.name === null || this.count === 0) return;
    this.markChosen();
    this.main.scrollTop = 0;
    this.details.show("kernel", { name: this.name });
  }

  close(): void {
    this.details.cancel();
  }

  private showList(): void {
    const wanted = this.filter.value.toLowerCase();
    const matches = this.subjects.filter(({ name }) => name.toLowerCase().includes(wanted));
    const listed = matches.slice(0, MOST_LISTED);
    const remark = `${formatCount(listed.length)} of ${formatCount(this.count)}`;
    fill(
      this.list,
      ...listed.map(entryOf),
      listed.length < this.count && el("p", { class: "empty" }, remark),
    );
    this.markChosen();
  }

  private markChosen(): void {
    for (const entry of this.list.querySelectorAll("a")) {
      entry.setAttribute("aria-current", String(entry.title === this.name));
      if (entry.title === this.name) entry.scrollIntoView({ block: "nearest" });
    }
  }

  private step(event: KeyboardEvent): void {
    if (!(event.target instanceof Element) || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    const next =
      event.key === "ArrowUp"
        ? event.target.previousElementSibling
        : event.target.nextElementSibling;
    if (!(next instanceof HTMLAnchorElement)) return;
    next.focus();
    next.click();
  }
}

let view: KernelView | undefined;

export const kernelPage: Page = {
  mount(root: HTMLElement, state: State) {
    view = new KernelView(state.get("name"));
    view.open(root).catch((error: unknown) => {
      fill(root, errorBox(error));
    });
  },
  update(state) {
    view?.choose(state.get("name"));
  },
  unmount() {
    view?.close();
  },
};
