import { el, fill } from "../dom";
import { Brush } from "./brush";
import { PATH_HEIGHT, paintHead, RULER_HEIGHT, STRIP_HEIGHT, stripGroups } from "./head_painter";
import { Labels } from "./labels";
import { Loader, withMargins } from "./loader";
import type { Wish } from "./picture";
import { Tooltip } from "./pointing";
import type { Scene } from "./scene";
import { Palette, Surface } from "./surface";
import { arrowsOf, paintTracks } from "./track_painter";
import type { Point } from "./drag";
import { formatDuration } from "../format";

const SVG = "http://www.w3.org/2000/svg";
const SCROLL_MARGIN = 160;
const FEWEST_BUCKETS = 64;

/** The strip, the ruler and the tracks: draws a scene, and fetches what it lacks. */
export class Stage {
  readonly head = new Surface();
  readonly tracks = new Surface();
  readonly labels: Labels;
  readonly root: HTMLElement;
  /** Over the tracks, unless it is dragging them. */
  pointer: Point | undefined;
  private readonly tooltip: Tooltip;
  private readonly arrows = document.createElementNS(SVG, "svg");
  private readonly width = el("span", { class: "tl-width" });
  private readonly pathLabel = el(
    "span",
    { class: "tl-path-label", hidden: true },
    "Critical path",
  );
  private readonly near: Loader;
  private readonly whole: Loader;
  private palette: Palette | undefined;

  constructor(
    private readonly scene: Scene,
    signal: AbortSignal,
    onError: (error: unknown) => void,
  ) {
    this.labels = new Labels(scene);
    this.tooltip = new Tooltip(scene);
    this.near = new Loader(signal, scene.changed, onError);
    this.whole = new Loader(signal, scene.changed, onError);
    this.head.canvas.className = "tl-head";
    this.tracks.canvas.tabIndex = 0;
    this.tracks.canvas.setAttribute("role", "application");
    this.tracks.canvas.setAttribute(
      "aria-label",
      "Timeline. W, A, S and D move the view, and the arrow keys the selection.",
    );
    this.root = el(
      "div",
      { class: "tl-stage" },
      el(
        "div",
        { class: "tl-corner" },
        el("span", { class: "tl-whole" }, "Whole trace"),
        this.width,
        this.pathLabel,
      ),
      this.head.canvas,
      this.labels.root,
      el("div", { class: "tl-tracks" }, this.tracks.canvas, this.arrows, this.tooltip.root),
    );
  }

  forgetColours(): void {
    this.palette = undefined;
  }

  invalidate(): void {
    this.near.invalidate();
    this.whole.invalidate();
  }

  /** Returns whether the picture is final. */
  draw(): boolean {
    const { scene, head, tracks } = this;
    const palette = (this.palette ??= new Palette(this.root));
    head.canvas.style.height = `${STRIP_HEIGHT + RULER_HEIGHT + (scene.critical ? PATH_HEIGHT : 0)}px`;
    this.pathLabel.hidden = !scene.critical;
    this.labels.update();
    const pen = tracks.begin(palette);
    scene.camera.width = Math.max(tracks.width, 1);
    const isFinal = this.fetch();
    this.tooltip.show(this.pointer);
    paintTracks(new Brush(pen, palette, scene.camera), scene, tracks.height);
    paintHead(new Brush(head.begin(palette), palette, scene.camera), scene);
    fill(this.width, `${formatDuration(scene.camera.duration)} in view`);
    this.arrows.replaceChildren(
      ...arrowsOf(scene).map((shape) => {
        const path = document.createElementNS(SVG, "path");
        path.setAttribute("d", shape);
        return path;
      }),
    );
    return isFinal;
  }

  private fetch(): boolean {
    const { scene, near, whole } = this;
    const need = this.wishFor(0);
    const { from, to } = scene.layout.outline;
    const strip = {
      ...need,
      from,
      to,
      lanes: [],
      counters: [],
      groups: stripGroups(scene),
      critical: false,
    };
    const answers = [
      near.ensure(need, withMargins(this.wishFor(SCROLL_MARGIN))),
      whole.ensure(strip),
    ];
    scene.picture = near.picture;
    scene.overview = whole.picture;
    return answers.every(Boolean);
  }

  private wishFor(margin: number): Wish {
    const { layout, camera, scrollTop, search, critical } = this.scene;
    const [top, bottom] = [scrollTop - margin, scrollTop + this.tracks.height + margin];
    const rows = layout.rowsBetween(top, bottom);
    return {
      from: camera.from,
      to: camera.to,
      buckets: Math.max(camera.width, FEWEST_BUCKETS),
      lanes: layout.lanesBetween(top, bottom).map((lane) => lane.id),
      counters: rows.flatMap((row) => (row.type === "counter" ? [row.counter.id] : [])),
      groups: rows.flatMap((row) => (row.type === "group" ? [row.id] : [])),
      search,
      critical,
    };
  }
}
