import type { Span } from "./protocol";

const NARROWEST = 10;
// Of the whole trace. Past it, neighbouring pixels would have the same time in a double.
const NARROWEST_SHARE = 2 ** -44;

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

export function widened(span: Span, share: number): Span {
  const margin = Math.max(span.to - span.from, NARROWEST) * share;
  return { from: span.from - margin, to: span.to + margin };
}

/** The stretch of time on screen, and the mapping between it and pixels. */
export class Camera implements Span {
  from = 0;
  to = NARROWEST;
  width = 1;
  private limits: Span = { from: 0, to: NARROWEST };

  get duration(): number {
    return this.to - this.from;
  }

  get showsAll(): boolean {
    return this.duration >= this.limits.to - this.limits.from - 1;
  }

  x(time: number): number {
    return ((time - this.from) / this.duration) * this.width;
  }

  time(x: number): number {
    return this.from + (x / this.width) * this.duration;
  }

  /** As a trace grows, a view of all of it keeps showing all, and one of its end follows it. */
  setLimits(limits: Span): void {
    const showedAll = this.showsAll;
    const growth = this.to >= this.limits.to - 1 ? limits.to - this.limits.to : 0;
    this.limits = { from: limits.from, to: Math.max(limits.to, limits.from + NARROWEST) };
    this.show(showedAll ? this.limits : { from: this.from + growth, to: this.to + growth });
  }

  show(span: Span): void {
    const duration = this.allowed(span.to - span.from);
    const from = (span.from + span.to - duration) / 2;
    this.from = clamp(from, this.limits.from, this.limits.to - duration);
    this.to = this.from + duration;
  }

  showAll(): void {
    this.show(this.limits);
  }

  centre(time: number): void {
    this.show({ from: time - this.duration / 2, to: time + this.duration / 2 });
  }

  pan(pixels: number): void {
    this.centre(this.time(this.width / 2 + pixels));
  }

  /** The time under `x` stays there. A factor below 1 zooms in. */
  zoom(factor: number, x: number): void {
    const duration = this.allowed(this.duration * factor);
    const from = this.time(x) - (x / this.width) * duration;
    this.show({ from, to: from + duration });
  }

  private allowed(duration: number): number {
    const whole = this.limits.to - this.limits.from;
    return clamp(duration, Math.max(NARROWEST, whole * NARROWEST_SHARE), whole);
  }
}
