// What stays above the tracks: the strip of the whole trace, the ruler, and the critical path.

import { formatDuration } from "../format";
import { Brush } from "./brush";
import { Camera, clamp } from "./camera";
import { paintRuler } from "./ruler";
import type { Scene } from "./scene";
import { paintSpan } from "./track_painter";

export const STRIP_HEIGHT = 52;
export const RULER_HEIGHT = 24;
export const PATH_HEIGHT = 24;
const MOST_STRIP_ROWS = 8;

/** The groups that the strip has room for. GPUs go before hosts. */
export function stripGroups(scene: Scene): number[] {
  const { groups } = scene.layout.outline;
  const ids = [...groups.keys()].filter((id) => groups[id]?.tracks.length);
  const gpus = ids.filter((id) => groups[id]?.isGpu);
  return (ids.length > MOST_STRIP_ROWS && gpus.length > 0 ? gpus : ids).slice(0, MOST_STRIP_ROWS);
}

export function wholeCamera(scene: Scene): Camera {
  const camera = new Camera();
  camera.width = scene.camera.width;
  camera.setLimits(scene.layout.outline);
  return camera;
}

function paintStrip(brush: Brush, scene: Scene): void {
  const { palette, camera } = brush;
  const { overview } = scene;
  const strip = { top: 0, height: STRIP_HEIGHT - 1 };
  paintRuler(brush, { top: 0, height: 15 });
  if (overview) {
    const height = (STRIP_HEIGHT - 18) / overview.usage.size;
    [...overview.usage].forEach(([id, usage], row) => {
      const colour = scene.layout.outline.groups[id]?.isGpu ? palette.gpu : palette.host;
      brush.usage(overview, usage, { top: 17 + row * height, height: height - 1 }, colour);
    });
  }
  paintSpan(brush, scene, strip);
  if (!scene.camera.showsAll) {
    const [left, width] = brush.extent(scene.camera);
    brush.fill(palette.band, 0, left, strip, 0.62);
    brush.fill(palette.band, left + width, camera.width, strip, 0.62);
    brush.outline(scene.camera, { top: 2, height: STRIP_HEIGHT - 5 }, palette.accent);
  }
  const hits = overview?.hits.map((count) => (count > 0 ? 100 : 0)) ?? [];
  if (overview) brush.usage(overview, hits, { top: STRIP_HEIGHT - 7, height: 6 }, palette.text);
  brush.fill(palette.line, 0, camera.width, { top: STRIP_HEIGHT - 1, height: 1 });
}

function paintSpanLength(brush: Brush, scene: Scene): void {
  const { pen, palette, camera } = brush;
  const { span } = scene;
  if (!span || span.to < camera.from || span.from > camera.to) return;
  const [left, width] = brush.extent(span);
  const text = formatDuration(span.to - span.from);
  const room = pen.measureText(text).width + 12;
  const x = clamp(left + (width - room) / 2, 0, camera.width - room);
  brush.fill(palette.accent, left, width, { top: STRIP_HEIGHT + RULER_HEIGHT - 3, height: 3 });
  brush.fill(palette.accent, x, room, { top: STRIP_HEIGHT + 3, height: RULER_HEIGHT - 3 });
  pen.fillStyle = palette.band;
  pen.fillText(text, x + 6, STRIP_HEIGHT + 13);
}

export function paintHead(brush: Brush, scene: Scene): void {
  paintStrip(new Brush(brush.pen, brush.palette, wholeCamera(scene)), scene);
  paintRuler(brush, { top: STRIP_HEIGHT, height: RULER_HEIGHT });
  paintSpanLength(brush, scene);
  const path = { top: STRIP_HEIGHT + RULER_HEIGHT + 3, height: PATH_HEIGHT - 6 };
  if (scene.critical) brush.slices(scene.picture?.path ?? [], path);
}
