import type { Name } from "./picture";

const HUES = 7;

/** The theme's colours, which a canvas cannot take from CSS by itself. */
export class Palette {
  readonly text: string;
  readonly muted: string;
  readonly line: string;
  readonly band: string;
  readonly accent: string;
  readonly ink: string;
  readonly gpu: string;
  readonly host: string;
  readonly font: string;
  private readonly hues: readonly string[];
  private readonly kinds: Readonly<Record<string, string>>;

  constructor(element: Element) {
    const style = getComputedStyle(element);
    const read = (name: string): string => style.getPropertyValue(`--tl-${name}`).trim();
    this.text = read("text");
    this.muted = read("muted");
    this.line = read("line");
    this.band = read("band");
    this.accent = read("accent");
    this.ink = read("ink");
    this.gpu = read("gpu");
    this.host = read("host");
    this.font = `11px ${style.fontFamily}`;
    this.hues = Array.from({ length: HUES }, (_, index) => read(`hue-${index}`));
    const [copy, wait] = [read("copy"), read("wait")];
    this.kinds = {
      memcpy: copy,
      memset: copy,
      sync: wait,
      os: wait,
      overhead: wait,
      "path-gpu": read("hue-0"),
      "path-call": read("hue-1"),
      "path-operator": read("hue-5"),
      "path-host": read("hue-2"),
      "path-latency": wait,
    };
  }

  of(name: Name): string {
    return this.kinds[name.kind] ?? this.hues[name.hash % HUES] ?? this.muted;
  }
}

/** A canvas that is drawn on in CSS pixels, and is sharp on any screen. */
export class Surface {
  readonly canvas = document.createElement("canvas");
  width = 0;
  height = 0;

  /** Clears it, at the size that it has on the page. */
  begin(palette: Palette): CanvasRenderingContext2D {
    const { canvas } = this;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const width = Math.round(this.width * devicePixelRatio);
    const height = Math.round(this.height * devicePixelRatio);
    if (canvas.width !== width) canvas.width = width;
    if (canvas.height !== height) canvas.height = height;
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("This browser cannot draw on a canvas.");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = palette.font;
    pen.textBaseline = "middle";
    return pen;
  }
}
