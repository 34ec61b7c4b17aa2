import { getJson } from "../api";
import { widened } from "./camera";
import { Picture, type Wish } from "./picture";
import type { ViewportReply } from "./protocol";

const MOST_BUCKETS = 16384;

/** A wish for half a screen more on each side, so that a small move needs no new picture. */
export function withMargins(need: Wish): Wish {
  return { ...need, ...widened(need, 0.5), buckets: 2 * need.buckets };
}

/** Asks for one picture at a time, so that a quick gesture cannot pile up requests. */
export class Loader {
  picture: Picture | undefined;
  private isWaiting = false;
  private isStale = false;
  /** The latest wish. Asking for it again would bring the same answer. */
  private asked = "";

  constructor(
    private readonly signal: AbortSignal,
    private readonly onPicture: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** The trace has changed. The old picture is shown until the next one comes. */
  invalidate(): void {
    this.isStale = true;
    this.asked = "";
  }

  /** Whether the picture meets the need. If not, `wish` is asked for. */
  ensure(need: Wish, wish = need): boolean {
    if (this.isWaiting) return false;
    if (!this.isStale && this.picture?.serves(need)) return true;
    if (this.asked === JSON.stringify(wish)) return true;
    this.asked = JSON.stringify(wish);
    void this.load(wish);
    return false;
  }

  private async load(wish: Wish): Promise<void> {
    this.isWaiting = true;
    this.isStale = false;
    const parameters = {
      ...wish,
      from: Math.floor(wish.from),
      to: Math.ceil(wish.to),
      buckets: Math.min(wish.buckets, MOST_BUCKETS),
      lanes: wish.lanes.length > 0 ? wish.lanes : undefined,
    };
    try {
      const reply = await getJson<ViewportReply>("timeline/viewport", parameters, this.signal);
      this.picture = new Picture(wish, reply);
    } catch (error) {
      this.onError(error);
    }
    this.isWaiting = false;
    this.onPicture();
  }
}
