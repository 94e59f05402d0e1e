import type { Shape } from './shapes/shape.ts';

/** A change to one object. */
export interface WatchEvent {
  readonly uid: string;
  readonly version: string | undefined;
  readonly deleted: boolean;
  /** Gives the object in any shape, so that no more of it is decoded than is needed. */
  decode<T>(shape: Shape<T>): T;
}
