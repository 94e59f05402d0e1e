/**
 * Builders of valid API objects in JSON shape, for `clusterFromObjects`, snapshot files and the real server alike.
 * Each takes a name and options. `metadata`, `spec` and `status` are merged over what the builder made.
 */

export * from './objects/base.ts';
export * from './objects/controllers.ts';
export * from './objects/nodes-and-pods.ts';
export * from './objects/others.ts';
export { policy, profile } from './policies.ts';
