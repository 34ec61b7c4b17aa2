// The pages, in the order of their tabs.

import type { TraceStatus } from "./api";
import { countersPage } from "./pages/counters";
import { diffPage } from "./pages/diff";
import { kernelPage } from "./pages/kernel";
import { networkPage } from "./pages/network";
import { overviewPage } from "./pages/overview";
import { reportsPage } from "./pages/reports";
import { sqlPage } from "./pages/sql";
import type { Page } from "./state";
import { timelinePage } from "./timeline/page";

export interface PageEntry {
  name: string;
  title: string;
  page: Page;
  /** Whether the trace has anything for it. Its URL works regardless. */
  hasTab?: (trace: TraceStatus) => boolean;
}

export const PAGES: readonly PageEntry[] = [
  { name: "timeline", title: "Timeline", page: timelinePage },
  { name: "overview", title: "Overview", page: overviewPage },
  {
    name: "kernel",
    title: "Kernels",
    page: kernelPage,
    hasTab: (trace) => trace.gpu_ops + trace.networks > 0,
  },
  { name: "network", title: "Network", page: networkPage, hasTab: (trace) => trace.networks > 0 },
  { name: "reports", title: "Reports", page: reportsPage },
  {
    name: "counters",
    title: "Counters",
    page: countersPage,
    hasTab: (trace) => trace.counters > 0,
  },
  { name: "sql", title: "SQL", page: sqlPage },
  { name: "diff", title: "Diff", page: diffPage },
];
