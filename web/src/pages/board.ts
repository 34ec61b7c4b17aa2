// Cards that the server draws, with the same code as the HTML report.

import "./board.css";
import "./charts.css";

import { getJson, type Parameters } from "../api";
import { el } from "../dom";
import { Loader } from "../loader";
import { enlivenDigest } from "./digest";

/** Some cards of a board. */
export class Part extends Loader {
  constructor() {
    super(el("div", { class: "part" }));
  }

  /** Replaces them with a route's. */
  show(route: string, parameters: Parameters = {}, waiting?: string): void {
    this.load(async (signal) => {
      // The server has escaped every name in it, and the page's policy would run no script of it.
      const markup = await getJson<string>(route, parameters, signal);
      const { body } = new DOMParser().parseFromString(markup, "text/html");
      body.querySelectorAll("table").forEach(enlivenDigest);
      return [...body.childNodes];
    }, waiting);
  }
}

export function board(...parts: Part[]): HTMLElement {
  return el("div", { class: "board" }, ...parts.map((part) => part.root));
}
