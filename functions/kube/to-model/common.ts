import type { NodeTerm } from '../../cluster/pod.ts';
import { fromLabelSelector, type Labels, MATCH_NOTHING, type Selector } from '../../cluster/selector.ts';
import type { ApiLabelSelector, ApiName, ApiNodeSelector, ApiNodeTerm, ApiOwner } from '../shapes/common.ts';
import { NONE, type Ownership, type Sharing } from './sharing.ts';

export const groupOf = (apiVersion = ''): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

export const nameOf = (metadata: ApiName | undefined): string => metadata?.name ?? '';

export const namespaceIn = (metadata: ApiName | undefined, sharing: Sharing): string =>
  sharing.text(metadata?.namespace ?? 'default');

export function ownersOf(references: readonly ApiOwner[] | undefined, sharing: Sharing): Ownership {
  if (!references?.length) return { owners: NONE, controller: undefined, controlled: false };
  if (sharing.lastOwners?.source === references) return sharing.lastOwners.ownership;
  const owners = sharing.owners.share(
    references.map(({ apiVersion, kind = '', name = '', uid = '' }) => ({
      group: groupOf(apiVersion),
      kind,
      name,
      uid,
    })),
  );
  const marked = owners[references.findIndex((owner) => owner.controller)];
  const ownership = { owners, controller: marked ?? owners[0], controlled: marked !== undefined };
  sharing.lastOwners = { source: references, ownership };
  return ownership;
}

export function selectorOf(selector: ApiLabelSelector | undefined): Selector {
  if (!selector) return MATCH_NOTHING;
  return fromLabelSelector({
    matchLabels: selector.matchLabels && Object.fromEntries(selector.matchLabels),
    matchExpressions: selector.matchExpressions?.map(({ key = '', operator = '', values }) => ({
      key,
      operator,
      values,
    })),
  });
}

export const selectorOfLabels = (labels: Labels | undefined): Selector =>
  labels ? fromLabelSelector({ matchLabels: Object.fromEntries(labels) }) : NONE;

export const nodeTermOf = (term: ApiNodeTerm | undefined): NodeTerm => ({
  labels: selectorOf({ matchExpressions: term?.matchExpressions }),
  fields: selectorOf({ matchExpressions: term?.matchFields }),
});

export const nodeTermsOf = (selector: ApiNodeSelector | undefined): readonly NodeTerm[] | undefined =>
  selector && (selector.nodeSelectorTerms ?? []).map(nodeTermOf);
