import { isAborted } from "./api";
import { type Child, errorBox, fill, spinner } from "./dom";

/** Fills an element with what the server gives. A new load cancels the one before. */
export class Loader {
  private controller = new AbortController();

  constructor(readonly root: HTMLElement) {}

  /** A quiet load leaves the old content in place meanwhile. */
  load(make: (signal: AbortSignal) => Promise<Child[]>, isQuiet = false): void {
    this.cancel();
    const { signal } = (this.controller = new AbortController());
    if (!isQuiet) fill(this.root, spinner());
    make(signal).then(
      (content) => {
        if (!signal.aborted) fill(this.root, ...content);
      },
      (error: unknown) => {
        if (!signal.aborted && !isAborted(error)) fill(this.root, errorBox(error));
      },
    );
  }

  cancel(): void {
    this.controller.abort();
  }
}
