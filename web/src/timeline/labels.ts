import { el, fill } from "../dom";
import { countOf, formatCount } from "../format";
import { formatAmount } from "./amounts";
import type { Row } from "./layout";
import type { Counter } from "./protocol";
import type { Scene } from "./scene";

// Only those within this many pixels of the screen exist, since there may be 100,000 tracks.
const REACH = 1500;

function counterLabel({ name, least, most, unit }: Counter): HTMLElement {
  return el(
    "div",
    { title: name },
    el("span", {}, name),
    el(
      "small",
      {},
      `${least < 0 ? formatAmount(least, unit) : 0} to ${formatAmount(Math.max(most, 0), unit)}`,
    ),
  );
}

/** The names beside the tracks. They are real elements, so they scroll and take the keyboard. */
export class Labels {
  private readonly list = el("div");
  readonly root = el(
    "div",
    { class: "tl-labels", role: "group", "aria-label": "Tracks" },
    this.list,
  );
  private shown: readonly Row[] | undefined;
  private shownAt = 0;

  constructor(private readonly scene: Scene) {
    this.root.addEventListener("scroll", () => {
      this.scrollTo(this.root.scrollTop);
    });
  }

  update(): void {
    const { layout } = this.scene;
    const isRearranged = layout.rows !== this.shown;
    if (isRearranged) {
      this.shown = layout.rows;
      this.list.style.height = `${layout.height}px`;
      this.root.scrollTop = this.scene.scrollTop;
      this.scene.scrollTop = this.root.scrollTop;
    }
    const top = this.scene.scrollTop;
    if (!isRearranged && Math.abs(top - this.shownAt) < REACH / 2) return;
    this.shownAt = top;
    const rows = layout.rowsBetween(
      top - REACH,
      top + Math.max(innerHeight, screen.height) + REACH,
    );
    this.list.style.paddingTop = `${rows[0]?.top ?? 0}px`;
    const focused = this.root.querySelector<HTMLElement>(":focus")?.dataset["key"];
    fill(this.list, ...rows.map((row) => this.label(row)));
    if (focused)
      this.root
        .querySelector<HTMLElement>(`[data-key="${focused}"]`)
        ?.focus({ preventScroll: true });
  }

  scrollTo(top: number): void {
    this.update();
    if (this.root.scrollTop !== top) this.root.scrollTop = top;
    this.scene.scrollTop = this.root.scrollTop;
    this.scene.changed();
  }

  private label(row: Row): HTMLElement {
    const label = row.type === "counter" ? counterLabel(row.counter) : this.folder(row);
    label.className = `tl-label tl-${row.type}`;
    label.dataset["key"] = row.key;
    label.style.height = `${row.height}px`;
    return label;
  }

  private folder(row: Exclude<Row, { type: "counter" }>): HTMLElement {
    const { note } = row.type === "group" ? row.group : row.track;
    const name = row.type === "group" ? row.group.title : row.track.name;
    const title = `${name} ${note}${row.type === "track" ? `\n${countOf(row.track.records, "event")}` : ""}`;
    const content = [el("span", {}, name), el("small", {}, note)];
    if (row.type === "track" && row.track.lanes === 1) return el("div", { title }, ...content);
    if (row.type === "track" && !row.isOpen)
      content.push(
        el("small", { class: "tl-depth" }, `${formatCount(row.track.lanes)} rows, folded`),
      );
    const click = (): void => {
      this.scene.layout.toggle(row.key);
      this.scene.changed();
    };
    return el(
      "button",
      { type: "button", title, "aria-expanded": String(row.isOpen), on: { click } },
      ...content,
    );
  }
}
