// Every report of the command line. The rows stay on the server, which sorts and filters them.

import { getJson, type Parameters, type Table } from "../api";
import type { CellLink } from "../cells";
import type { RowChoice } from "../columns";
import { el, errorBox, fill } from "../dom";
import { linkToPlace } from "../links";
import { Loader } from "../loader";
import { href, type Page, readLocation, saveState, type State } from "../state";
import { PAGE_ROWS, type RowRequest, tableView } from "../table";
import { filterBar, questionOf, type ReportEntry } from "./report_filters";

// Each group begins at one report of the server's list.
const GROUPS: Record<string, string> = {
  gpu: "Totals",
  "gpu-trace": "In time order",
  transfers: "Work and memory",
  layers: "Layers, counters",
  devices: "The system",
  steps: "Causes",
  breakdown: "Ranks",
  kernels: "Inside kernels",
};
// Tried in turn when the URL names no report.
const FIRST_CHOICES = ["gpu", "layers", "operators", "ranges", "api", "counter-values"];

const linkToKernel: CellLink = (field, row) =>
  linkToPlace(field, row) ??
  (field.unit === "symbol" ? href("kernel", { name: String(row[field.key]) }) : undefined);

async function firstWithRows(signal: AbortSignal): Promise<string> {
  for (const name of FIRST_CHOICES) {
    if ((await getJson<Table>("report", { name, limit: 1 }, signal)).total_rows > 0) return name;
  }
  return "gpu";
}

function saveChoice({ filter, sort, descending }: RowChoice): void {
  saveState({ filter: filter || undefined, sort, descending: descending || undefined });
}

class ReportsPage implements Page {
  private readonly frame = new Loader(el("div", { class: "workbench" }));
  private readonly rows = new Loader(el("div", { class: "card results" }));
  private readonly list = el("nav", { class: "side", "aria-label": "Reports" });
  private readonly heading = el("div", { class: "work-heading" });
  private reports: ReportEntry[] = [];

  mount(root: HTMLElement, state: State): void {
    fill(root, this.frame.root);
    this.frame.load(async (signal) => {
      this.reports = await getJson<ReportEntry[]>("reports", {}, signal);
      if (!state.has("name")) saveState({ name: await firstWithRows(signal) });
      this.listReports();
      this.update(readLocation().state);
      return [this.list, el("div", { class: "work" }, this.heading, this.rows.root)];
    });
    void this.frame.settled.then(() => {
      this.list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    });
  }

  update(state: State): void {
    const name = state.get("name") ?? "gpu";
    const report = this.reports.find((entry) => entry.name === name);
    this.pointLinks(state);
    if (!report) {
      this.rows.cancel();
      fill(this.heading);
      fill(this.rows.root, errorBox(`There is no report named “${name}”.`));
      return;
    }
    const change = (changes: Parameters): void => {
      saveState(changes);
      this.pointLinks(readLocation().state);
      this.showRows(report, readLocation().state);
    };
    fill(
      this.heading,
      el(
        "div",
        { class: "title" },
        el("h1", {}, name),
        el("span", { class: "muted" }, report.description),
      ),
      filterBar(report, state, change),
    );
    this.showRows(report, state);
  }

  unmount(): void {
    this.frame.cancel();
    this.rows.cancel();
  }

  private listReports(): void {
    const entries = this.reports.flatMap(({ name, description }) => [
      name in GROUPS && el("h3", {}, GROUPS[name]),
      el("a", { title: description, "data-report": name }, name),
    ]);
    fill(this.list, ...entries);
  }

  /** Another report keeps the filters, but not the order of rows. */
  private pointLinks(state: State): void {
    const kept = {
      ...Object.fromEntries(state),
      filter: undefined,
      sort: undefined,
      descending: undefined,
    };
    for (const link of this.list.querySelectorAll("a")) {
      const name = link.dataset["report"];
      link.href = href("reports", { ...kept, name });
      link.setAttribute("aria-current", String(name === (state.get("name") ?? "gpu")));
    }
  }

  private showRows(report: ReportEntry, state: State): void {
    const choice: RowChoice = {
      filter: state.get("filter") ?? "",
      sort: state.get("sort") ?? undefined,
      descending: state.get("descending") === "1",
    };
    const question = { name: report.name, ...questionOf(report, state) };
    const link = report.name === "kernels" ? linkToKernel : linkToPlace;
    this.rows.load(async (signal) => {
      const fetchRows = (request: RowRequest): Promise<Table> =>
        getJson("report", { ...question, ...request }, signal);
      const first = await fetchRows({ ...choice, offset: 0, limit: PAGE_ROWS });
      return [tableView(first, { link, choice, fetchRows, onChoice: saveChoice })];
    });
  }
}

export const reportsPage: Page = new ReportsPage();
