import type { TestProject } from 'vitest/node';
import { startApiServer } from './api-server.ts';
import { serve } from './network.ts';

/**
 * Vitest's global setup. Each test file gets a new process, so the API servers belong to this one: a worker slot's
 * is started when first asked for, and then serves every file that runs in that slot.
 */
export default async function setup(project: TestProject) {
  const planes = new Map<string | undefined, ReturnType<typeof startApiServer>>();
  const pool = await serve(({ url: slot }, response) => {
    const plane = planes.get(slot) ?? startApiServer();
    planes.set(slot, plane);
    plane.then(
      ({ address }) => response.end(JSON.stringify(address)),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  project.provide('planePoolUrl', pool.url);
  return async () => {
    await pool.stop();
    await Promise.allSettled([...planes.values()].map(async (plane) => (await plane).stop()));
  };
}

declare module 'vitest' {
  interface ProvidedContext {
    planePoolUrl: string;
  }
}
