// Below the tracks: the details of a record, or the summary of a span.

import type { Table } from "../api";
import { type Child, el, fill } from "../dom";
import { formatCount, formatDuration } from "../format";
import { href } from "../state";
import { tableView } from "../table";
import { clamp } from "./camera";
import { onDrag } from "./drag";
import type { Details, Place, Properties, Span } from "./protocol";
import { formatInstant } from "./ruler";

const LOWEST = 90;
const KEY_STEP = 40;

export interface PanelActions {
  goTo(place: Place): void;
  zoomToSelection(): void;
  clear(): void;
}

export function button(label: string, title: string, click: () => void): HTMLButtonElement {
  return el("button", { type: "button", title, on: { click } }, label);
}

function section(key: string, title: string, ...content: Child[]): HTMLElement {
  return el("section", { "data-section": key }, el("h3", {}, title), ...content);
}

function facts(key: string, title: string, properties: Properties): Child {
  const entries = properties.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
  return entries.length > 0 && section(key, title, el("dl", { class: "facts" }, ...entries));
}

function timesOf({ from, to }: Span): Properties {
  const exact = to - from >= 1000 ? ` (${formatCount(to - from)} ns)` : "";
  return [
    ["Start", formatInstant(from)],
    ["Duration", formatDuration(to - from) + exact],
  ];
}

export class Panel {
  // It outlives each selection, or a screen reader would announce none.
  private readonly heading = el("h2", { "aria-live": "polite" });
  private readonly before = el("span", { class: "tl-panel-tools" });
  private readonly after = el("span", { class: "tl-panel-tools" });
  private readonly title = el(
    "div",
    { class: "tl-panel-title" },
    this.before,
    this.heading,
    this.after,
  );
  private readonly body = el("div", { class: "tl-panel-body" });
  private readonly grip = el("div", {
    class: "tl-grip",
    role: "separator",
    tabindex: 0,
    "aria-label": "Height of the details",
  });
  readonly root = el(
    "aside",
    { class: "tl-panel", hidden: true, "aria-label": "Details" },
    this.grip,
    this.title,
    this.body,
  );

  constructor(private readonly actions: PanelActions) {
    onDrag(this.grip, (start) => {
      const height = this.root.offsetHeight;
      return {
        move: ({ y }) => {
          this.resize(height + start.y - y);
        },
      };
    });
    this.grip.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.resize(this.root.offsetHeight + (event.key === "ArrowUp" ? KEY_STEP : -KEY_STEP));
    });
  }

  hide(): void {
    this.root.hidden = true;
    fill(this.heading);
    fill(this.body);
  }

  showMessage(message: HTMLElement): void {
    this.show("", "", [], [message]);
  }

  showRecord(details: Details): void {
    const { kind, name, label } = details;
    const page =
      kind === "kernel" && el("a", { href: href("kernel", { name }) }, "All runs of this kernel");
    const links = [
      this.links("launch", "Launched by", details.launch),
      this.links(
        "ranges",
        details.launch.length > 0 ? "Launched inside" : "Inside",
        details.ranges,
      ),
      this.links("work", "Launches", details.work),
    ];
    const whole: Properties = name === label ? [] : [["Name", name]];
    const own = [
      ...timesOf(details),
      ["Where", details.where] as const,
      ...details.properties,
      ...whole,
    ];
    this.show(
      kind,
      label,
      [page],
      [
        facts("properties", "Details", own),
        links.some(Boolean) && el("div", {}, ...links),
        facts("arguments", "Arguments", details.arguments),
      ],
    );
  }

  showSpan(span: Span, tables: readonly Table[]): void {
    const filled = tables.filter((table) => table.total_rows > 0);
    const view = (table: Table): HTMLElement =>
      tableView(table, {
        plain: true,
        link: (field, row) =>
          field.key === "name" && row["kind"] === "kernel"
            ? href("kernel", { name: row["name"] ?? "" })
            : undefined,
      });
    const content = filled.map((table) => section(table.key, table.title, view(table)));
    this.show(
      "span",
      `${formatDuration(span.to - span.from)}, from ${formatInstant(span.from)} to ${formatInstant(span.to)}`,
      [],
      [
        el(
          "div",
          { class: "tl-summary" },
          ...content,
          filled.length === 0 && el("p", { class: "empty" }, "Nothing ran in this span."),
        ),
      ],
    );
  }

  private show(kind: string, heading: string, tools: Child[], content: Child[]): void {
    const { actions } = this;
    const zoom = button("Zoom to it", "F", () => {
      actions.zoomToSelection();
    });
    const close = button("Close", "Esc", () => {
      actions.clear();
    });
    fill(this.before, kind !== "" && el("span", { class: "badge" }, kind));
    fill(this.heading, heading);
    fill(this.after, ...tools, kind !== "" && zoom, close);
    fill(this.body, ...content);
    this.root.hidden = false;
  }

  private links(key: string, title: string, places: readonly Place[]): Child {
    const link = (place: Place): HTMLElement => {
      const click = (): void => {
        this.actions.goTo(place);
      };
      const duration = el("small", {}, formatDuration(place.to - place.from));
      return el(
        "button",
        { type: "button", class: "tl-link", on: { click } },
        el("span", {}, place.label),
        duration,
      );
    };
    return places.length > 0 && section(key, title, ...places.map(link));
  }

  private resize(height: number): void {
    this.root.style.height = `${clamp(height, LOWEST, innerHeight * 0.75)}px`;
  }
}
