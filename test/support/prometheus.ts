import { freePort, LOOPBACK, serve } from './network.ts';
import { flags, scratchFile, scratchFolder, startServer } from './processes.ts';
import { requireTool } from './tools.ts';

/**
 * A real Prometheus that scrapes the given samples, such as `node_load{instance="a"} 0.9`, with their labels kept.
 * Resolves once they can be queried.
 */
export async function startPrometheus(samples: string[]) {
  const exporter = await serve((_, response) => response.end(`${samples.join('\n')}\n`));
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const job = {
    job_name: 'samples',
    honor_labels: true,
    static_configs: [{ targets: [`${LOOPBACK}:${exporter.port}`] }],
  };
  const config = { global: { scrape_interval: '250ms' }, scrape_configs: [job] };
  const args = flags({
    'config.file': scratchFile('prometheus.yml', config),
    'storage.tsdb.path': scratchFolder(),
    'web.listen-address': `${LOOPBACK}:${port}`,
  });
  const server = startServer(requireTool('prometheus'), args);
  await server.waitUntil(async () =>
    (await (await fetch(`${url}/api/v1/query?query=up==1`)).text()).includes('samples'),
  );
  return { url, port, stop: () => Promise.all([server.stop(), exporter.stop()]) };
}
