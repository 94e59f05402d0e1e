import type { Claim, Cluster, Volume } from './cluster.ts';
import { byName, once } from './collections.ts';
import { LabelIndex } from './label-index.ts';
import type { Node } from './node.ts';
import { type ClaimRef, type Pod, podId } from './pod.ts';
import type { Labels } from './selector.ts';

/** A cluster in a fixed order, with its look-ups. It never changes during a pass. */
export class ClusterIndex {
  readonly cluster: Cluster;
  readonly nodes: readonly Node[];
  readonly pods: readonly Pod[];
  readonly podsByLabel = once(() => new LabelIndex(this.pods));
  private readonly namespaces = once(() => new Map(this.cluster.namespaces.map(({ name, labels }) => [name, labels])));
  private readonly claims = once(() => new Map(this.cluster.claims.map((claim) => [podId(claim), claim])));
  private readonly volumes = once(() => new Map(this.cluster.volumes.map((volume) => [volume.name, volume])));

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.nodes = cluster.nodes.toSorted(byName);
    this.pods = cluster.pods.toSorted(byName);
  }

  namespaceLabels(name: string): Labels {
    return this.namespaces().get(name) ?? new Map([['kubernetes.io/metadata.name', name]]);
  }

  claimOf(pod: Pod, { name }: ClaimRef): Claim | undefined {
    return this.claims().get(podId({ namespace: pod.namespace, name }));
  }

  volumeOf(pod: Pod, claim: ClaimRef): Volume | undefined {
    const name = this.claimOf(pod, claim)?.volumeName;
    return name === undefined ? undefined : this.volumes().get(name);
  }
}
