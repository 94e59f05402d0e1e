import { memoizeByShape } from '../../cluster/shape.ts';
import type { Rule } from '../rule.ts';
import { selects } from '../topology.ts';

export const podAffinity: Rule = ({ topology }) => {
  const resolve = memoizeByShape((pod) => {
    // A resident counts only if it satisfies all of the terms at once.
    const query = pod.spec.requiredAffinity
      .map((term) => topology.queryOf(pod, term))
      .reduce((a, b) => ({
        selector: [...a.selector, ...b.selector],
        namespaces: a.namespaces.filter((name) => b.namespaces.includes(name)),
      }));
    const terms = pod.spec.requiredAffinity.map(({ topologyKey }) => {
      const domains = topology.domains(topologyKey);
      return { domains, counts: topology.counts(query, domains, true) };
    });
    return { terms, selectsItself: selects(query, pod) };
  });

  return (pod) => {
    if (pod.spec.requiredAffinity.length === 0) return [];
    const { terms, selectsItself } = resolve(pod);
    // The first pod of a group that seeks its own kind has to start somewhere.
    const first = selectsItself && terms.every(({ counts }) => counts.total === 0);
    return terms.map(({ domains, counts }) => ({
      topologyKey: domains.topologyKey,
      rejects(node) {
        const domain = domains.of(node);
        return domain !== undefined && (first || counts.get(domain) > 0) ? undefined : 'do not satisfy pod affinity';
      },
    }));
  };
};
