import { getJson, isAborted, type Table } from "../api";
import { errorBox, spinner } from "../dom";
import { clamp, widened } from "./camera";
import { Panel, type PanelActions } from "./panel";
import type { Slice } from "./picture";
import { targetOf } from "./pointing";
import type { Details, Place, Span, Target } from "./protocol";
import type { Scene } from "./scene";
import type { Stage } from "./stage";

const NARROWEST_REVEALED = 3;
const SCROLL_MARGIN = 31;

/** What is selected, a record or a span, and the panel that describes it. */
export class Selection implements PanelActions {
  readonly panel = new Panel(this);
  /** Known before its details are. */
  target: Target | undefined;
  private asking: AbortController | undefined;

  constructor(
    private readonly scene: Scene,
    private readonly stage: Stage,
  ) {}

  get isWaiting(): boolean {
    return this.asking !== undefined;
  }

  clear(): void {
    this.asking?.abort();
    this.asking = this.target = this.scene.selected = this.scene.span = undefined;
    this.panel.hide();
    this.scene.changed();
  }

  /** `then` is called once it is shown, unless something else was selected meanwhile. */
  select({ ref, from, to }: Target, then: () => void = this.scrollToSelected.bind(this)): void {
    const target = { ref, from, to };
    this.target = target;
    this.scene.span = undefined;
    void this.ask(async (signal) => {
      const details = await getJson<Details>("timeline/details", target, signal);
      this.target = { ref: details.ref, from: details.from, to: details.to };
      this.scene.selected = details;
      this.panel.showRecord(details);
      then();
    });
  }

  /** To its launch as well, if a screen has room for both. */
  scrollToSelected(): void {
    const { selected, layout } = this.scene;
    if (!selected) return;
    const top = ({ lane }: Place): number => layout.boxOfLane(lane)?.top ?? 0;
    const room = this.stage.tracks.canvas.clientHeight - 3 * SCROLL_MARGIN;
    const near = selected.launch.filter((call) => Math.abs(top(call) - top(selected)) < room);
    for (const { lane } of [...near, selected]) this.scrollToLane(lane);
  }

  selectSpan({ from, to }: Span): void {
    const span = { from: Math.round(from), to: Math.round(to) };
    this.target = this.scene.selected = undefined;
    this.scene.span = span;
    void this.ask(async (signal) => {
      this.panel.showSpan(span, await getJson<Table[]>("timeline/span", span, signal));
    });
  }

  /** Selects it, and moves the view no more than it takes to see it. */
  goTo(place: Place): void {
    const { camera, layout } = this.scene;
    const duration = place.to - place.from;
    if (duration > 0 && (duration / camera.duration) * camera.width < NARROWEST_REVEALED) {
      camera.show(widened(place, 8));
    } else if (place.to <= camera.from || place.from >= camera.to) {
      camera.centre(place.from + Math.min(duration, camera.duration / 2) / 2);
    }
    layout.expose(place.lane);
    this.select(place);
  }

  /** Unfolds, scrolls and zooms to the selected record. */
  reveal(): void {
    const { selected, layout } = this.scene;
    if (selected) layout.expose(selected.lane);
    this.scrollToSelected();
    this.zoomToSelection();
  }

  zoomToSelection(): void {
    const { selected, span, camera } = this.scene;
    const target = selected ?? span;
    if (target) camera.show(widened(target, selected ? 0.5 : 0.05));
    this.scene.changed();
  }

  /** From work to its launch, or from a call or range to its first work. */
  follow(): void {
    const { selected } = this.scene;
    const other = selected?.launch[0] ?? selected?.work[0];
    if (other) this.goTo(other);
  }

  /** To the neighbour in the lane. With nothing selected, to the first slice on screen. */
  stepAcross(direction: 1 | -1): void {
    const { selected, picture, camera } = this.scene;
    if (!selected) {
      this.stepDown(1);
      return;
    }
    const slices = picture?.lanes.get(selected.lane) ?? [];
    const next =
      direction > 0
        ? slices.find((slice) => slice.from > selected.from)
        : slices.filter((slice) => slice.to <= selected.from && slice.from < selected.from).at(-1);
    if (!next) return;
    if (next.to < camera.from || next.from > camera.to) camera.centre(next.from);
    this.select(targetOf(selected.ref.slice(0, selected.ref.indexOf(":")), next));
  }

  /** To the slice nearest in time in the next lane that shows any. */
  stepDown(direction: 1 | -1): void {
    const { selected, picture, layout, camera, scrollTop } = this.scene;
    const top = selected ? (layout.boxOfLane(selected.lane)?.top ?? 0) : scrollTop;
    const time = Math.max(selected?.from ?? 0, camera.from);
    const distance = (slice: Slice): number => Math.max(slice.from - time, time - slice.to, 0);
    const lanes = layout
      .lanesBetween(0, layout.height)
      .filter((lane) => (lane.top - top) * direction > 0);
    for (const lane of direction > 0 ? lanes : lanes.reverse()) {
      const seen = picture?.lanes
        .get(lane.id)
        ?.filter(({ from, to }) => to >= camera.from && from <= camera.to);
      const nearest = seen?.sort((one, other) => distance(one) - distance(other))[0];
      if (!nearest) continue;
      this.select(targetOf(lane.table, nearest));
      return;
    }
  }

  private scrollToLane(lane: number): void {
    const { layout, scrollTop } = this.scene;
    const box = layout.boxOfLane(lane);
    const height = this.stage.tracks.canvas.clientHeight;
    if (!box) return;
    const lowest = box.top + box.height + SCROLL_MARGIN - height;
    this.stage.labels.scrollTo(clamp(scrollTop, lowest, box.top - SCROLL_MARGIN));
  }

  private async ask(show: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.asking?.abort();
    const asking = (this.asking = new AbortController());
    if (this.panel.root.hidden) this.panel.showMessage(spinner());
    this.scene.changed();
    try {
      await show(asking.signal);
    } catch (error) {
      if (isAborted(error)) return;
      this.target = this.scene.selected = undefined;
      this.panel.showMessage(errorBox(error));
    }
    if (this.asking === asking) this.asking = undefined;
    this.scene.changed();
  }
}
