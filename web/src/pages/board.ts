// Cards that the server draws, with the same code as the HTML report.

import "./board.css";
import "./charts.css";

import { getJson, isAborted, type Parameters } from "../api";
import { el, errorBox, fill, spinner } from "../dom";

/** The server has escaped every name in it, and the page's policy would run no script of it. */
async function getMarkup(
  route: string,
  parameters: Parameters,
  signal: AbortSignal,
): Promise<Node[]> {
  const markup = await getJson<string>(route, parameters, signal);
  return [...new DOMParser().parseFromString(markup, "text/html").body.childNodes];
}

/** Some cards of a board. */
export class Part {
  readonly root = el("div", { class: "part" });
  private request = new AbortController();

  /** Replaces them with a route's. Of several calls, the last counts. */
  async show(route: string, parameters: Parameters = {}, waiting?: string): Promise<void> {
    this.cancel();
    fill(this.root, spinner(waiting));
    try {
      fill(this.root, ...(await getMarkup(route, parameters, this.request.signal)));
    } catch (error) {
      if (!isAborted(error)) fill(this.root, errorBox(error));
    }
  }

  cancel(): void {
    this.request.abort();
    this.request = new AbortController();
  }
}

export function board(...parts: Part[]): HTMLElement {
  return el("div", { class: "board" }, ...parts.map((part) => part.root));
}
