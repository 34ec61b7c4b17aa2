import { isAborted } from "./api";
import { type Child, errorBox, fill, spinner } from "./dom";

/** Fills an element with what the server gives. A new load cancels the one before. */
export class Loader {
  private controller = new AbortController();
  /** Resolves when the last load has ended, in whatever way. */
  settled = Promise.resolve();

  constructor(readonly root: HTMLElement) {}

  load(make: (signal: AbortSignal) => Promise<Child[]>, waiting?: string): void {
    this.cancel();
    const { signal } = (this.controller = new AbortController());
    fill(this.root, spinner(waiting));
    this.settled = make(signal).then(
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
