import type { Labels } from '../../support/objects.ts';
import type { Random } from '../../support/random.ts';
import { DAEMON_REQUESTS, type Workload } from './layout.ts';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const POOL_LABEL = 'eks.amazonaws.com/nodegroup';
export const REGISTRY = '123456789012.dkr.ecr.eu-west-1.amazonaws.com';

const SETTINGS = `LOG_LEVEL LOG_FORMAT HTTP_PORT METRICS_PORT DATABASE_HOST DATABASE_NAME DATABASE_POOL_SIZE CACHE_URL
  QUEUE_URL FEATURE_FLAGS_URL OTEL_SERVICE_NAME OTEL_EXPORTER_OTLP_ENDPOINT AWS_REGION`.split(/\s+/);

function container(random: Random, name: string, port: number, requests: { millicores: number; memoryMi: number }) {
  const probe = (path: string) => ({ httpGet: { path, port, scheme: 'HTTP' }, timeoutSeconds: 1, periodSeconds: 10 });
  const memory = `${requests.memoryMi}Mi`;
  return {
    name,
    image: `${REGISTRY}/${name}:${random.text(12)}`,
    ports: [{ name: `http-${port}`, containerPort: port, protocol: 'TCP' }],
    env: [
      { name: 'POD_NAME', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } } },
      { name: 'API_KEY', valueFrom: { secretKeyRef: { name, key: 'api-key' } } },
      ...SETTINGS.map((setting) => ({ name: setting, value: `${name}-${random.text(8)}` })),
    ],
    resources: { requests: { cpu: `${requests.millicores}m`, memory }, limits: { memory } },
    volumeMounts: [{ name: 'config', readOnly: true, mountPath: '/etc/config' }],
    livenessProbe: probe('/healthz'),
    readinessProbe: probe('/readyz'),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    imagePullPolicy: 'IfNotPresent',
    securityContext: { capabilities: { drop: ['ALL'] }, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false },
  };
}

const SIDECAR = { millicores: 10, memoryMi: 16 };

/** The sidecar's requests come out of the pod's, so that the pod asks for what the layout counted. */
function template(random: Random, name: string, labels: Labels, total: typeof SIDECAR) {
  const own = { millicores: total.millicores - SIDECAR.millicores, memoryMi: total.memoryMi - SIDECAR.memoryMi };
  const version = `${random.between(1, 9)}.${random.between(0, 40)}.0`;
  const annotations = { 'checksum/config': random.text(64), 'prometheus.io/scrape': 'true' };
  const tolerate = (key: string) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 });
  return {
    metadata: {
      labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm', 'app.kubernetes.io/version': version },
      annotations,
    },
    spec: {
      volumes: [{ name: 'config', configMap: { name, defaultMode: 420 } }] as object[],
      containers: [container(random, name, 8080, own), container(random, 'proxy', 15_000, SIDECAR)],
      restartPolicy: 'Always',
      terminationGracePeriodSeconds: 30,
      dnsPolicy: 'ClusterFirst',
      serviceAccountName: name,
      securityContext: { runAsNonRoot: true, fsGroup: 1000 },
      schedulerName: 'default-scheduler',
      tolerations: ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'].map(tolerate) as object[],
    },
  };
}

export type Template = ReturnType<typeof template>;

export function daemonTemplate(random: Random, name: string): Template {
  const { metadata, spec } = template(random, name, { app: name }, DAEMON_REQUESTS);
  const critical = { priorityClassName: 'system-node-critical', priority: 2_000_001_000 };
  return { metadata, spec: { ...spec, ...critical, tolerations: [{ operator: 'Exists' }] } };
}

export function workloadTemplate(random: Random, workload: Workload): Template {
  const { name, pool, zoneSpread, antiAffinity, volumeZone } = workload;
  const { metadata, spec } = template(random, name, { app: name }, workload);
  if (volumeZone) spec.volumes.push({ name: 'data', persistentVolumeClaim: { claimName: name } });
  const labelSelector = { matchLabels: { app: name } };
  const apart = { labelSelector, topologyKey: 'kubernetes.io/hostname' };
  const inPool = { nodeSelectorTerms: [{ matchExpressions: [{ key: POOL_LABEL, operator: 'In', values: [pool] }] }] };
  const repulsions = {
    required: { requiredDuringSchedulingIgnoredDuringExecution: [apart] },
    preferred: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: apart }] },
  };
  const constraints = {
    affinity: (pool || antiAffinity) && {
      nodeAffinity: pool && { requiredDuringSchedulingIgnoredDuringExecution: inPool },
      podAntiAffinity: antiAffinity && repulsions[antiAffinity],
    },
    topologySpreadConstraints: zoneSpread && [
      { maxSkew: 1, topologyKey: ZONE_LABEL, whenUnsatisfiable: zoneSpread, labelSelector },
    ],
  };
  return { metadata, spec: { ...spec, ...constraints } };
}
