// Values as the command line shows them to people.

import type { Cell, Unit } from "./api";

/** Four significant digits. The unit is chosen after rounding, so 999,996 ns is "1.000 ms". */
function scaled(value: number, step: number, units: readonly string[]): string {
  let unit = 0;
  while (unit + 1 < units.length && Math.abs(value) >= step - (unit === 0 ? 0.5 : 0.05)) {
    value /= step;
    unit++;
  }
  const decimals =
    unit === 0 ? 0 : [999.95, 99.995, 9.9995].filter((limit) => Math.abs(value) < limit).length;
  return `${value.toFixed(decimals)} ${units[unit] ?? ""}`;
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

export const formatDuration = (nanos: number): string =>
  scaled(nanos, 1000, ["ns", "µs", "ms", "s"]);
export const formatInstant = (nanos: number): string => `${(nanos / 1e9).toFixed(9)} s`;
export const formatBytes = (bytes: number): string =>
  scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
export const formatBandwidth = (rate: number): string =>
  scaled(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
export const formatCount = (count: number): string => grouped.format(count);
export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Neither a sliver nor all but a sliver is rounded away. */
export function formatPercent(percent: number): string {
  if (percent > 0 && percent < 0.05) return "<0.1%";
  return percent >= 99.95 && percent < 100 ? "99.9%" : `${percent.toFixed(1)}%`;
}

/** Four significant digits, or every digit before the point. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size > Number.MAX_SAFE_INTEGER)) return value.toExponential(3);
  return (size < 1000 ? significant : grouped).format(value);
}

/** An average of counts or of readings. */
const formatTenths = (value: number): string => value.toFixed(Number.isInteger(value) ? 0 : 1);

const FORMATS: Partial<Record<Unit, (value: number) => string>> = {
  count: (count) => (Number.isInteger(count) ? formatCount(count) : formatTenths(count)),
  nanos: formatDuration,
  instant: formatInstant,
  bytes: formatBytes,
  bandwidth: formatBandwidth,
  percent: formatPercent,
  share: formatPercent,
  number: formatTenths,
  real: formatNumber,
};

export function formatCell(cell: Cell, unit: Unit): string {
  return typeof cell === "number" ? (FORMATS[unit] ?? String)(cell) : (cell ?? "");
}
