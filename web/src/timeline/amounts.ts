import { formatBytes, formatNumber } from "../format";

/** A counter's value in its own unit. */
export function formatAmount(value: number, unit: string): string {
  return unit === "bytes" ? formatBytes(value) : `${formatNumber(value)} ${unit}`.trim();
}
