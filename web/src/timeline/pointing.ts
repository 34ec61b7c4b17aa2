// What lies under the pointer, and the tooltip that says so.

import { type Child, el, fill } from "../dom";
import { formatCount, formatDuration } from "../format";
import { formatAmount } from "./amounts";
import type { Point } from "./drag";
import type { LaneBox } from "./layout";
import { type Slice, sliceNear } from "./picture";
import type { Target } from "./protocol";
import { formatInstant } from "./ruler";
import type { Scene } from "./scene";

const REACH_PIXELS = 4;
const TOOLTIP_OFFSET = 14;

export function sliceAt(
  scene: Scene,
  { x, y }: Point,
): { lane: LaneBox; slice: Slice } | undefined {
  const { camera, picture, layout, scrollTop } = scene;
  const [lane] = layout.lanesBetween(scrollTop + y, scrollTop + y);
  if (!lane || !picture) return undefined;
  const near = (slices: readonly Slice[] = []): Slice | undefined =>
    sliceNear(slices, camera.time(x), (REACH_PIXELS * camera.duration) / camera.width);
  const slice = near(picture.marked.get(lane.id)) ?? near(picture.lanes.get(lane.id));
  return slice && { lane, slice };
}

export function targetOf(table: string, { record, from, to }: Slice): Target {
  return { ref: `${table}:${record}`, from, to };
}

function lines(title: string, remark: string): Child[] {
  return [el("strong", {}, title), el("span", {}, remark)];
}

function describeSlice({ from, to, count, name }: Slice): Child[] {
  const duration = formatDuration(to - from);
  return count === 1
    ? lines(name.label, `${name.kind} · ${duration} · at ${formatInstant(from)}`)
    : lines(`${formatCount(count)} events in ${duration}`, `The longest is ${name.label}`);
}

function describeRow(scene: Scene, { x, y }: Point): Child[] {
  const { picture, camera, layout, scrollTop } = scene;
  const [row] = layout.rowsBetween(scrollTop + y, scrollTop + y);
  const time = camera.time(x);
  if (picture && row?.type === "group" && row.group.tracks.length > 0) {
    const percent =
      picture.usage.get(row.id)?.[Math.floor((time - picture.start) / picture.step)] ?? 0;
    const what = row.group.isGpu ? "busy" : "in calls and ranges";
    return lines(`${percent}% ${what}`, `${row.group.title}, over ${formatDuration(picture.step)}`);
  }
  if (row?.type !== "counter") return [];
  const reading = picture?.counters
    .get(row.counter.id)
    ?.filter((one) => one.time <= time)
    .at(-1);
  if (!picture || !reading) return [];
  const amount = (value: number): string => formatAmount(value, row.counter.unit);
  const varies = reading.least < reading.most && time < reading.time + 2 * picture.step;
  return lines(
    varies ? `${amount(reading.least)} to ${amount(reading.most)}` : amount(reading.last),
    row.counter.name,
  );
}

export class Tooltip {
  readonly root = el("div", { class: "tl-tooltip", role: "tooltip", hidden: true });

  constructor(private readonly scene: Scene) {}

  /** Hides it if there is no point, or nothing there. */
  show(point: Point | undefined): void {
    const { root, scene } = this;
    const found = point && sliceAt(scene, point);
    scene.hovered = found && { ...found.slice, lane: found.lane.id };
    const content = found ? describeSlice(found.slice) : point ? describeRow(scene, point) : [];
    root.hidden = content.length === 0;
    fill(root, ...content);
    if (!point || !root.parentElement) return;
    const { clientWidth, clientHeight } = root.parentElement;
    const fitted = (at: number, size: number, room: number): number =>
      at + TOOLTIP_OFFSET + size > room
        ? Math.max(at - TOOLTIP_OFFSET - size, 0)
        : at + TOOLTIP_OFFSET;
    root.style.translate = `${fitted(point.x, root.offsetWidth, clientWidth)}px ${fitted(point.y, root.offsetHeight, clientHeight)}px`;
  }
}
