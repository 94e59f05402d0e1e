import { sum } from '../../../functions/cluster/collections.ts';
import type { Random } from '../../support/random.ts';

interface Shape {
  /** The share of the older nodes' cpu that pods ask for. */
  load: number;
  /** The share of the nodes that are new, and hold only their DaemonSet pods. */
  newNodes: number;
  /** The share of the pods that belong to one workload. */
  giant?: number;
  /** Leaves no node a millicore to spare. */
  sealed?: boolean;
}

export const SHAPES = {
  roomy: { load: 0.58, newNodes: 0.1 },
  tight: { load: 0.82, newNodes: 0.1 },
  full: { load: 0.99, newNodes: 0 },
  'one-workload': { load: 0.58, newNodes: 0.1, giant: 0.2 },
  'no-room': { load: 0.9, newNodes: 0, sealed: true },
} satisfies Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;

export const ZONES = ['eu-west-1a', 'eu-west-1b', 'eu-west-1c'];
export const DAEMONS = ['aws-node', 'kube-proxy'];
export const DAEMON_REQUESTS = { millicores: 50, memoryMi: 64 };
const PODS_PER_NODE = 30;
const TAINTED_SHARE = 0.03;

const GENERAL = { name: 'general', instance: 'm6i.2xlarge', millicores: 7910, memoryMi: 30_500, pods: 58 };
const MEMORY = { name: 'memory', instance: 'r6i.2xlarge', millicores: 7910, memoryMi: 62_300, pods: 58 };
const COMPUTE = { name: 'compute', instance: 'c6i.4xlarge', millicores: 15_890, memoryMi: 28_600, pods: 110 };
/** Five entries against three zones, so that each pool reaches each zone. */
const POOLS = [GENERAL, MEMORY, GENERAL, COMPUTE, GENERAL];

export interface NodeSlot {
  name: string;
  ip: string;
  zone: string;
  pool: typeof GENERAL;
  isNew: boolean;
  tainted: boolean;
  /** How readily it took pods, from 0 to 1. */
  appeal: number;
  allocatableMillicores: number;
  used: { millicores: number; memoryMi: number; pods: number };
}

export interface Workload {
  name: string;
  namespace: string;
  millicores: number;
  memoryMi: number;
  /** A required node affinity. */
  pool?: string;
  zoneSpread?: 'DoNotSchedule' | 'ScheduleAnyway';
  /** Against its own pods, by host. */
  antiAffinity?: 'required' | 'preferred';
  volumeZone?: string;
  hasBudget: boolean;
  /** The node of each replica. */
  homes: NodeSlot[];
}

function someNodes(random: Random, count: number, shape: Shape): NodeSlot[] {
  const older = count - Math.round(count * shape.newNodes);
  const tainted = new Set<number>();
  while (tainted.size < Math.ceil(count * TAINTED_SHARE)) tainted.add(random.between(0, older - 1));
  return Array.from({ length: count }, (_, index) => {
    const pool = POOLS[index % POOLS.length] ?? GENERAL;
    const ip = `10.0.${Math.floor(index / 250)}.${(index % 250) + 4}`;
    const { millicores, memoryMi } = DAEMON_REQUESTS;
    return {
      name: `ip-${ip.replaceAll('.', '-')}.eu-west-1.compute.internal`,
      ip,
      zone: ZONES[index % ZONES.length] ?? '',
      pool,
      isNew: index >= older,
      tainted: tainted.has(index),
      appeal: (0.5 + random.next() / 2) * (pool.millicores / COMPUTE.millicores),
      allocatableMillicores: pool.millicores,
      used: { millicores: millicores * DAEMONS.length, memoryMi: memoryMi * DAEMONS.length, pods: DAEMONS.length },
    };
  });
}

/** Multiples of the mean request; their own mean is 1. */
const SIZES = [0.25, 0.5, 0.5, 0.75, 1, 1, 1.5, 2.5];

function someWorkload(random: Random, index: number, namespaces: number, meanMillicores: number): Workload {
  const millicores = Math.round((random.pick(SIZES) * meanMillicores) / 5) * 5;
  const service = random.pick(['orders', 'search', 'billing', 'catalog', 'gateway', 'ledger', 'notify', 'profile']);
  return {
    name: `${service}-${index}`,
    namespace: `team-${random.between(1, namespaces)}`,
    millicores,
    memoryMi: Math.round(millicores * random.pick([1, 1.5, 2, 2.5])),
    hasBudget: false,
    homes: [],
  };
}

/** Gives a workload its constraints, and returns how many replicas it wants. */
function constrain(random: Random, workload: Workload): number {
  if (random.chance(0.12)) {
    workload.volumeZone = random.pick(ZONES);
    return 1;
  }
  const replicas = random.between(1, 20);
  if (random.chance(0.2)) workload.pool = random.pick(POOLS).name;
  if (random.chance(0.35)) workload.zoneSpread = random.chance(0.7) ? 'DoNotSchedule' : 'ScheduleAnyway';
  if (random.chance(0.25)) workload.antiAffinity = replicas <= 8 && !workload.pool ? 'required' : 'preferred';
  workload.hasBudget = replicas > 1 && random.chance(0.3);
  return replicas;
}

const TRIES = 400;

/** Places replicas as years of churn might have, with the faults that a descheduler mends. Some may find no room. */
function scatter(random: Random, workload: Workload, replicas: number, nodes: NodeSlot[], lostAZone: boolean): void {
  const { millicores, memoryMi, homes } = workload;
  const hasRoom = ({ used, pool }: NodeSlot) =>
    used.millicores + millicores <= pool.millicores &&
    used.memoryMi + memoryMi <= pool.memoryMi &&
    used.pods < pool.pods;
  const zones = lostAZone ? ZONES.toSpliced(random.between(0, ZONES.length - 1), 1) : ZONES;
  const firstZone = random.between(0, zones.length - 1);
  for (let replica = 0; replica < replicas; replica++) {
    const zone = workload.volumeZone ?? (workload.zoneSpread && zones[(firstZone + replica) % zones.length]);
    const pool = random.chance(0.02) ? undefined : workload.pool;
    const suits = (node: NodeSlot) =>
      (!zone || node.zone === zone) &&
      (!pool || node.pool.name === pool) &&
      !(workload.antiAffinity && homes.includes(node));
    let home = !zone && random.chance(0.04) ? homes.slice(-1).find(hasRoom) : undefined;
    for (let tried = 0; !home && tried < TRIES; tried++) {
      const node = random.pick(nodes);
      if (random.chance(node.appeal) && hasRoom(node) && suits(node)) home = node;
    }
    if (!home) return;
    home.used.millicores += millicores;
    home.used.memoryMi += memoryMi;
    home.used.pods++;
    homes.push(home);
  }
}

/** Decides what runs where. */
export function layOut(random: Random, nodeCount: number, shapeName: ShapeName) {
  const shape: Shape = SHAPES[shapeName];
  const nodes = someNodes(random, nodeCount, shape);
  const older = nodes.filter(({ isNew }) => !isNew);
  let podsLeft = nodeCount * (PODS_PER_NODE - DAEMONS.length);
  const meanMillicores = sum(older, ({ pool, used }) => pool.millicores * shape.load - used.millicores) / podsLeft;
  const workloads: Workload[] = [];
  // A full cluster's last pods find room only now and then, hence the bound.
  for (let index = 0; podsLeft > 0 && index < nodeCount * PODS_PER_NODE; index++) {
    const workload = someWorkload(random, index, Math.ceil(nodeCount / 20) + 2, meanMillicores);
    if (index === 0 && shape.giant) {
      Object.assign(workload, { millicores: Math.round(meanMillicores), zoneSpread: 'DoNotSchedule' });
      scatter(random, workload, Math.round(podsLeft * shape.giant), older, true);
    } else {
      scatter(random, workload, Math.min(podsLeft, constrain(random, workload)), older, random.chance(0.3));
    }
    podsLeft -= workload.homes.length;
    if (workload.homes.length > 0) workloads.push(workload);
  }
  if (shape.sealed) for (const node of nodes) node.allocatableMillicores = node.used.millicores;
  return { nodes, workloads };
}
