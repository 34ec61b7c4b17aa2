import type { Counter, Group, Outline, Track } from "./protocol";

const GROUP_HEIGHT = 28;
const COUNTER_HEIGHT = 40;
const LANE_HEIGHT = 18;
const THIN_LANE_HEIGHT = 3;
const PADDING = 3;
const MOST_THIN_LANES = 16;
// Deeper tracks start folded, or one Python stack would fill the screen.
const MOST_LANES_AT_FIRST = 16;

interface Box {
  readonly top: number;
  readonly height: number;
}

export type Row = Box & { readonly key: string; readonly isOpen: boolean } & (
    | { readonly type: "group"; readonly id: number; readonly group: Group }
    | { readonly type: "track"; readonly track: Track }
    | { readonly type: "counter"; readonly counter: Counter }
  );
export type TrackRow = Extract<Row, { type: "track" }>;

export interface LaneBox extends Box {
  readonly id: number;
  readonly table: string;
}

function laneHeight(row: Pick<TrackRow, "isOpen">): number {
  return row.isOpen ? LANE_HEIGHT : THIN_LANE_HEIGHT;
}

function shownLanes(row: Pick<TrackRow, "isOpen" | "track">): number {
  return row.isOpen ? row.track.lanes : Math.min(row.track.lanes, MOST_THIN_LANES);
}

/** A binary search: those that pass the test come first. */
function countWhile<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  let [least, most] = [0, items.length];
  while (least < most) {
    const middle = (least + most) >>> 1;
    if (test(items[middle] as Item)) least = middle + 1;
    else most = middle;
  }
  return least;
}

function boxOf(row: TrackRow, depth: number): LaneBox {
  const height = laneHeight(row);
  const { firstLane, table } = row.track;
  return { id: firstLane + depth, table, top: row.top + PADDING + depth * height, height };
}

/** Where each group, track and lane lies, given which are folded. */
export class Layout {
  rows: readonly Row[] = [];
  height = 0;
  /** The keys of the rows that the user has folded or unfolded. */
  toggled = new Set<string>();
  outline: Outline = { from: 0, to: 0, groups: [] };
  /** Each track with the row that shows or hides it, in the order of their lanes. */
  private homes: (readonly [Track, Row])[] = [];

  arrange(): void {
    const rows: Row[] = [];
    let top = 0;
    const add = (row: Row): Row => {
      rows.push(row);
      top += row.height;
      return row;
    };
    this.homes = [];
    this.outline.groups.forEach((group, id) => {
      const { key } = group;
      const isOpen = !this.toggled.has(key);
      const heading = add({ type: "group", key, id, group, isOpen, top, height: GROUP_HEIGHT });
      for (const track of group.tracks) {
        const state = { track, key: track.key, isOpen: this.isTrackOpen(track) };
        const height = Math.max(LANE_HEIGHT, shownLanes(state) * laneHeight(state)) + 2 * PADDING;
        this.homes.push([track, isOpen ? add({ type: "track", ...state, top, height }) : heading]);
      }
      for (const counter of isOpen ? group.counters : [])
        add({
          type: "counter",
          key: `c${counter.id}`,
          counter,
          isOpen,
          top,
          height: COUNTER_HEIGHT,
        });
    });
    this.homes.sort(([one], [other]) => one.firstLane - other.firstLane);
    this.rows = rows;
    this.height = top;
  }

  toggle(key: string): void {
    if (!this.toggled.delete(key)) this.toggled.add(key);
    this.arrange();
  }

  /** Unfolds whatever hides the lane. */
  expose(lane: number): void {
    const [track, row] = this.homeOf(lane) ?? [];
    if (row?.type === "group") this.toggle(row.key);
    if (track && !this.isTrackOpen(track)) this.toggle(track.key);
  }

  rowsBetween(top: number, bottom: number): Row[] {
    const first = countWhile(this.rows, (row) => row.top + row.height <= top);
    const end = countWhile(this.rows, (row) => row.top <= bottom);
    return this.rows.slice(first, end);
  }

  lanesBetween(top: number, bottom: number): LaneBox[] {
    const boxes: LaneBox[] = [];
    for (const row of this.rowsBetween(top, bottom)) {
      if (row.type !== "track") continue;
      const depthAt = (y: number): number => Math.floor((y - row.top - PADDING) / laneHeight(row));
      const last = Math.min(depthAt(bottom), shownLanes(row) - 1);
      for (let depth = Math.max(depthAt(top), 0); depth <= last; depth++)
        boxes.push(boxOf(row, depth));
    }
    return boxes;
  }

  /** For a lane that is folded away, the box of what hides it. */
  boxOfLane(lane: number): Box | undefined {
    const [, row] = this.homeOf(lane) ?? [];
    if (row?.type !== "track") return row;
    return boxOf(row, Math.min(lane - row.track.firstLane, shownLanes(row) - 1));
  }

  private homeOf(lane: number): readonly [Track, Row] | undefined {
    return this.homes[countWhile(this.homes, ([track]) => track.firstLane + track.lanes <= lane)];
  }

  private isTrackOpen(track: Track): boolean {
    const isOpenAtFirst = track.lanes <= MOST_LANES_AT_FIRST;
    return isOpenAtFirst !== this.toggled.has(track.key);
  }
}
