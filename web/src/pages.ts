// The pages, in the order of their tabs.

import type { TraceStatus } from "./api";
import { kernelPage } from "./pages/kernel";
import { networkPage } from "./pages/network";
import { overviewPage } from "./pages/overview";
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
  { name: "kernel", title: "Kernels", page: kernelPage, hasTab: (trace) => trace.gpu_ops > 0 },
  { name: "network", title: "Network", page: networkPage, hasTab: (trace) => trace.networks > 0 },
];
