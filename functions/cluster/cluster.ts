import type { Node } from './node.ts';
import type { NodeTerm, OwnerRef, Pod, Resources } from './pod.ts';
import type { Labels, Selector } from './selector.ts';

export interface Named {
  readonly namespace: string;
  readonly name: string;
}

/** A ReplicaSet, Deployment, StatefulSet, DaemonSet, Job, CronJob, ReplicationController or DeploymentConfig. */
export interface Controller extends Named, OwnerRef {
  /** The owner marked as controller, else the first. */
  readonly controller: OwnerRef | undefined;
  /** `spec.replicas` (1 when absent), or a DaemonSet's `desiredNumberScheduled`. Undefined for Jobs and CronJobs. */
  readonly replicas: number | undefined;
  /** Undefined for CronJobs. */
  readonly selector: Selector | undefined;
  readonly templateLabels: Labels;
  /** The `deployment.kubernetes.io/revision` annotation. */
  readonly revision: string | undefined;
  /**
   * Its own status says that pods of an older template remain. Deployment and DeploymentConfig: `status.replicas` is
   * above `updatedReplicas`. StatefulSet: the current and update revisions differ. DaemonSet:
   * `updatedNumberScheduled` is below `currentNumberScheduled`.
   */
  readonly updating: boolean;
  /** `status.observedGeneration` is set and below `metadata.generation`. */
  readonly unobserved: boolean;
  readonly paused: boolean;
  /** Its `Progressing` condition has the reason `ProgressDeadlineExceeded`. */
  readonly stalled: boolean;
}

export interface Budget extends Named {
  readonly selector: Selector;
  /** A count such as `2`, or a percentage such as `50%`. */
  readonly minAvailable: string | undefined;
  readonly maxUnavailable: string | undefined;
  /** `unhealthyPodEvictionPolicy` is `AlwaysAllow`. */
  readonly alwaysAllowsUnready: boolean;
  /** `status.observedGeneration` is at least 1 and has caught up with `metadata.generation`. */
  readonly current: boolean;
  readonly disruptionsAllowed: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly expectedPods: number;
}

export interface Autoscaler extends Named {
  readonly target: Omit<OwnerRef, 'uid'>;
  /** 1 when absent. */
  readonly minReplicas: number;
  readonly maxReplicas: number;
}

export interface Service extends Named {
  /** `ClusterIP` when absent. */
  readonly type: string;
  /** Undefined when it has none, or an empty one: its endpoints are then managed by someone else. */
  readonly selector: Selector | undefined;
}

export interface Claim extends Named {
  readonly storageClass: string | undefined;
  readonly volumeName: string | undefined;
}

export interface Volume {
  readonly name: string;
  /** Only the zone and region labels, current or beta. */
  readonly labels: Labels;
  readonly requiredNodeTerms: readonly NodeTerm[] | undefined;
  /** The CSI driver and volume handle. In-tree EBS volumes count as `ebs.csi.aws.com`, as they do when scheduled. */
  readonly attachment: { readonly driver: string; readonly handle: string } | undefined;
}

/** From a CSINode: how many volumes each driver can attach to the node of this name. */
export interface AttachLimits {
  readonly name: string;
  readonly byDriver: ReadonlyMap<string, number>;
}

/** One metrics-server reading. A pod's is the sum over its containers; a node's has an empty namespace. */
export interface Measurement extends Named {
  readonly usage: Resources;
  readonly takenMs: number | undefined;
}

/** Everything that a plan reads, in any order. A kind that was not needed is empty. */
export interface Cluster {
  readonly nodes: readonly Node[];
  readonly pods: readonly Pod[];
  readonly namespaces: readonly { readonly name: string; readonly labels: Labels }[];
  readonly controllers: readonly Controller[];
  readonly budgets: readonly Budget[];
  readonly autoscalers: readonly Autoscaler[];
  readonly services: readonly Service[];
  readonly claims: readonly Claim[];
  readonly volumes: readonly Volume[];
  readonly attachLimits: readonly AttachLimits[];
  readonly priorityClasses: readonly { readonly name: string; readonly value: number }[];
  readonly nodeMetrics: readonly Measurement[];
  readonly podMetrics: readonly Measurement[];
}

export const EMPTY_CLUSTER: Cluster = {
  nodes: [],
  pods: [],
  namespaces: [],
  controllers: [],
  budgets: [],
  autoscalers: [],
  services: [],
  claims: [],
  volumes: [],
  attachLimits: [],
  priorityClasses: [],
  nodeMetrics: [],
  podMetrics: [],
};
