const LEAST_DRAG = 4;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Drag {
  move(point: Point): void;
  /** `hasMoved` tells a drag from a click. */
  end?(hasMoved: boolean): void;
}

export function pointIn(element: Element, event: MouseEvent): Point {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** `begin` is called at each press of the main button, and says what the drag does. */
export function onDrag(
  element: HTMLElement,
  begin: (start: Point, event: PointerEvent) => Drag,
): void {
  element.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const start = pointIn(element, press);
    const drag = begin(start, press);
    const listening = new AbortController();
    const options = { signal: listening.signal };
    let hasMoved = false;
    const move = (event: PointerEvent): void => {
      const [right, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
      hasMoved ||= Math.hypot(right, down) >= LEAST_DRAG;
      if (hasMoved) drag.move({ x: start.x + right, y: start.y + down });
    };
    const end = (): void => {
      listening.abort();
      drag.end?.(hasMoved);
    };
    element.setPointerCapture(press.pointerId);
    element.addEventListener("pointermove", move, options);
    element.addEventListener("pointerup", end, options);
    element.addEventListener("pointercancel", end, options);
  });
}
