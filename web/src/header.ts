// The bar above every page: the tabs, what is open, and its losses.

import type { Status, TraceStatus } from "./api";
import { el, fill } from "./dom";
import { countOf, formatDuration } from "./format";
import { showKeys, showRemarks } from "./dialogs";
import { type PageEntry, PAGES } from "./pages";
import { href } from "./state";
import { toggleTheme } from "./theme";

function nameOf(paths: string[]): string {
  const first = paths[0]?.replace(/\/+$/, "").split("/").at(-1) ?? "";
  return paths.length > 1 ? `${first} and ${String(paths.length - 1)} more` : first;
}

export class Header {
  private readonly tabs = new Map(
    PAGES.map(({ name, title }) => [
      name,
      el("a", { href: href(name), hidden: true, "data-tab": name }, title),
    ]),
  );
  private readonly file = el("span", { class: "trace-name" });
  private readonly size = el("span", { class: "muted trace-size" });
  private readonly liveness = el("span", {
    class: "badge",
    id: "liveness",
    role: "status",
    hidden: true,
  });
  private readonly remarks = el("button", {
    type: "button",
    class: "badge",
    id: "remarks",
    hidden: true,
  });
  private readonly newer = el(
    "button",
    { type: "button", class: "badge", id: "newer", hidden: true },
    "Show newer data",
  );
  private trace: TraceStatus | null = null;
  private pageTitle = "";

  readonly root = el(
    "header",
    { class: "top" },
    el(
      "span",
      { class: "brand" },
      el("img", { src: "icon.svg", alt: "", width: 20, height: 20 }),
      "kernlane",
    ),
    el("nav", { "aria-label": "Pages" }, ...this.tabs.values()),
    el("span", { class: "trace" }, this.file, this.size),
    this.newer,
    this.liveness,
    this.remarks,
    el("button", {
      type: "button",
      class: "icon",
      id: "theme",
      title: "Light or dark (T)",
      "aria-label": "Light or dark",
      on: { click: toggleTheme },
    }),
    el(
      "button",
      {
        type: "button",
        class: "icon",
        title: "Keys (?)",
        "aria-label": "Keys",
        on: { click: showKeys },
      },
      "?",
    ),
  );

  constructor(showNewer: () => void) {
    this.newer.addEventListener("click", showNewer);
    this.remarks.addEventListener("click", () => {
      if (this.trace) showRemarks(this.trace);
    });
    // A tab returns to the view in which its page was left.
    addEventListener("hashchange", ({ oldURL }) => {
      const { hash } = new URL(oldURL);
      this.tabs.get(/^#\/(\w+)/.exec(hash)?.[1] ?? "")?.setAttribute("href", hash);
    });
  }

  showStatus({ paths, trace, is_growing }: Status): void {
    this.trace = trace;
    fill(this.file, nameOf(paths));
    this.file.title = paths.join("\n");
    this.showTitle();
    if (!trace) return;
    for (const { name, hasTab } of PAGES)
      this.tabs.get(name)?.toggleAttribute("hidden", hasTab?.(trace) === false);
    fill(this.size, `${formatDuration(trace.span_ns)} · ${countOf(trace.events, "event")}`);
    this.showLiveness(trace.is_unfinished ? (is_growing ? "Live" : "Unfinished") : "");
    this.remarks.hidden = trace.warnings.length + trace.clock_notes.length === 0;
    this.remarks.classList.toggle("warning", trace.warnings.length > 0);
    fill(
      this.remarks,
      trace.warnings.length > 0 ? countOf(trace.warnings.length, "warning") : "Clocks",
    );
  }

  showLiveness(state: "" | "Live" | "Unfinished" | "Disconnected"): void {
    if (this.liveness.textContent !== state) fill(this.liveness, state);
    this.liveness.hidden = state === "";
    this.liveness.className = state === "Live" ? "badge live" : "badge warning";
  }

  showPage(entry: PageEntry | undefined): void {
    for (const [name, tab] of this.tabs)
      tab.setAttribute("aria-current", name === entry?.name ? "page" : "false");
    this.pageTitle = entry?.title ?? "";
    this.newer.hidden = true;
    this.showTitle();
  }

  offerNewer(): void {
    this.newer.hidden = false;
  }

  /** Counts the tabs that are shown, from 1. */
  openTab(number: number): void {
    [...this.tabs.values()].filter((tab) => !tab.hidden)[number - 1]?.click();
  }

  private showTitle(): void {
    document.title = [this.file.textContent, this.pageTitle, "kernlane"]
      .filter(Boolean)
      .join(" · ");
  }
}
