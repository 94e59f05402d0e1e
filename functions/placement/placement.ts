import { byName, groupBy } from '../cluster/collections.ts';
import { isLive, type Pod } from '../cluster/pod.ts';
import type { Selector } from '../cluster/selector.ts';
import { memoizeByShape } from '../cluster/shape.ts';
import { Affinities } from './affinities.ts';
import { type Eligible, eligibilityIn } from './eligibility.ts';
import type { Ledger } from './ledger.ts';
import { type NodeState, requestOf } from './node-state.ts';
import { type Ranked, rank, relatedNodesIn } from './ranking.ts';
import { usesDefaultScheduler } from './replacement.ts';
import type { Filter, Rejection, Rule, Surroundings } from './rule.ts';
import { attachLimits } from './rules/attach-limits.ts';
import { hostPorts } from './rules/host-ports.ts';
import { podAffinity } from './rules/pod-affinity.ts';
import { podAntiAffinity } from './rules/pod-anti-affinity.ts';
import { resources } from './rules/resources.ts';
import { topologySpread } from './rules/topology-spread.ts';
import type { Scoring } from './scoring.ts';
import { SCORED_IN_FULL, Search } from './search.ts';
import { Spreads } from './spreads.ts';
import { Topology } from './topology.ts';

/** Cheapest first. */
const RULES: readonly Rule[] = [resources, topologySpread, podAntiAffinity, podAffinity, attachLimits, hostPorts];

const isWaiting = (pod: Pod): boolean =>
  pod.nodeName === undefined && isLive(pod) && !pod.spec.hasSchedulingGates && usesDefaultScheduler(pod);

/** Answers "where could this pod's replacement go?", as if the pod itself had already left. */
export class Placement implements Surroundings {
  readonly ledger: Ledger;
  readonly topology: Topology;
  readonly spreads: Spreads;
  readonly affinities: Affinities;
  readonly eligibleFor: (pod: Pod) => Eligible;
  private readonly rules: readonly ((pod: Pod) => readonly Filter[])[];
  private readonly relatedNodes: (pod: Pod) => NodeState[];
  /** Waiting pods that fit nowhere, by shape. They take any room that an eviction frees before the replacement can. */
  private readonly stranded: Pod[][] = [];

  constructor(ledger: Ledger, scoring: Scoring, siblingsOf: (pod: Pod) => Selector) {
    this.ledger = ledger;
    this.topology = new Topology(ledger);
    this.spreads = new Spreads(this.topology, siblingsOf);
    this.affinities = new Affinities(ledger, this.topology);
    this.eligibleFor = eligibilityIn(ledger);
    this.rules = RULES.map((rule) => rule(this));
    this.relatedNodes = relatedNodesIn(this);
    this.seatWaitingPods(scoring);
  }

  /** The nodes that fit, or in a large cluster the likeliest of them, the scheduler's choice first. */
  rank(pod: Pod, scoring: Scoring): Ranked[] {
    return this.whileAway(pod, (search, home) => {
      const nodes = new Set(search.shortlist(scoring.type === 'MostAllocated'));
      if (home && search.fits(home)) nodes.add(home);
      let fitting = nodes.size;
      if (!search.isExhaustive && fitting > 1) {
        for (const node of this.relatedNodes(pod)) if (search.fits(node)) nodes.add(node);
        fitting = this.eligibleFor(pod).nodes.size;
      }
      const { ledger, topology, spreads, affinities } = this;
      return rank(pod, [...nodes], { ledger, topology, spreads, affinities, scoring, fitting });
    });
  }

  /** Among more nodes the scheduler samples, and no ledger could tell its choice exactly. */
  isScoredInFull(pod: Pod): boolean {
    return this.eligibleFor(pod).nodes.size <= SCORED_IN_FULL;
  }

  /** Whether the pod fits some other node that is wanted. Unlike `rank`, this overlooks none. */
  fitsElsewhere(pod: Pod, wanted: Filter): boolean {
    return this.whileAway(pod, (_, home) =>
      this.search(pod, wanted)
        .some(2)
        .some((node) => node !== home),
    );
  }

  /** Eligible nodes with the free resources for one more such pod: all of them, or at least `enough`. */
  withRoomFor(pod: Pod, enough: number): NodeState[] {
    return new Search(pod, this.caughtUp(pod), resources(this)(pod)).some(enough);
  }

  summary(pod: Pod, objection?: (node: NodeState) => Rejection): string {
    return this.whileAway(pod, (search) => search.summary(objection));
  }

  /** Moves the pod for good, and returns the way to take that back. */
  reserve(pod: Pod, destination: NodeState | undefined): () => void {
    const { ledger } = this;
    const home = ledger.locate(pod);
    ledger.move(pod, undefined);
    const claimants = home ? this.claim(home) : [];
    ledger.move(pod, destination);
    return () => {
      for (const claimant of claimants) ledger.move(claimant, undefined);
      ledger.move(pod, home);
    };
  }

  private search(pod: Pod, ...further: Filter[]): Search {
    const filters: Filter[] = [];
    for (const rule of this.rules) filters.push(...rule(pod));
    return new Search(pod, this.eligibleFor(pod), [...filters, ...further]);
  }

  private caughtUp(pod: Pod): Eligible {
    const eligible = this.eligibleFor(pod);
    for (const group of eligible.groups) group.catchUp(this.ledger.changes);
    return eligible;
  }

  private whileAway<Result>(pod: Pod, ask: (search: Search, home: NodeState | undefined) => Result): Result {
    const { ledger } = this;
    this.caughtUp(pod);
    const home = ledger.locate(pod);
    if (!home) return ask(this.search(pod), undefined);
    ledger.shift(pod, undefined);
    const claimants = this.claim(home);
    const result = ask(this.search(pod), home);
    for (const claimant of claimants) ledger.shift(claimant, undefined);
    ledger.shift(pod, home);
    return result;
  }

  private claim(node: NodeState): Pod[] {
    const claimants: Pod[] = [];
    for (const alike of this.stranded) {
      for (const pod of alike) {
        if (this.ledger.locate(pod)) continue;
        const tooLarge = requestOf(pod, 'cpu') > Math.max(0, node.cpuCapacity - node.cpu);
        if (tooLarge || !this.eligibleFor(pod).nodes.has(node) || !this.search(pod).fits(node)) break;
        this.ledger.shift(pod, node);
        claimants.push(pod);
      }
    }
    return claimants;
  }

  private seatWaitingPods(scoring: Scoring): void {
    const waiting = this.ledger.index.pods
      .filter(isWaiting)
      .sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0) || a.createdMs - b.createdMs || byName(a, b));
    const firstOfShape = memoizeByShape((pod) => pod);
    const shapeOf = (pod: Pod): Pod => (pod.claims.length > 0 ? pod : firstOfShape(pod));
    const fitsNowhere = new Set<Pod>();
    const unseated = waiting.filter((pod) => {
      const best = fitsNowhere.has(shapeOf(pod)) ? undefined : this.rank(pod, scoring)[0];
      if (best) this.ledger.move(pod, best.node);
      else fitsNowhere.add(shapeOf(pod));
      return !best;
    });
    for (const alike of groupBy(unseated, shapeOf).values()) this.stranded.push(alike);
  }
}
