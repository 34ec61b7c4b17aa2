import { Camera } from "./camera";
import { Layout } from "./layout";
import type { Picture } from "./picture";
import type { Details, Span } from "./protocol";

/** All that the timeline shows. Whoever changes it calls `changed`. */
export class Scene {
  readonly camera = new Camera();
  readonly layout = new Layout();
  scrollTop = 0;
  picture: Picture | undefined;
  /** Of the whole trace, for the strip. */
  overview: Picture | undefined;
  selected: Details | undefined;
  span: Span | undefined;
  hovered: (Span & { readonly lane: number }) | undefined;
  search = "";
  critical = false;

  constructor(readonly changed: () => void) {}
}
