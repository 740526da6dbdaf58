// The service's own description of a model, from which a form shows fields that the page has no layout for.
import { useQuery } from "@tanstack/react-query";

export type Schema = {
  $ref?: string;
  anyOf?: Schema[];
  type?: string;
  enum?: string[];
  const?: string;
  default?: unknown;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
};
type Models = Record<string, Schema>;

/** With references followed, and a union taken as its first member that is not null. */
function resolve(schema: Schema, models: Models, depth = 0): Schema {
  const { $ref, anyOf, ...own } = schema;
  if (depth > 12) return {};
  const inner = $ref ? models[$ref.split("/").at(-1) ?? ""] : anyOf?.find((each) => each.type !== "null");
  const deeper = (each: Schema) => resolve(each, models, depth + 1);
  if (inner) return { ...deeper(inner), ...own };
  const { properties, items, additionalProperties: values } = own;
  return {
    ...own,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, deeper(each)])),
    items: items && deeper(items),
    additionalProperties: typeof values === "object" ? deeper(values) : values,
  };
}

export function useFieldsOf(model: string): Record<string, Schema> | undefined {
  const { data: models } = useQuery({
    queryKey: ["schema"],
    queryFn: async (): Promise<Models> => (await (await fetch("/api/openapi.json")).json()).components.schemas,
    staleTime: Number.POSITIVE_INFINITY,
  });
  const schema = models?.[`${model}-Output`] ?? models?.[model];
  return schema && resolve(schema, models ?? {}).properties;
}
