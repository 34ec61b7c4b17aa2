import "./timeline.css";

import { getJson, isAborted, type Parameters } from "../api";
import { el, errorBox, fill, spinner } from "../dom";
import { type Page, readLocation, saveState, type State } from "../state";
import { onThemeChange } from "../theme";
import { widened } from "./camera";
import { listenToKeys } from "./keyboard";
import { Mouse } from "./mouse";
import type { Outline, Span } from "./protocol";
import { Scene } from "./scene";
import { Selection } from "./selection";
import { Stage } from "./stage";
import { Toolbar } from "./toolbar";

const SAVING_PAUSE_MS = 300;

function spanOf(from: string | null | undefined, to: string | null | undefined): Span | undefined {
  const span = { from: Number(from), to: Number(to) };
  return from && to && Number.isFinite(span.to - span.from) && span.from <= span.to
    ? span
    : undefined;
}

/** A growing trace gains lanes, and the later ones then have other numbers. */
function laneNumbering({ groups }: Outline): string {
  return groups
    .flatMap(({ tracks }) => tracks.map(({ key, firstLane }) => `${key}:${firstLane}`))
    .join();
}

class Timeline {
  private readonly mounted = new AbortController();
  private readonly scene = new Scene(this.redraw.bind(this));
  private readonly stage = new Stage(this.scene, this.mounted.signal, this.showError.bind(this));
  private readonly selection = new Selection(this.scene, this.stage);
  private readonly toolbar = new Toolbar(
    this.scene,
    this.selection,
    this.mounted.signal,
    this.showError.bind(this),
  );
  private readonly root = el(
    "div",
    { class: "tl", "aria-busy": "true" },
    this.toolbar.root,
    this.stage.root,
    this.selection.panel.root,
  );
  private readonly resizing = new ResizeObserver(this.scene.changed);
  private loads = 0;
  private loaded = 0;
  private frame = 0;
  private saving = 0;

  constructor(private readonly page: HTMLElement) {
    const { scene, stage, selection, toolbar } = this;
    new Mouse(scene, stage, selection).listen();
    listenToKeys({ scene, stage, selection, toolbar }, this.mounted.signal);
    onThemeChange(() => {
      stage.forgetColours();
      this.redraw();
    }, this.mounted.signal);
    this.resizing.observe(stage.tracks.canvas);
    fill(page, spinner("Laying out the tracks…"));
  }

  /** At first, and whenever a live trace has grown. */
  async load(): Promise<void> {
    const { layout, camera } = this.scene;
    const lanesBefore = laneNumbering(layout.outline);
    const turn = ++this.loads;
    try {
      const outline = await getJson<Outline>("timeline/outline", {}, this.mounted.signal);
      // A later one has overtaken it.
      if (turn < this.loaded) return;
      this.loaded = turn;
      layout.outline = outline;
    } catch (error) {
      this.showError(error);
      return;
    }
    if (layout.outline.groups.length === 0) {
      fill(this.page, el("p", { class: "empty" }, "This trace has no events or counters to draw."));
      return;
    }
    layout.arrange();
    camera.setLimits(layout.outline);
    this.stage.invalidate();
    if (!this.root.isConnected) {
      fill(this.page, this.root);
      this.restore(readLocation().state);
    } else {
      const { target } = this.selection;
      if (target && laneNumbering(layout.outline) !== lanesBefore)
        this.selection.select(target, this.scene.changed);
      this.toolbar.recount();
    }
    this.redraw();
  }

  restore(state: State): void {
    if (!this.root.isConnected) return;
    const { scene, selection } = this;
    const [first, last] = state.get("span")?.split(",") ?? [];
    const [view, span, ref] = [
      spanOf(state.get("from"), state.get("to")),
      spanOf(first, last),
      state.get("select"),
    ];
    scene.layout.toggled = new Set(state.get("fold")?.split(","));
    scene.layout.arrange();
    scene.critical = state.get("critical") === "1";
    scene.camera.show(view ?? (span ? widened(span, 0.25) : scene.layout.outline));
    this.toolbar.search(state.get("search") ?? "");
    selection.clear();
    const reveal = (): void => {
      if (view) selection.scrollToSelected();
      else selection.reveal();
    };
    if (ref) selection.select({ ref }, reveal);
    else if (span) selection.selectSpan(span);
    this.stage.labels.scrollTo(Number(state.get("top")) || 0);
  }

  close(): void {
    this.mounted.abort();
    this.selection.clear();
    this.resizing.disconnect();
  }

  private parameters(): Parameters {
    const { camera, span, search, critical, scrollTop, layout } = this.scene;
    // Without a view, a link to a selection would zoom to it.
    const hasView = !camera.showsAll || span !== undefined || this.selection.target !== undefined;
    return {
      from: hasView ? Math.round(camera.from) : undefined,
      to: hasView ? Math.round(camera.to) : undefined,
      select: this.selection.target?.ref,
      span: span && [Math.round(span.from), Math.round(span.to)],
      search: search || undefined,
      critical: critical || undefined,
      fold: [...layout.toggled].join(",") || undefined,
      top: Math.round(scrollTop) || undefined,
    };
  }

  private save(): void {
    this.root.toggleAttribute("data-unsaved", true);
    this.saving ||= setTimeout(() => {
      this.saving = 0;
      this.root.removeAttribute("data-unsaved");
      // The URL can be another page's before this one is told.
      if (!this.mounted.signal.aborted && readLocation().page === "timeline")
        saveState(this.parameters());
    }, SAVING_PAUSE_MS);
  }

  private redraw(): void {
    if (!this.root.isConnected) return;
    this.root.setAttribute("aria-busy", "true");
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.mounted.signal.aborted) return;
      this.toolbar.update();
      const isFinal = this.stage.draw() && !this.selection.isWaiting && !this.toolbar.isWaiting;
      if (isFinal && this.frame === 0) this.root.setAttribute("aria-busy", "false");
      this.save();
    });
  }

  private showError(error: unknown): void {
    if (isAborted(error)) return;
    if (this.root.isConnected) this.selection.panel.showMessage(errorBox(error));
    else fill(this.page, errorBox(error));
  }
}

let timeline: Timeline | undefined;

export const timelinePage: Page = {
  mount(root) {
    timeline = new Timeline(root);
    void timeline.load();
  },
  update(state) {
    timeline?.restore(state);
  },
  refresh() {
    void timeline?.load();
  },
  unmount() {
    timeline?.close();
    timeline = undefined;
  },
};
