// What changed between runs, and whether it exceeds the noise.

import { getJson, type Table } from "../api";
import { type Child, el, fill, prose } from "../dom";
import { Loader } from "../loader";
import { type Page, saveState, type State } from "../state";
import { documentView } from "../table";

type Side = "before" | "after" | "";
interface Run {
  label: string;
  side: Side;
}

const SIDES: Record<Side, string> = { before: "Before", after: "After", "": "Left out" };
const PAGE_ROWS = 15;

const frame = new Loader(el("div", { class: "page diff" }));
const result = new Loader(el("div", { class: "stack" }));

const numbersOn = (runs: Run[], side: Side): number[] =>
  runs.flatMap((run, number) => (run.side === side ? [number] : []));

function takeSides(runs: Run[], state: State): void {
  if (!state.has("before") && !state.has("after")) return;
  runs.forEach((run, number) => {
    const isOn = (side: Side): boolean =>
      state.get(side)?.split(",").includes(String(number)) ?? false;
    run.side = (["before", "after"] as const).find(isOn) ?? "";
  });
}

function verdictCard({ rows }: Table): HTMLElement {
  const [headline, ...rest] = rows;
  const facts = rest.flatMap(([topic, text]) => [
    el("dt", {}, topic),
    el("dd", {}, ...prose(text)),
  ]);
  return el(
    "section",
    { class: "card", "data-section": "comparison" },
    el("p", { class: "headline" }, ...prose(headline?.[1])),
    el("dl", { class: "facts" }, ...facts),
  );
}

function compare(runs: Run[]): void {
  const sides = { before: numbersOn(runs, "before"), after: numbersOn(runs, "after") };
  result.load(async (signal) => {
    if (sides.before.length === 0 || sides.after.length === 0) {
      return [el("p", { class: "card empty" }, "Put at least one run on each side.")];
    }
    const [verdict, ...tables] = await getJson<Table[]>("diff", sides, signal);
    return [verdict && verdictCard(verdict), ...documentView(tables, { pageRows: PAGE_ROWS })];
  });
}

function runChooser(run: Run, runs: Run[]): HTMLElement {
  const options = Object.entries(SIDES).map(([side, label]) =>
    el("option", { value: side, selected: side === run.side }, label),
  );
  const select = el("select", {}, ...options);
  select.addEventListener("change", () => {
    run.side = select.value as Side;
    saveState({ before: numbersOn(runs, "before"), after: numbersOn(runs, "after") });
    compare(runs);
  });
  return el("label", { class: "run" }, select, el("code", {}, run.label));
}

function explainUse(runs: Run[]): Child[] {
  const command = `kernlane view ${runs[0]?.label ?? "TRACE"} --before EARLIER_TRACE`;
  return [
    el("p", {}, "There is only one run. To compare it with another, start the viewer with both:"),
    el("p", {}, el("code", {}, command)),
    el("p", { class: "muted" }, "Repeat --before and --after to give several runs a side."),
  ];
}

export const diffPage: Page = {
  mount(root, state) {
    fill(root, frame.root);
    frame.load(async (signal) => {
      const runs = await getJson<Run[]>("diff/runs", {}, signal);
      const title = el("h1", {}, "Diff");
      if (runs.length < 2) return [title, el("section", { class: "card" }, ...explainUse(runs))];
      takeSides(runs, state);
      compare(runs);
      return [
        title,
        el("section", { class: "card runs" }, ...runs.map((run) => runChooser(run, runs))),
        result.root,
      ];
    });
  },
  unmount() {
    frame.cancel();
    result.cancel();
  },
};
