import type { Counter, Group, Outline, Track } from "./protocol";

const GROUP_HEIGHT = 28;
const COUNTER_HEIGHT = 40;
const LANE_HEIGHT = 18;
const THIN_LANE_HEIGHT = 3;
const PADDING = 3;
const MOST_THIN_LANES = 16;
// Deeper tracks start folded, or one Python stack would fill the screen.
const MOST_LANES_AT_FIRST = 10;

interface Box {
  readonly top: number;
  readonly height: number;
}

/** `key` names a row across reloads of a growing trace. */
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

function holds(track: Track, lane: number): boolean {
  return lane >= track.firstLane && lane < track.firstLane + track.lanes;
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

  arrange(): void {
    const rows: Row[] = [];
    let top = 0;
    const add = (row: Row): void => {
      rows.push(row);
      top += row.height;
    };
    this.outline.groups.forEach((group, id) => {
      const key = String(id);
      const isOpen = !this.toggled.has(key);
      add({ type: "group", key, id, group, isOpen, top, height: GROUP_HEIGHT });
      if (!isOpen) return;
      group.tracks.forEach((track, index) => {
        const trackKey = `${id}.${index}`;
        const state = { track, isOpen: this.isTrackOpen(track, trackKey) };
        const height = Math.max(LANE_HEIGHT, shownLanes(state) * laneHeight(state)) + 2 * PADDING;
        add({ type: "track", key: trackKey, ...state, top, height });
      });
      for (const counter of group.counters)
        add({ type: "counter", key: `c${counter.id}`, counter, isOpen, top, height: COUNTER_HEIGHT });
    });
    this.rows = rows;
    this.height = top;
  }

  toggle(key: string): void {
    if (!this.toggled.delete(key)) this.toggled.add(key);
    this.arrange();
  }

  /** Unfolds whatever hides the lane. */
  expose(lane: number): void {
    this.outline.groups.forEach((group, id) => {
      group.tracks.forEach((track, index) => {
        if (!holds(track, lane)) return;
        if (this.toggled.has(String(id))) this.toggle(String(id));
        if (!this.isTrackOpen(track, `${id}.${index}`)) this.toggle(`${id}.${index}`);
      });
    });
  }

  rowsBetween(top: number, bottom: number): Row[] {
    return this.rows.filter((row) => row.top <= bottom && row.top + row.height > top);
  }

  lanesBetween(top: number, bottom: number): LaneBox[] {
    const boxes: LaneBox[] = [];
    for (const row of this.rowsBetween(top, bottom)) {
      if (row.type !== "track") continue;
      const depthAt = (y: number): number => Math.floor((y - row.top - PADDING) / laneHeight(row));
      const last = Math.min(depthAt(bottom), shownLanes(row) - 1);
      for (let depth = Math.max(depthAt(top), 0); depth <= last; depth++) boxes.push(boxOf(row, depth));
    }
    return boxes;
  }

  /** For a lane that is folded away, the box of what hides it. */
  boxOfLane(lane: number): Box | undefined {
    for (const row of this.rows) {
      if (row.type === "track" && holds(row.track, lane))
        return boxOf(row, Math.min(lane - row.track.firstLane, shownLanes(row) - 1));
      if (row.type === "group" && !row.isOpen && row.group.tracks.some((one) => holds(one, lane)))
        return row;
    }
    return undefined;
  }

  private isTrackOpen(track: Track, key: string): boolean {
    return track.lanes <= MOST_LANES_AT_FIRST !== this.toggled.has(key);
  }
}
