import type { CellLink } from "./cells";
import { href } from "./state";

const SHORTEST_VIEW_NS = 1000;

/** A start leads to its place on the timeline, and a kernel's name to its page. */
export const linkToPlace: CellLink = (field, row) => {
  const value = row[field.key];
  if (field.unit === "instant" && typeof value === "number") {
    const duration = field.key === "start_ns" ? row["duration_ns"] : 0;
    const length = typeof duration === "number" ? duration : 0;
    const margin = Math.max(length, SHORTEST_VIEW_NS) / 2;
    return href("timeline", {
      from: Math.floor(value - margin),
      to: Math.ceil(value + length + margin),
    });
  }
  const isKernel = field.key === "name" && row["kind"] === "kernel";
  return isKernel && typeof value === "string" ? href("kernel", { name: value }) : undefined;
};
