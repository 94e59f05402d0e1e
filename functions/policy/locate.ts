/** Finds the policy in a file: by itself, among other documents, in its ConfigMap, or in Helm values. */
import { listOf } from '../cluster/words.ts';
import type { InputFile } from './documents.ts';
import { KIND, policySchema } from './schema.ts';
import { isMapping, quote, type Source } from './source.ts';

export interface Located {
  readonly policy: Source;
  readonly apiVersion: Source;
  readonly inHelmValues: boolean;
}

const HELM_KEY = 'deschedulerPolicy';
const POLICY_KEYS = [...Object.keys(policySchema.shape).filter((key) => key !== 'apiVersion'), 'strategies'];

/** A ConfigMap's other entries may not be YAML at all, so they are not parsed. */
const POLICY_TEXT = /\bDeschedulerPolicy\b|\bdescheduler\/v1alpha/;

const bare = (policy: Source): Located => ({ policy, apiVersion: policy.at('apiVersion'), inHelmValues: false });

/** The chart's values may be nested, as in an umbrella chart or a HelmRelease. */
function inHelmValues(document: Source): Located[] {
  return [document, ...document.descendants()]
    .filter((values) => isMapping(values.children.get(HELM_KEY)?.value))
    .map((values) => ({
      policy: values.at(HELM_KEY),
      apiVersion: values.at('deschedulerPolicyAPIVersion'),
      inHelmValues: true,
    }));
}

function inConfigMap(configMap: Source, file: InputFile, isAlone: boolean): Located[] {
  const entries = [...configMap.at('data').children.values()];
  const marked = entries.filter(({ text = '' }) => POLICY_TEXT.test(text));
  const isOurs = isAlone || configMap.at('metadata', 'name').text?.includes('descheduler');
  const holders = marked.length === 0 && isOurs ? [configMap.at('data', 'policy.yaml')] : marked;
  return holders.flatMap((holder) => file.documentsIn(holder)).flatMap((inner) => policiesIn(inner, file, true));
}

function policiesIn(document: Source, file: InputFile, isAlone: boolean): Located[] {
  const kind = document.at('kind').text;
  if (kind === KIND || document.at('apiVersion').text?.startsWith('descheduler/')) return [bare(document)];
  if (kind === 'ConfigMap') return inConfigMap(document, file, isAlone);
  if (kind?.endsWith('List')) return document.at('items').items.flatMap((item) => policiesIn(item, file, false));
  const inValues = inHelmValues(document);
  if (inValues.length > 0) return inValues;
  // A part cut off by a stray "---" counts as a policy, so that its limits are not silently lost.
  const isPolicy = kind
    ? isAlone && document.children.has('profiles')
    : (isAlone && isMapping(document.value)) || POLICY_KEYS.some((key) => document.children.has(key));
  return isPolicy ? [bare(document)] : [];
}

export function locatePolicy(file: InputFile): Located {
  const { documents, problems } = file;
  const [first, second] = documents.flatMap((document) => policiesIn(document, file, documents.length === 1));
  if (!first) {
    const kinds = [...new Set(documents.flatMap((document) => document.at('kind').text ?? []))].map(quote);
    throw problems.fatal(
      documents[0],
      `no policy is here${kinds.length > 0 ? `, only ${listOf(kinds)}` : ''}. Give a ${KIND}, a ConfigMap that ` +
        `holds one, or Helm values with ${HELM_KEY}.`,
    );
  }
  if (second) {
    throw problems.fatal(
      second.policy,
      `a second policy starts here, after the one on line ${first.policy.line}. Keep one, with all the profiles.`,
    );
  }
  if (first.inHelmValues) {
    for (const source of first.policy.descendants()) {
      if (!source.text?.includes('{{')) continue;
      problems.error(source, `${source.name} holds a Helm template. Give the output of "helm template" instead.`);
    }
  }
  return first;
}
