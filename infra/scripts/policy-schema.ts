import { writeFileSync } from 'node:fs';
import { policyJsonSchema } from '../../functions/policy/json-schema.ts';

writeFileSync(new URL('../policy.schema.json', import.meta.url), policyJsonSchema());
