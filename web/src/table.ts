// A table that can be sorted, filtered and read a page at a time.

import { isAborted, type Table } from "./api";
import { type CellLink, CellMaker, classOf, headingOf } from "./cells";
import { chooseColumns, chooseRows, type Column, type RowChoice } from "./columns";
import { el, errorBox, fill, filterField, prose } from "./dom";
import { countOf, formatCount } from "./format";

export interface RowRequest extends RowChoice {
  offset: number;
  limit: number;
}

export interface TableOptions {
  link?: CellLink;
  pageRows?: number;
  /** No filter and no choice of columns: for a few rows among other things. */
  plain?: boolean;
  /** The order and filter to start with. */
  choice?: RowChoice;
  onChoice?: (choice: RowChoice) => void;
  /** For a table that stays on the server. The one given is then its first page. */
  fetchRows?: (request: RowRequest) => Promise<Table>;
}

export const PAGE_ROWS = 100;
const FEWEST_ROWS_TO_FILTER = 8;
// More are easier to compare as rows, which can be sorted.
const MOST_CARDS = 3;

class TableView {
  readonly root = el("div", { class: "table-view" });
  private readonly body = el("div", { class: "table-scroll", tabindex: 0 });
  private readonly count = el("span", { class: "muted table-count", role: "status" });
  private readonly previous = this.pageButton("Previous", -1);
  private readonly next = this.pageButton("Next", 1);
  private readonly request: RowRequest;
  private showsAll = false;
  private latest = 0;

  constructor(
    private readonly table: Table,
    private readonly options: TableOptions,
  ) {
    const choice = options.choice ?? { filter: "", sort: undefined, descending: false };
    this.request = { ...choice, offset: 0, limit: options.pageRows ?? PAGE_ROWS };
    const hasTools =
      !options.plain &&
      (table.total_rows >= FEWEST_ROWS_TO_FILTER || options.onChoice !== undefined);
    const pager = el("span", { class: "pager" }, this.count, this.previous, this.next);
    fill(
      this.root,
      hasTools && this.tools(pager),
      this.body,
      !hasTools && table.total_rows > this.request.limit && pager,
    );
    this.show(options.fetchRows ? table : this.ownPage());
  }

  private tools(pager: HTMLElement): HTMLElement {
    const filter = filterField("Filter rows", (text) => {
      this.choose({ filter: text });
    });
    filter.value = this.request.filter;
    const all = el("input", { type: "checkbox" });
    all.addEventListener("change", () => {
      this.showsAll = all.checked;
      void this.load();
    });
    const hidesSome = this.table.fields.some((field) => field.priority !== "essential");
    return el(
      "div",
      { class: "toolbar" },
      filter,
      hidesSome && el("label", {}, all, "All columns"),
      pager,
    );
  }

  private pageButton(label: string, direction: number): HTMLButtonElement {
    const click = (): void => {
      this.request.offset = Math.max(0, this.request.offset + direction * this.request.limit);
      void this.load();
    };
    return el("button", { type: "button", on: { click } }, label);
  }

  private choose(change: Partial<RowChoice>): void {
    Object.assign(this.request, change, { offset: 0 });
    this.options.onChoice?.(this.request);
    void this.load();
  }

  private ownPage(): Table {
    const rows = chooseRows(this.table, this.request);
    const { offset, limit } = this.request;
    return { ...this.table, total_rows: rows.length, rows: rows.slice(offset, offset + limit) };
  }

  private async load(): Promise<void> {
    const turn = ++this.latest;
    this.root.setAttribute("aria-busy", "true");
    try {
      const page = this.options.fetchRows
        ? await this.options.fetchRows({ ...this.request })
        : this.ownPage();
      if (turn === this.latest) this.show(page);
    } catch (error) {
      if (turn === this.latest && !isAborted(error)) fill(this.body, errorBox(error));
    }
    if (turn === this.latest) this.root.removeAttribute("aria-busy");
  }

  private show(page: Table): void {
    // Columns that the first page had stay, so that sorting does not move them.
    const columns = chooseColumns(
      { ...page, rows: [...this.table.rows, ...page.rows] },
      this.showsAll,
    );
    const cells = new CellMaker(page, this.options.link);
    const focused = this.body.querySelector<HTMLElement>("th button:focus")?.dataset["key"];
    fill(
      this.body,
      this.table.layout === "cards" && this.table.total_rows <= MOST_CARDS
        ? el("div", { class: "cards" }, ...page.rows.map((row) => cells.card(row, columns)))
        : el(
            "table",
            { "data-table": page.key },
            el("thead", {}, el("tr", {}, ...columns.map((column) => this.heading(column)))),
            el("tbody", {}, ...page.rows.map((row) => cells.row(row, columns))),
          ),
      page.rows.length === 0 && el("p", { class: "empty" }, "No rows match the filter."),
    );
    for (const button of this.body.querySelectorAll<HTMLElement>("th button")) {
      if (button.dataset["key"] === focused) button.focus();
    }
    this.body.scrollTop = 0;
    this.showPlace(page);
  }

  private showPlace(page: Table): void {
    const { offset, limit } = this.request;
    const end = offset + page.rows.length;
    const isPaged = page.total_rows > limit;
    const all = countOf(page.total_rows, "row");
    this.count.textContent = isPaged
      ? `${formatCount(offset + 1)}–${formatCount(end)} of ${all}`
      : all;
    this.previous.hidden = this.next.hidden = !isPaged;
    const focused = document.activeElement;
    this.previous.disabled = offset === 0;
    this.next.disabled = end >= page.total_rows;
    // A disabled button would take the keyboard's place with it.
    if (focused === this.next && this.next.disabled) this.previous.focus();
    if (focused === this.previous && this.previous.disabled) this.next.focus();
  }

  private heading(column: Column): HTMLElement {
    const { key, unit } = column.field;
    const { sort, descending } = this.request;
    const click = (): void => {
      const isAmount = column.isNumeric && unit !== "instant" && unit !== "id";
      this.choose({ sort: key, descending: sort === key ? !descending : isAmount });
    };
    const order = descending ? "descending" : "ascending";
    return el(
      "th",
      { scope: "col", class: classOf(column), "aria-sort": sort === key && order },
      el(
        "button",
        { type: "button", "data-key": key, title: `Sort by ${key}`, on: { click } },
        headingOf(column.field),
      ),
    );
  }
}

/** The table with its notes, or the reason why it has no rows. */
export function tableView(table: Table, options: TableOptions = {}): HTMLElement {
  const isEmpty = table.total_rows === 0 && !options.choice?.filter;
  const root = isEmpty
    ? el(
        "div",
        { class: "table-view" },
        el("p", { class: "empty" }, ...prose(table.empty_reason || "There are no rows.")),
      )
    : new TableView(table, options).root;
  const isCut = !options.fetchRows && table.total_rows > table.rows.length;
  const cut = `These are the first ${formatCount(table.rows.length)} of ${countOf(table.total_rows, "row")}.`;
  root.append(
    ...[...(isCut ? [cut] : []), ...table.notes].map((note) =>
      el("p", { class: "note" }, ...prose(note)),
    ),
  );
  return root;
}

/** A titled card for each table that has something to say. */
export function documentView(tables: Table[], options: TableOptions = {}): HTMLElement[] {
  return tables
    .filter((table) => table.total_rows > 0 || table.is_shown_empty || table.notes.length > 0)
    .map((table) =>
      el(
        "section",
        { class: table.is_warning ? "card warning" : "card", "data-section": table.key },
        table.title !== "" && el("h2", {}, table.title),
        tableView(table, options),
      ),
    );
}
