import type { Span, ViewportReply } from "./protocol";

export interface Name {
  readonly kind: string;
  readonly label: string;
  /** For a slice with no room for the label. */
  readonly brief: string;
  readonly hash: number;
}

/** One record or, if `count` is more than 1, neighbours for which the longest stands. */
export interface Slice extends Span {
  readonly count: number;
  readonly name: Name;
  readonly record: number;
}

export interface Reading {
  readonly time: number;
  readonly least: number;
  readonly most: number;
  readonly last: number;
}

/** What a picture is to hold. */
export interface Wish extends Span {
  readonly buckets: number;
  readonly lanes: readonly number[];
  readonly counters: readonly number[];
  readonly groups: readonly number[];
  readonly search: string;
  readonly critical: boolean;
}

const NO_NAME: Name = { kind: "", label: "", brief: "", hash: 0 };

// Or every narrow kernel would read "at::nat…", and every call "cuda…".
function briefOf(kind: string, label: string): string {
  const common =
    kind === "api"
      ? /^(cuda|cu|hip)(?=[A-Z])/
      : /^((\w+|\(anonymous namespace\))::|evaluate_function: )+/;
  return label.replace(common, "") || label;
}

// Serial numbers are left out, so that "step 1" and "step 2" share a colour.
function hashOf(text: string): number {
  let hash = 2166136261;
  for (const letter of text.replace(/(= |#)\d+|\d+$/g, ""))
    hash = Math.imul(hash ^ letter.charCodeAt(0), 16777619);
  return hash >>> 8;
}

/** The critical path has no gaps, and a long run of one kind of step gets room for a label. */
function joinAlike(slices: readonly Slice[]): Slice[] {
  const joined: Slice[] = [];
  for (const slice of slices) {
    const from = joined.at(-1)?.name === slice.name ? joined.pop()?.from : undefined;
    joined.push({ ...slice, from: from ?? slice.from, count: 1 });
  }
  return joined;
}

function byId<From, To>(
  ids: readonly number[],
  lists: readonly From[],
  decode: (list: From) => To,
) {
  return new Map(lists.map((list, index) => [ids[index] ?? -1, decode(list)]));
}

/** A viewport's reply, decoded. Its size depends on the screen and not on the trace. */
export class Picture {
  readonly start: number;
  readonly step: number;
  readonly lanes: ReadonlyMap<number, readonly Slice[]>;
  readonly marked: ReadonlyMap<number, readonly Slice[]>;
  readonly counters: ReadonlyMap<number, readonly Reading[]>;
  readonly usage: ReadonlyMap<number, readonly number[]>;
  readonly path: readonly Slice[];
  readonly hits: readonly number[];
  private readonly names: readonly Name[];

  constructor(
    readonly wish: Wish,
    reply: ViewportReply,
  ) {
    this.start = reply.start;
    this.step = reply.step;
    this.names = reply.names.map(([kind, label]) => ({
      kind,
      label,
      brief: briefOf(kind, label),
      hash: hashOf(label),
    }));
    this.lanes = byId(wish.lanes, reply.lanes, (numbers) => this.slicesOf(numbers));
    this.marked = byId(wish.lanes, reply.marked, (numbers) => this.slicesOf(numbers));
    this.counters = byId(wish.counters, reply.counters, (numbers) => this.readingsOf(numbers));
    this.usage = byId(wish.groups, reply.usage, (percentages) => percentages);
    this.path = joinAlike(this.slicesOf(reply.path));
    this.hits = reply.hits;
  }

  get isHighlighted(): boolean {
    return this.wish.critical || this.wish.search !== "";
  }

  /** Whether it holds all that is needed, finely enough. */
  serves(need: Wish): boolean {
    const { wish } = this;
    const fineness = (one: Wish): number => (one.to - one.from) / one.buckets;
    const lists = ["lanes", "counters", "groups"] as const;
    return (
      wish.search === need.search &&
      wish.critical === need.critical &&
      wish.from <= need.from &&
      wish.to >= need.to &&
      this.step <= Math.max(1, 2.1 * fineness(need)) &&
      lists.every((list) => need[list].every((id) => wish[list].includes(id)))
    );
  }

  private slicesOf(numbers: readonly number[]): Slice[] {
    const slices: Slice[] = [];
    // Summed apart from `start`, which may be too large to count nanoseconds.
    let reached = 0;
    for (let at = 0; at < numbers.length; at += 5) {
      const [gap = 0, duration = 0, count = 0, name = 0, record = 0] = numbers.slice(at, at + 5);
      const from = this.start + (reached + gap);
      reached += gap + duration;
      slices.push({ from, to: from + duration, count, name: this.names[name] ?? NO_NAME, record });
    }
    return slices;
  }

  private readingsOf(numbers: readonly number[]): Reading[] {
    const readings: Reading[] = [];
    for (let at = 0; at < numbers.length; at += 4) {
      const [time = 0, least = 0, most = 0, last = 0] = numbers.slice(at, at + 4);
      readings.push({ time: this.start + time, least, most, last });
    }
    return readings;
  }
}

/** The slice at a time or, since some are thinner than a pointer, the nearest within `reach`. */
export function sliceNear(
  slices: readonly Slice[],
  time: number,
  reach: number,
): Slice | undefined {
  let nearest: Slice | undefined;
  for (const slice of slices) {
    const distance = Math.max(slice.from - time, time - slice.to, 0);
    if (distance > reach) continue;
    nearest = slice;
    reach = distance;
  }
  return nearest;
}
