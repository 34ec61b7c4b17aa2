import { formatCount } from "../format";
import { type Camera, clamp } from "./camera";
import type { Name, Picture, Reading, Slice } from "./picture";
import type { Counter, Span } from "./protocol";
import type { Palette } from "./surface";

// A lone short kernel stays visible however far the view is zoomed out.
const NARROWEST_SLICE = 2;
const NARROWEST_LABEL = 26;
const NARROWEST_CROWD_LABEL = 80;
const LABEL_MARGIN = 4;

export interface Band {
  readonly top: number;
  readonly height: number;
}

/** What gets one label: a slice, or a crowd of narrow ones that run together in one colour. */
interface Block {
  readonly name: Name;
  readonly isCrowd: boolean;
  readonly left: number;
  right: number;
  count: number;
}

/** Draws the things of a timeline, each in a band across the canvas. */
export class Brush {
  constructor(
    readonly pen: CanvasRenderingContext2D,
    readonly palette: Palette,
    readonly camera: Camera,
  ) {}

  /** Clipped near the canvas, since coordinates in the billions lose their precision. */
  extent(span: Span): [left: number, width: number] {
    const { camera } = this;
    const left = Math.round(clamp(camera.x(span.from), -8, camera.width + 8));
    const right = Math.round(clamp(camera.x(span.to), -8, camera.width + 8));
    const width = Math.max(right - left, NARROWEST_SLICE);
    return [span.from <= camera.to ? Math.min(left, camera.width - NARROWEST_SLICE) : left, width];
  }

  fill(colour: string, left: number, width: number, band: Band, opacity = 1): void {
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = colour;
    this.pen.fillRect(left, band.top, width, band.height);
    this.pen.globalAlpha = 1;
  }

  slices(all: readonly Slice[], band: Band, opacity = 1): void {
    const { pen, camera, palette } = this;
    const height = band.height - (band.height > 4 ? 1 : 0);
    const blocks: Block[] = [];
    let painted = -Infinity;
    pen.globalAlpha = opacity;
    for (const slice of all) {
      if (slice.to < camera.from || slice.from > camera.to) continue;
      const [left, width] = this.extent(slice);
      const hasEdge = width > 4;
      // Translucent slices must not overlap, or crowds would look darker.
      const start = opacity < 1 ? Math.max(left, painted) : left;
      const last = blocks.at(-1);
      const continues = !hasEdge && left <= painted && last?.isCrowd && last.name === slice.name;
      painted = Math.max(start, left + width - (hasEdge ? 1 : 0));
      pen.fillStyle = palette.of(slice.name);
      pen.fillRect(start, band.top, painted - start, height);
      if (continues) {
        last.right = painted;
        last.count += slice.count;
      } else {
        blocks.push({
          name: slice.name,
          left,
          right: painted,
          count: slice.count,
          isCrowd: !hasEdge,
        });
      }
    }
    pen.globalAlpha = 1;
    pen.fillStyle = opacity < 1 ? palette.muted : palette.ink;
    if (height >= 12) for (const block of blocks) this.label(block, band);
  }

  outline(span: Span, band: Band, colour: string): void {
    const [left, width] = this.extent(span);
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left - 1, band.top - 1, width + 1, band.height + 1);
  }

  /** Bars of 0 to 100%. Any activity at all gets a pixel. */
  usage(picture: Picture, percentages: readonly number[], band: Band, colour: string): void {
    const { pen, camera } = this;
    pen.fillStyle = colour;
    percentages.forEach((percent, bucket) => {
      const start = picture.start + bucket * picture.step;
      if (percent === 0 || start > camera.to || start + picture.step < camera.from) return;
      const left = Math.round(Math.max(camera.x(start), 0));
      const right = Math.round(Math.min(camera.x(start + picture.step), camera.width));
      const height = Math.max((band.height * percent) / 100, 1);
      pen.fillRect(left, band.top + band.height - height, Math.max(right - left, 1), height);
    });
  }

  counter(counter: Counter, readings: readonly Reading[], band: Band): void {
    const { pen, camera } = this;
    const floor = Math.min(counter.least, 0);
    const range = Math.max(counter.most, 0) - floor || 1;
    const y = (value: number): number => band.top + band.height * (1 - (value - floor) / range);
    const path = new Path2D();
    let start: number | undefined;
    let held = 0;
    for (const reading of readings) {
      const x = clamp(camera.x(reading.time), -8, camera.width + 8);
      start ??= x;
      for (const value of [held, reading.least, reading.most, reading.last])
        path.lineTo(x, y(value));
      held = reading.last;
    }
    if (start === undefined) return;
    path.lineTo(camera.width + 8, y(held));
    pen.strokeStyle = pen.fillStyle = this.palette.accent;
    pen.lineWidth = 1.25;
    pen.lineJoin = "round";
    pen.stroke(path);
    path.lineTo(camera.width + 8, y(0));
    pen.globalAlpha = 0.22;
    pen.fill(path);
    pen.globalAlpha = 1;
  }

  private label(block: Block, band: Band): void {
    const { name, count } = block;
    const [left, right] = [Math.max(block.left, 0), Math.min(block.right, this.camera.width)];
    if (right - left < (count > 1 ? NARROWEST_CROWD_LABEL : NARROWEST_LABEL)) return;
    const room = right - left - 2 * LABEL_MARGIN;
    const fitting = this.pen.measureText(name.label).width <= room ? name.label : name.brief;
    const text = count > 1 ? `${formatCount(count)} events` : fitting;
    let shown = text;
    let width = this.pen.measureText(shown).width;
    for (let letters = text.length; width > room; width = this.pen.measureText(shown).width) {
      letters = Math.min(letters - 1, Math.floor((letters * room) / width));
      if (letters < 2) return;
      shown = `${text.slice(0, letters)}…`;
    }
    this.pen.fillText(shown, (left + right - width) / 2, band.top + band.height / 2);
  }
}
