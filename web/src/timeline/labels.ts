import { el, fill } from "../dom";
import { countOf } from "../format";
import { formatAmount } from "./amounts";
import type { Row } from "./layout";
import type { Counter } from "./protocol";
import type { Scene } from "./scene";

function counterLabel({ name, most, unit }: Counter): HTMLElement {
  return el("div", { title: name }, el("span", {}, name), el("small", {}, `at most ${formatAmount(most, unit)}`));
}

/** The names beside the tracks. They are real elements, so they scroll and take the keyboard. */
export class Labels {
  readonly root = el("div", { class: "tl-labels", role: "group", "aria-label": "Tracks" });
  private shown: readonly Row[] | undefined;

  constructor(private readonly scene: Scene) {
    this.root.addEventListener("scroll", () => {
      this.scrollTo(this.root.scrollTop);
    });
  }

  update(): void {
    const { rows } = this.scene.layout;
    if (rows === this.shown) return;
    this.shown = rows;
    const focused = this.root.querySelector<HTMLElement>(":focus")?.dataset["key"];
    fill(this.root, ...rows.map((row) => this.label(row)));
    if (focused) this.root.querySelector<HTMLElement>(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
    this.root.scrollTop = this.scene.scrollTop;
    this.scene.scrollTop = this.root.scrollTop;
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
    const click = (): void => {
      this.scene.layout.toggle(row.key);
      this.scene.changed();
    };
    return el("button", { type: "button", title, "aria-expanded": String(row.isOpen), on: { click } }, ...content);
  }
}
