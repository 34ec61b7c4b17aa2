// The replies of src/view/timeline/routes.cpp. Times are nanoseconds from the trace's start.

export interface Span {
  readonly from: number;
  readonly to: number;
}

export interface Track {
  /** Unique, and the same as the trace grows. */
  readonly key: string;
  readonly name: string;
  readonly note: string;
  /** What a reference to one of its records starts with, as in "op:17". */
  readonly table: string;
  readonly firstLane: number;
  readonly lanes: number;
  readonly records: number;
}

export interface Counter {
  readonly id: number;
  readonly name: string;
  readonly unit: string;
  readonly least: number;
  readonly most: number;
}

export interface Group {
  readonly key: string;
  readonly title: string;
  readonly note: string;
  readonly isGpu: boolean;
  readonly tracks: readonly Track[];
  readonly counters: readonly Counter[];
}

export interface Outline extends Span {
  readonly groups: readonly Group[];
}

export interface ViewportReply {
  readonly start: number;
  readonly step: number;
  readonly names: readonly (readonly [kind: string, label: string])[];
  /** Five numbers a slice: the gap before it, its duration, count, name and record. */
  readonly lanes: readonly (readonly number[])[];
  readonly marked: readonly (readonly number[])[];
  readonly path: readonly number[];
  /** Four numbers a bucket: the time from `start`, and the least, most and last value. */
  readonly counters: readonly (readonly number[])[];
  /** A percentage for each bucket. */
  readonly usage: readonly (readonly number[])[];
  readonly hits: readonly number[];
}

/** A record. A growing trace numbers them anew, and the times then tell which was meant. */
export interface Target {
  readonly ref: string;
  readonly from?: number | undefined;
  readonly to?: number | undefined;
}

/** A record, and where it is drawn. */
export interface Place extends Span {
  readonly ref: string;
  readonly lane: number;
  readonly kind: string;
  readonly label: string;
}

export type Properties = readonly (readonly [name: string, value: string])[];

export interface Details extends Place {
  readonly name: string;
  readonly where: string;
  readonly properties: Properties;
  readonly arguments: Properties;
  readonly launch: readonly Place[];
  readonly ranges: readonly Place[];
  readonly work: readonly Place[];
}

export interface Found {
  readonly count: number;
  readonly position?: number;
  readonly hit?: Place;
}
