import type { CellLink } from "./cells";
import { href } from "./state";

const SHORTEST_VIEW_NS = 1000;
const GPU_KINDS = new Set<unknown>(["kernel", "memcpy", "memset", "graph"]);

/** A start leads to its place on the timeline, and the name of a kernel, copy or layer to its page. */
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
  const hasPage =
    field.key === "layer" ? row["calls"] !== 0 : field.key === "name" && GPU_KINDS.has(row["kind"]);
  return hasPage && typeof value === "string" ? href("kernel", { name: value }) : undefined;
};
