import type { EventsV1Event } from '@kubernetes/client-node';
import type { OwnerRef } from '../cluster/pod.ts';
import { isBuiltIn } from '../workloads/owners.ts';
import type { ApiClient, Call } from './client.ts';
import { PROTOBUF_OR_JSON } from './framing/protobuf-list.ts';
import type { TimeLimit } from './http/time-limit.ts';
import { microTime } from './shapes/scalars.ts';

export const CONTROLLER_NAME = 'eks-descheduler';

const MAX_NOTE_LENGTH = 1000;

/** What an Event says, and of which object. */
export interface EventDraft {
  /** Begins the Event's name. Two Events of one instant must differ in it. */
  readonly id: string;
  readonly namespace: string;
  readonly regarding: OwnerRef;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly note: string;
}

/** We do not know a custom kind's version, and `kubectl describe` finds Events without it. */
function apiVersionOf(object: OwnerRef): string | undefined {
  if (!isBuiltIn(object)) return undefined;
  return object.group ? `${object.group}/v1` : 'v1';
}

export async function recordEvent(client: ApiClient, draft: EventDraft, limit: TimeLimit): Promise<void> {
  const { id, namespace, regarding, type, reason, note } = draft;
  const { kind, name, uid } = regarding;
  const nowMs = Date.now();
  const call: Call = {
    what: 'create events',
    method: 'POST',
    path: `/apis/events.k8s.io/v1/namespaces/${encodeURIComponent(namespace)}/events`,
    body: {
      apiVersion: 'events.k8s.io/v1',
      kind: 'Event',
      metadata: { namespace, name: `${id}.${nowMs.toString(16)}` },
      eventTime: microTime(nowMs),
      regarding: { apiVersion: apiVersionOf(regarding), kind, namespace, name, uid },
      type,
      action: 'Descheduled',
      reason,
      note: Buffer.from(note).toString('utf8', 0, MAX_NOTE_LENGTH),
      reportingController: CONTROLLER_NAME,
      reportingInstance: CONTROLLER_NAME,
    } satisfies Omit<EventsV1Event, 'eventTime'> & { eventTime: string },
    accept: PROTOBUF_OR_JSON,
    limit,
    mayRepeat: () => false,
  };
  // The reply only repeats the Event, and is shorter as protobuf.
  await client.stream(call, () => ({ push() {}, end() {} }));
}
