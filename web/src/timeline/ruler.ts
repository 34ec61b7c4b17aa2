import type { Band, Brush } from "./brush";
import type { Camera } from "./camera";

const LEAST_TICK_DISTANCE = 110;
const UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
] as const;

function tickStep(camera: Camera): number {
  const least = Math.max((camera.duration / camera.width) * LEAST_TICK_DISTANCE, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export function ticksOf(camera: Camera): number[] {
  const step = tickStep(camera);
  const first = Math.ceil(camera.from / step);
  const count = Math.floor(camera.to / step) - first + 1;
  return Array.from({ length: Math.max(count, 0) }, (_, index) => (first + index) * step);
}

/** With the digits that tell times `step` apart, in groups of three: "1.250 03 s". */
export function formatInstant(time: number, step = 1, largest = time): string {
  const [size, unit] = UNITS.find(([least]) => Math.abs(largest) >= least) ?? UNITS[3];
  const digits = Math.max(Math.ceil(Math.log10(size / step) - 1e-9), 0);
  const [whole = "", fraction] = (time / size).toFixed(digits).split(".");
  const grouped = fraction?.replace(/(\d{3})(?=\d)/g, "$1\u202f");
  return `${whole}${grouped === undefined ? "" : `.${grouped}`} ${unit}`;
}

export function paintRuler({ pen, palette, camera }: Brush, band: Band): void {
  const step = tickStep(camera);
  for (const time of ticksOf(camera)) {
    const x = Math.round(camera.x(time));
    pen.fillStyle = palette.line;
    pen.fillRect(x, band.top, 1, band.height);
    pen.fillStyle = palette.muted;
    pen.fillText(formatInstant(time, step, camera.to), x + 5, band.top + band.height / 2 + 1);
  }
}
