// The URL's hash holds the page and its state: #/timeline?from=0&to=1000.

import { encode, type Parameters } from "./api";

export type State = URLSearchParams;

export interface Page {
  mount(root: HTMLElement, state: State): void;
  /** The URL changed within this page. Without it, the page is mounted anew. */
  update?(state: State): void;
  /** A live trace has grown. Without it, the user is offered to mount the page anew. */
  refresh?(): void;
  unmount(): void;
}

export function href(page: string, parameters: Parameters = {}): string {
  const query = encode(parameters);
  return query === "" ? `#/${page}` : `#/${page}?${query}`;
}

export function readLocation(): { page: string; state: State } {
  const [, page = "", query = ""] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page: page || "timeline", state: new URLSearchParams(query) };
}

/** Goes there as a link does, so Back returns. */
export function navigate(page: string, parameters: Parameters = {}): void {
  location.hash = href(page, parameters);
}

/**
 * Changes some of the page's state, with no entry in the history and no call of update().
 * Undefined removes a parameter. Browsers refuse more than a few calls a second.
 */
export function saveState(changes: Parameters): void {
  const { page, state } = readLocation();
  history.replaceState(null, "", href(page, { ...Object.fromEntries(state), ...changes }));
}
