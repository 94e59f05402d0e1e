/** Looks inside zod schemas, to learn what a file may hold where. */
import * as z from 'zod';
import { isMapping } from './source.ts';

export type Schema = z.core.$ZodType;

/** What the input must look like, without defaults and transforms. */
export function inputOf(schema: Schema): Schema {
  if (schema instanceof z.ZodPipe) return inputOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const { def } = schema._zod;
  return 'innerType' in def ? inputOf(def.innerType as Schema) : schema;
}

/** The forms that a value may take: one, unless the schema is a union. */
export function formsOf(schema: Schema): Schema[] {
  const input = inputOf(schema);
  return input instanceof z.ZodUnion ? input.options.flatMap(formsOf) : [input];
}

export const keysOf = (schema: Schema): string[] =>
  formsOf(schema).flatMap((form) => (form instanceof z.ZodObject ? Object.keys(form.shape) : []));

/** The value that picks this form of a discriminated union, such as a plugin's name. */
export function tagOf(union: Schema, form: Schema): { key: string; value: unknown } | undefined {
  const input = inputOf(union);
  if (!(input instanceof z.ZodDiscriminatedUnion && form instanceof z.ZodObject)) return undefined;
  const key = input.def.discriminator;
  const tag = inputOf(form.shape[key]);
  return { key, value: tag instanceof z.ZodLiteral ? tag.def.values[0] : undefined };
}

/** The form that the writer of this list or mapping meant. */
export function formFor(schema: Schema, value: unknown): Schema | undefined {
  const forms = formsOf(schema);
  if (!isMapping(value)) return forms.find((form) => form instanceof z.ZodArray);
  const object = forms.find((form): form is z.ZodObject => {
    const tag = tagOf(schema, form);
    return form instanceof z.ZodObject && (!tag || value[tag.key] === tag.value);
  });
  const record = forms.find((form) => form instanceof z.ZodRecord);
  if (!object || !record) return object ?? record;
  const isStructured = Object.entries(value).some(
    ([key, item]) => Object.hasOwn(object.shape, key) || [item].flat().some(isMapping),
  );
  return isStructured ? object : record;
}
