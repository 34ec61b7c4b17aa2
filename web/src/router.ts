// Shows the page that the URL names.

import { el, errorBox, fill } from "./dom";
import { type PageEntry, PAGES } from "./pages";
import { readLocation } from "./state";

export class Router {
  private shown: PageEntry | undefined;

  constructor(
    private readonly main: HTMLElement,
    private readonly onMount: (entry: PageEntry | undefined) => void,
  ) {}

  start(): void {
    addEventListener("hashchange", () => {
      const { page, state } = readLocation();
      if (this.shown?.name === page && this.shown.page.update) {
        this.shown.page.update(state);
      } else {
        this.mount();
      }
    });
    this.mount();
  }

  mount(): void {
    const { page, state } = readLocation();
    this.shown?.page.unmount();
    this.shown = PAGES.find((entry) => entry.name === page);
    // A root of its own, so that a page's late reply cannot land on the next one.
    const root = el("div", { class: "page-root", "data-page": page, tabindex: -1 });
    fill(this.main, root);
    // The keys that scroll, and Tab, now start from the new page.
    root.focus();
    this.onMount(this.shown);
    if (this.shown) {
      this.shown.page.mount(root, state);
    } else {
      fill(root, errorBox(`There is no page named “${page}”.`));
    }
  }

  /** Returns false if the page cannot follow a growing trace by itself. */
  refresh(): boolean {
    this.shown?.page.refresh?.();
    return this.shown?.page.refresh !== undefined;
  }
}
