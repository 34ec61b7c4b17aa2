import type { Scene } from "./scene";

const MOVES: Readonly<Record<string, readonly [pan: number, zoom: number]>> = {
  KeyW: [0, -1],
  KeyS: [0, 1],
  KeyA: [-1, 0],
  KeyD: [1, 0],
};
const SCREENS_A_SECOND = 0.9;
const DOUBLINGS_A_SECOND = 4;
const SECONDS_FOR_A_TAP = 0.06;

/** W, A, S and D, by their place on the keyboard. The view moves for as long as one is held. */
export class Flight {
  private readonly held = new Set<string>();
  private frame = 0;

  /** Zooming aims at `pointer()`, if that is over the tracks. */
  constructor(
    private readonly scene: Scene,
    private readonly pointer: () => number | undefined,
  ) {}

  /** Whether the key is one of the four. */
  press(code: string): boolean {
    if (!(code in MOVES)) return false;
    if (this.held.has(code)) return true;
    this.held.add(code);
    this.move(SECONDS_FOR_A_TAP);
    cancelAnimationFrame(this.frame);
    this.fly(performance.now());
    return true;
  }

  release(code: string): void {
    this.held.delete(code);
  }

  stop(): void {
    this.held.clear();
  }

  private fly(since: number): void {
    this.frame = requestAnimationFrame(() => {
      if (this.held.size === 0) return;
      const now = performance.now();
      this.move(Math.min((now - since) / 1000, 0.1));
      this.fly(now);
    });
  }

  private move(seconds: number): void {
    const { camera, selected } = this.scene;
    const middle = selected ? camera.x((selected.from + selected.to) / 2) : -1;
    const aim =
      this.pointer() ?? (middle >= 0 && middle <= camera.width ? middle : camera.width / 2);
    for (const code of this.held) {
      const [pan, zoom] = MOVES[code] ?? [0, 0];
      camera.pan(pan * seconds * SCREENS_A_SECOND * camera.width);
      camera.zoom(2 ** (zoom * seconds * DOUBLINGS_A_SECOND), aim);
    }
    this.scene.changed();
  }
}
