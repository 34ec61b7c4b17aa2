import "./theme.css";
import "./shell.css";
import "./table.css";
import "./workbench.css";

import { getJson, type Status } from "./api";
import { showKeys } from "./dialogs";
import { el, errorBox, fill, isTyping, spinner } from "./dom";
import { countOf } from "./format";
import { Header } from "./header";
import { Router } from "./router";
import { startTheme, toggleTheme } from "./theme";

const LOADING_POLL_MS = 25;
const LIVE_POLL_MS = 400;

const main = el("main");
const router: Router = new Router(main, (entry) => {
  header.showPage(entry);
});
const header = new Header(() => {
  router.mount();
});

async function statusAfter(pause: number): Promise<Status> {
  if (pause > 0) await new Promise((resolve) => setTimeout(resolve, pause));
  const status = await getJson<Status>("status");
  header.showStatus(status);
  return status;
}

async function open(): Promise<Status> {
  const progress = spinner("");
  fill(main, el("div", { class: "loading" }, progress));
  let status = await statusAfter(0);
  while (!status.trace) {
    fill(progress, `Reading the trace: ${countOf(status.rows_read, "record")}`);
    status = await statusAfter(LOADING_POLL_MS);
  }
  return status;
}

async function follow(status: Status): Promise<void> {
  while (status.trace?.is_unfinished) {
    const shown = status.trace.generation;
    status = await statusAfter(LIVE_POLL_MS);
    if (status.trace?.generation !== shown && !router.refresh()) header.offerNewer();
  }
}

function takeShortcut(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event) || document.querySelector("dialog")) return;
  if (event.key === "?") showKeys();
  if (event.key.toLowerCase() === "t") toggleTheme();
  if (/^[1-9]$/.test(event.key)) header.openTab(Number(event.key));
}

startTheme();
document.body.append(header.root, main);
addEventListener("keydown", takeShortcut);
open()
  .then(
    async (status) => {
      router.start();
      await follow(status).catch(() => {
        header.showLiveness("Disconnected");
      });
    },
    (error: unknown) => {
      fill(main, errorBox(error));
    },
  )
  .catch(reportError);
