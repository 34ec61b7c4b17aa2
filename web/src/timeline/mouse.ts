import { clamp, widened } from "./camera";
import { type Drag, onDrag, type Point, pointIn } from "./drag";
import { STRIP_HEIGHT, wholeCamera } from "./head_painter";
import { sliceAt, targetOf } from "./pointing";
import type { Span } from "./protocol";
import type { Scene } from "./scene";
import type { Selection } from "./selection";
import type { Stage } from "./stage";

const WHEEL_PIXELS_TO_DOUBLE = 220;
const PIXELS_A_LINE = 32;

function between(one: number, other: number): Span {
  return { from: Math.min(one, other), to: Math.max(one, other) };
}

/** What the wheel and the pointer do on the tracks, the ruler and the strip. */
export class Mouse {
  private hasDragged = false;
  private clicked: Span | undefined;

  constructor(
    private readonly scene: Scene,
    private readonly stage: Stage,
    private readonly selection: Selection,
  ) {}

  listen(): void {
    const { stage, scene } = this;
    const [tracks, head] = [stage.tracks.canvas, stage.head.canvas];
    onDrag(tracks, (start, press) => {
      this.hasDragged = press.shiftKey;
      return press.shiftKey ? this.markSpan(start) : this.pan(start);
    });
    onDrag(head, (start) =>
      start.y < STRIP_HEIGHT ? this.dragStrip(start) : this.markSpan(start),
    );
    for (const canvas of [tracks, head]) {
      const turn = (event: WheelEvent): void => {
        this.turnWheel(event, pointIn(canvas, event).x);
      };
      canvas.addEventListener("wheel", turn, { passive: false });
    }
    tracks.addEventListener("click", (event) => {
      if (!this.hasDragged) this.click(pointIn(tracks, event), event.detail > 1);
    });
    for (const type of ["pointermove", "pointerleave"] as const) {
      tracks.addEventListener(type, (event) => {
        stage.pointer =
          type === "pointermove" && event.buttons === 0 ? pointIn(tracks, event) : undefined;
        scene.changed();
      });
    }
  }

  /** The first of two clicks can scroll, so the second means the same slice wherever it lands. */
  private click(point: Point, isSecond: boolean): void {
    const { scene, selection } = this;
    if (isSecond) {
      if (this.clicked) scene.camera.show(widened(this.clicked, 0.5));
      scene.changed();
      return;
    }
    const found = sliceAt(scene, point);
    this.clicked = found?.slice;
    if (found) selection.select(targetOf(found.lane.table, found.slice));
    else selection.clear();
  }

  private turnWheel(event: WheelEvent, x: number): void {
    event.preventDefault();
    const { camera } = this.scene;
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      camera.pan((event.deltaX || event.deltaY) * scale);
    } else {
      camera.zoom(2 ** ((event.deltaY * scale) / WHEEL_PIXELS_TO_DOUBLE), x);
    }
    this.scene.changed();
  }

  private pan(start: Point): Drag {
    const { scene, stage } = this;
    const grabbed = scene.camera.time(start.x);
    const { scrollTop } = scene;
    return {
      move: ({ x, y }) => {
        this.hasDragged = true;
        scene.camera.pan(scene.camera.x(grabbed) - x);
        stage.labels.scrollTo(scrollTop + start.y - y);
      },
    };
  }

  private markSpan(start: Point): Drag {
    const { scene, selection } = this;
    const { camera } = scene;
    const anchor = camera.time(start.x);
    return {
      move: ({ x }) => {
        scene.span = between(anchor, camera.time(clamp(x, 0, camera.width)));
        scene.changed();
      },
      end: (hasMoved) => {
        if (hasMoved && scene.span) selection.selectSpan(scene.span);
      },
    };
  }

  /** Inside the view's frame a drag moves it, and elsewhere draws a new one. */
  private dragStrip(start: Point): Drag {
    const { scene } = this;
    const { camera } = scene;
    const whole = wholeCamera(scene);
    const anchor = whole.time(start.x);
    const offset = (camera.from + camera.to) / 2 - anchor;
    const holdsFrame =
      !camera.showsAll &&
      Math.abs(whole.x(anchor + offset) - start.x) <=
        (whole.x(camera.to) - whole.x(camera.from)) / 2 + 4;
    return {
      move: ({ x }) => {
        if (holdsFrame) camera.centre(whole.time(x) + offset);
        else camera.show(between(anchor, whole.time(clamp(x, 0, whole.width))));
        scene.changed();
      },
      end: (hasMoved) => {
        if (!hasMoved) camera.centre(anchor);
        scene.changed();
      },
    };
  }
}
