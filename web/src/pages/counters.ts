// The counter directory, and what its counters read.

import { getJson, type Table } from "../api";
import { el, fill } from "../dom";
import { Loader } from "../loader";
import type { Page } from "../state";
import { documentView } from "../table";

const MOST_ROWS = 10_000;
const PAGE_ROWS = 25;

const loader = new Loader(el("div", { class: "page" }));

export const countersPage: Page = {
  mount(root) {
    fill(root, loader.root);
    loader.load(async (signal) => {
      const [directory, values] = await Promise.all([
        getJson<Table[]>("counters", {}, signal),
        getJson<Table>("report", { name: "counter-values", limit: MOST_ROWS }, signal),
      ]);
      const counters = directory.filter((table) => table.key === "counters");
      const parts = directory.filter((table) => table.key !== "counters");
      return [
        el("h1", {}, "Counter directory"),
        el("div", { class: "card-row" }, ...documentView(parts, { plain: true })),
        ...documentView([...counters, { ...values, title: "Values" }], { pageRows: PAGE_ROWS }),
      ];
    });
  },
  unmount() {
    loader.cancel();
  },
};
