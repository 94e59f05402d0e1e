import { append, sum } from '../cluster/collections.ts';
import type { Pod } from '../cluster/pod.ts';
import { type NodeState, requestOf } from '../placement/node-state.ts';
import { SCORED_IN_FULL } from '../placement/search.ts';
import type { Owner } from '../workloads/types.ts';
import type { Candidate } from './candidate.ts';
import type { PassState } from './pass-state.ts';
import type { Awaited } from './protocol.ts';

/** With room for this many such pods, one that is scheduled out of turn still finds a place. */
const ENOUGH_VACANCIES = 32;

/** In scheduler points: more than a stray pod or two on the best node would take away. */
const SAFE_LEAD = 8;

/** Each costs a request. Older replacements have long been placed. */
const MOST_AWAITED = 16;

/** These replace a pod as soon as it starts to terminate. Others wait until it is gone, which is too long. */
const PROMPT_KINDS = new Set(['ReplicaSet', 'ReplicationController']);

function vacanciesOn(node: NodeState, pod: Pod): number {
  const fitting = ['pods', ...pod.spec.requests.keys()]
    .filter((resource) => requestOf(pod, resource) > 0)
    .map((resource) => (node.capacity(resource) - node.requested(resource)) / requestOf(pod, resource));
  return Math.max(1, Math.floor(Math.min(...fitting)));
}

const isScarce = ({ pod, ranked }: Candidate): boolean =>
  ranked().length < ENOUGH_VACANCIES && sum(ranked(), ({ node }) => vacanciesOn(node, pod)) < ENOUGH_VACANCIES;

/** Among more nodes the scheduler samples, and no ledger could tell its choice exactly. */
function isCloseCall({ pod, proposal, home, ranked }: Candidate, { placement }: PassState): boolean {
  if (proposal.aim !== 'rebalance' || placement.eligibleFor(pod).nodes.size > SCORED_IN_FULL) return false;
  const best = ranked()[0]?.score ?? 0;
  return ranked().some(({ node, score }) => node === home && best - score < SAFE_LEAD);
}

/**
 * Replacements reach the scheduler in no fixed order, and it breaks ties at random. One could so take the only place
 * that fits another, or the place that was to draw another from its own node. An eviction that is open to this goes
 * alone, on a ledger put right by what has landed.
 */
export class Landings {
  private readonly evictedUnder = new Map<Owner, Pod[]>();
  /** Those with a replacement that has not been looked for, the latest last. */
  private readonly unseen = new Set<Owner>();
  private delicateUnderWay = false;
  private readonly pass: PassState;

  constructor(pass: PassState) {
    this.pass = pass;
  }

  mustPrecede(candidate: Candidate): boolean {
    return this.unseen.size > 0 && (this.delicateUnderWay || this.isDelicate(candidate));
  }

  /** Call it before the eviction is booked. */
  expect(candidate: Candidate): void {
    const owner = this.pass.graph.ownerOf(candidate.pod);
    if (!owner || !PROMPT_KINDS.has(owner.kind) || candidate.replacement.kind !== 'scheduled') return;
    append(this.evictedUnder, owner, candidate.pod);
    this.unseen.delete(owner);
    this.unseen.add(owner);
    this.delicateUnderWay ||= this.isDelicate(candidate);
  }

  takeAwaited(): Awaited[] {
    const { departed, answered } = this.pass;
    const awaited = [...this.unseen].slice(-MOST_AWAITED).map((owner) => ({
      evicted: (this.evictedUnder.get(owner) ?? []).filter((pod) => departed.has(pod) && !answered.has(pod)),
      siblings: owner.pods,
    }));
    this.unseen.clear();
    this.delicateUnderWay = false;
    return awaited.filter(({ evicted }) => evicted.length > 0);
  }

  /** A controller's replacements are alike, so any evicted pod can stand for any of them. */
  correct({ evicted }: Awaited, nodeNames: readonly string[]): void {
    const { ledger } = this.pass;
    const unexpected = nodeNames.map((name) => ledger.nodeNamed(name));
    const mispredicted = evicted.filter((pod) => {
      const at = unexpected.indexOf(ledger.locate(pod));
      if (at >= 0) unexpected.splice(at, 1);
      return at < 0;
    });
    for (const pod of mispredicted.slice(0, unexpected.length)) ledger.move(pod, unexpected.pop());
  }

  private isDelicate(candidate: Candidate): boolean {
    return candidate.replacement.kind === 'scheduled' && (isScarce(candidate) || isCloseCall(candidate, this.pass));
  }
}
