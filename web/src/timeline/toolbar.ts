import { getJson } from "../api";
import { el, fill } from "../dom";
import { formatCount } from "../format";
import { button } from "./panel";
import type { Found } from "./protocol";
import type { Scene } from "./scene";
import type { Selection } from "./selection";

const TYPING_PAUSE_MS = 150;

export type Pick = "next" | "previous" | "longest";

function countOfMatches({ count }: Found): string {
  return count === 1 ? "1 match" : `${formatCount(count)} matches`;
}

/** Search, and the buttons that move or mark the view. */
export class Toolbar {
  readonly field = el("input", {
    type: "search",
    placeholder: "Search names (/)",
    "aria-label": "Search names",
    spellcheck: "false",
  });
  readonly root: HTMLElement;
  private readonly count = el("span", { class: "muted tl-count", role: "status" });
  private readonly critical: HTMLElement;
  private readonly slowest: HTMLElement;
  private typing = 0;
  private latest = 0;
  private waiting = 0;

  constructor(
    private readonly scene: Scene,
    private readonly selection: Selection,
    private readonly signal: AbortSignal,
    private readonly onError: (error: unknown) => void,
  ) {
    const picker = (label: string, title: string, pick: Pick): HTMLElement =>
      button(label, title, () => {
        this.find(pick);
      });
    this.slowest = button("Slowest kernel", "The longest run of any kernel (K)", () => {
      this.findSlowestKernel();
    });
    this.critical = button(
      "Critical path",
      "Highlight the chain of dependencies that ends last (C)",
      () => {
        this.toggleCritical();
      },
    );
    const all = button("Show all", "Zoom out to the whole trace (Home)", () => {
      scene.camera.showAll();
      scene.changed();
    });
    const finders = [
      picker("‹", "Previous match (Shift+Enter)", "previous"),
      picker("›", "Next match (Enter)", "next"),
      picker("Longest", "The longest match", "longest"),
    ];
    const hint = el(
      "span",
      { class: "muted tl-hint" },
      "Wheel or W S zooms · drag or A D pans · Shift+drag selects a span",
    );
    this.root = el(
      "div",
      { class: "toolbar tl-toolbar" },
      el("span", { class: "tl-search" }, this.field, ...finders),
      this.count,
      hint,
      this.slowest,
      this.critical,
      all,
    );
    this.field.addEventListener("input", () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => {
        this.search(this.field.value);
      }, TYPING_PAUSE_MS);
    });
    this.field.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.find(event.shiftKey ? "previous" : "next");
    });
  }

  get isWaiting(): boolean {
    return this.waiting > 0;
  }

  update(): void {
    const { critical, layout } = this.scene;
    this.critical.setAttribute("aria-pressed", String(critical));
    this.slowest.hidden = !layout.outline.groups.some((group) =>
      group.tracks.some((track) => track.table === "op"),
    );
  }

  toggleCritical(): void {
    this.scene.critical = !this.scene.critical;
    this.scene.changed();
  }

  /** A growing trace has more matches. */
  recount(): void {
    const { search } = this.scene;
    if (search !== "" && !this.isWaiting) void this.ask(search, "next", countOfMatches);
  }

  /** Highlights and counts the matches, and leaves the view where it is. */
  search(text: string): void {
    this.setSearch(text);
    if (text !== "") void this.ask(text, "next", countOfMatches);
  }

  find(pick: Pick): void {
    this.setSearch(this.field.value);
    if (this.scene.search === "") return;
    void this.ask(this.scene.search, pick, ({ count, position = 0, hit }) => {
      if (hit) this.selection.goTo(hit);
      return `${formatCount(position)} of ${formatCount(count)}`;
    });
  }

  findSlowestKernel(): void {
    this.setSearch("");
    void this.ask("kernel:", "longest", ({ hit }) => {
      if (hit) this.selection.goTo(hit);
      return "";
    });
  }

  private setSearch(text: string): void {
    clearTimeout(this.typing);
    this.latest++;
    if (text !== this.scene.search) fill(this.count);
    this.field.value = this.scene.search = text;
    this.scene.changed();
  }

  /** `use` returns what to say beside the field. */
  private async ask(search: string, pick: Pick, use: (found: Found) => string): Promise<void> {
    const place = { time: Math.floor(this.scene.camera.from), ...this.selection.target };
    const turn = this.latest;
    this.waiting++;
    try {
      const found = await getJson<Found>(
        "timeline/search",
        { search, pick, ...place },
        this.signal,
      );
      if (turn === this.latest) fill(this.count, found.count === 0 ? "No match" : use(found));
    } catch (error) {
      this.onError(error);
    }
    this.waiting--;
    this.scene.changed();
  }
}
