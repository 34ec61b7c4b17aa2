// Builds elements. Text only ever becomes a text node, so no name in a trace can be markup.

export type Child = Node | string | number | null | undefined | false;
type Listeners = {
  [Type in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[Type]) => void;
};
type AttributeValue = string | number | boolean | undefined;
export interface Attributes {
  on?: Listeners;
  [name: string]: AttributeValue | Listeners;
}

/** el("a", { class: "x", href, on: { click } }, "text", child). False and undefined are left out. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "object") {
      for (const [type, listener] of Object.entries(value)) {
        element.addEventListener(type, listener as EventListener);
      }
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/** Replaces an element's children. */
export function fill(parent: Element, ...children: Child[]): void {
  const shown = children.filter(
    (child) => child !== null && child !== undefined && child !== false,
  );
  parent.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

/** A sentence of the command line's, whose `quoted commands` become code. */
export function prose(sentence: Child): Child[] {
  if (typeof sentence !== "string") return [sentence];
  const parts = sentence.replace(/(\d) us\b/g, "$1 µs").split(/`([^`]*)`/);
  return parts.map((part, index) => (index % 2 === 0 ? part : el("code", {}, part)));
}

export function errorBox(error: unknown): HTMLElement {
  const message = error instanceof Error ? error.message : String(error);
  return el("p", { class: "notice error", role: "alert" }, message);
}

export function spinner(label = "Working…"): HTMLElement {
  return el("p", { class: "working", role: "status" }, label);
}

export function filterField(label: string, onText: (text: string) => void): HTMLInputElement {
  const field = el("input", { type: "search", placeholder: label, "aria-label": label });
  field.addEventListener("input", () => {
    onText(field.value);
  });
  return field;
}

/** Whether a key press is text for a field, and so no shortcut. */
export function isTyping(event: KeyboardEvent): boolean {
  return event.target instanceof Element && event.target.matches("input, textarea, select");
}
