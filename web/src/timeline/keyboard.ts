import { isTyping } from "../dom";
import { Flight } from "./flight";
import type { Scene } from "./scene";
import type { Selection } from "./selection";
import type { Stage } from "./stage";
import type { Toolbar } from "./toolbar";

interface Parts {
  readonly scene: Scene;
  readonly stage: Stage;
  readonly selection: Selection;
  readonly toolbar: Toolbar;
}

function actionsOf({ scene, stage, selection, toolbar }: Parts): Map<string, () => void> {
  const scroller = (direction: number) => (): void => {
    stage.labels.scrollTo(scene.scrollTop + direction * 0.8 * stage.tracks.height);
  };
  const markView = (): void => {
    selection.selectSpan(scene.selected ?? scene.camera);
  };
  return new Map(
    Object.entries({
      "/": toolbar.field.focus.bind(toolbar.field, {}),
      n: toolbar.find.bind(toolbar, "next"),
      N: toolbar.find.bind(toolbar, "previous"),
      k: toolbar.findSlowestKernel.bind(toolbar),
      c: toolbar.toggleCritical.bind(toolbar),
      f: selection.zoomToSelection.bind(selection),
      l: selection.follow.bind(selection),
      m: markView,
      Escape: selection.clear.bind(selection),
      ArrowLeft: selection.stepAcross.bind(selection, -1),
      ArrowRight: selection.stepAcross.bind(selection, 1),
      ArrowUp: selection.stepDown.bind(selection, -1),
      ArrowDown: selection.stepDown.bind(selection, 1),
      Home: scene.camera.showAll.bind(scene.camera),
      PageUp: scroller(-1),
      PageDown: scroller(1),
    }),
  );
}

export function listenToKeys(parts: Parts, signal: AbortSignal): void {
  const { scene, stage, selection, toolbar } = parts;
  const actions = actionsOf(parts);
  const flight = new Flight(scene, () => stage.pointer?.x);
  const press = (event: KeyboardEvent): void => {
    if (
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      document.querySelector("dialog")
    )
      return;
    if (event.key === "Escape" && event.target === toolbar.field) {
      event.preventDefault();
      stage.tracks.canvas.focus();
      return;
    }
    // In the panel, these keys scroll it.
    const isInPanel = event.target instanceof Node && selection.panel.root.contains(event.target);
    if (isTyping(event) || (isInPanel && /^(Arrow|Page)/.test(event.key))) return;
    const action = actions.get(event.key);
    if (!flight.press(event.code)) {
      if (!action) return;
      action();
    }
    event.preventDefault();
    scene.changed();
  };
  const release = (event: KeyboardEvent): void => {
    flight.release(event.code);
  };
  addEventListener("keydown", press, { signal });
  addEventListener("keyup", release, { signal });
  addEventListener("blur", flight.stop.bind(flight), { signal });
  signal.addEventListener("abort", flight.stop.bind(flight));
}
