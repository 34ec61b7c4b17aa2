import type { Band, Brush } from "./brush";
import { clamp } from "./camera";
import type { Row } from "./layout";
import type { Place } from "./protocol";
import { ticksOf } from "./ruler";
import type { Scene } from "./scene";

const DIMMED = 0.22;
// An arrow's end that lies farther out is drawn here, so that the arrow still shows its slope.
const OFF_SCREEN = 200;

function onScreen(scene: Scene, band: Band, inset = 0): Band {
  return { top: band.top - scene.scrollTop + inset, height: band.height - 2 * inset };
}

function paintRow(brush: Brush, scene: Scene, row: Row): void {
  const { palette, camera } = brush;
  const { picture } = scene;
  const band = onScreen(scene, row);
  if (row.type === "group") {
    brush.fill(palette.band, 0, camera.width, band);
    const usage = picture?.usage.get(row.id);
    const colour = row.group.isGpu ? palette.gpu : palette.host;
    if (picture && usage)
      brush.usage(picture, usage, { top: band.top + 5, height: band.height - 6 }, colour);
  } else if (row.type === "counter") {
    const { counter } = row;
    brush.counter(counter, picture?.counters.get(counter.id) ?? [], onScreen(scene, row, 4));
  }
  brush.fill(palette.line, 0, camera.width, { top: band.top + band.height - 1, height: 1 });
}

function paintSelection(brush: Brush, scene: Scene): void {
  const { palette } = brush;
  const outline = (place: Pick<Place, "from" | "to" | "lane">, colour: string): void => {
    const box = scene.layout.boxOfLane(place.lane);
    if (box) brush.outline(place, onScreen(scene, box), colour);
  };
  const { selected, hovered } = scene;
  if (hovered) outline(hovered, palette.muted);
  if (!selected) return;
  for (const place of [...selected.ranges, ...selected.launch, ...selected.work])
    outline(place, palette.accent);
  outline(selected, palette.text);
}

export function paintSpan(brush: Brush, scene: Scene, band: Band): void {
  if (!scene.span) return;
  const [left, width] = brush.extent(scene.span);
  brush.fill(brush.palette.accent, left, width, band, 0.13);
  for (const x of [left, left + width - 1]) brush.fill(brush.palette.accent, x, 1, band);
}

export function paintTracks(brush: Brush, scene: Scene, height: number): void {
  const { layout, picture, scrollTop, camera } = scene;
  const whole = { top: 0, height };
  for (const time of ticksOf(camera))
    brush.fill(brush.palette.line, Math.round(camera.x(time)), 1, whole, 0.55);
  for (const row of layout.rowsBetween(scrollTop, scrollTop + height)) paintRow(brush, scene, row);
  for (const lane of layout.lanesBetween(scrollTop, scrollTop + height)) {
    const band = onScreen(scene, lane);
    brush.slices(picture?.lanes.get(lane.id) ?? [], band, picture?.isHighlighted ? DIMMED : 1);
    brush.slices(picture?.marked.get(lane.id) ?? [], band);
  }
  paintSpan(brush, scene, whole);
  paintSelection(brush, scene);
}

/** SVG paths, from each launch to the start of its work. */
export function arrowsOf(scene: Scene): string[] {
  const { selected, camera, layout } = scene;
  if (!selected) return [];
  const point = (place: Place): [number, number] => {
    const box = layout.boxOfLane(place.lane) ?? { top: 0, height: 0 };
    const x = clamp(camera.x(place.from), -OFF_SCREEN, camera.width + OFF_SCREEN);
    return [Math.round(x), box.top + box.height / 2 - scene.scrollTop];
  };
  const arrow = (call: Place, work: Place): string => {
    const [[x1, y1], [x2, y2]] = [point(call), point(work)];
    const bend = clamp(Math.abs(x2 - x1) / 2, 28, 160);
    const head = `M${x2 - 7} ${y2 - 4}L${x2} ${y2}L${x2 - 7} ${y2 + 4}`;
    // A long one keeps to the row of its launch, where it would otherwise cover the kernels.
    const pull = x2 - x1 > 2 * bend ? `${x2 - bend} ${y1}` : `${x1} ${(y1 + y2) / 2}`;
    return `M${x1} ${y1}C${pull} ${x2 - bend} ${y2} ${x2} ${y2}${head}`;
  };
  return [
    ...selected.launch.map((call) => arrow(call, selected)),
    ...(selected.kind === "api" ? selected.work.map((work) => arrow(selected, work)) : []),
  ];
}
