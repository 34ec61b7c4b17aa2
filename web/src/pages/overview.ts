import type { Page } from "../state";
import { board, Part } from "./board";

const charts = new Part();
const findings = new Part();
const tables = new Part();

export const overviewPage: Page = {
  mount(root) {
    for (const part of [findings, tables]) part.root.replaceChildren();
    root.append(board(charts, findings, tables));
    // Files are read for one request at a time, so the quick one goes first.
    charts.show("overview/charts");
    void charts.settled.then(() => {
      if (!root.isConnected) return;
      findings.show("overview/findings", {}, "Replaying the trace to find what to fix…");
      tables.show("overview/tables");
    });
  },
  unmount() {
    for (const part of [charts, findings, tables]) part.cancel();
  },
};
