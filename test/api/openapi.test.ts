import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { OPERATIONS } from "../../src/api/openapi/document.ts";
import { packagePath } from "../../src/support/package.ts";
import { PODS, pod, serve } from "./harness.ts";

interface Schema {
  $ref?: string;
  properties?: Record<string, Schema>;
  items?: Schema;
}

interface Document {
  paths: Record<string, Record<string, { security?: unknown[] }>>;
  components: { schemas: Record<string, Schema> };
}

const operationsIn = ({ paths }: Document) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { security }]) => ({
      method: method.toUpperCase(),
      path: path.replace(/\{(\w+)\}/g, ":$1"),
      isOpen: security?.length === 0,
    })),
  );

test("every route has its words in src/api/openapi/operations/, and is guarded as it says", async (t) => {
  const { api, get } = await serve(t);
  const served = operationsIn(await get<Document>("/openapi.json"));
  assert.deepEqual(
    served.map(({ method, path }) => `${method} ${path}`).sort(),
    Object.keys(OPERATIONS).sort(),
  );
  for (const { method, path, isOpen } of served) {
    const { status } = await fetch(api.url + path, { method });
    assert.equal(status, isOpen ? 200 : 401, `${method} ${path}`);
  }
});

test("every query parameter that the API reads by name is described", () => {
  const folder = packagePath("src", "api");
  const source = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => readFileSync(join(folder, path), "utf8"))
    .join("");
  const read = [...source.matchAll(/(?:req\.quer(?:y|ies)\(|Parameter\(c, )"(\w+)"/g)];
  const described = Object.values(OPERATIONS).flatMap(({ query }) => Object.keys(query ?? {}));
  assert.ok(read.length > 20, "the pattern finds the parameters");
  assert.deepEqual(
    read.map(([, name]) => name).filter((name) => !described.includes(name)),
    [],
  );
});

test("the schemas have every field of the real answers", async (t) => {
  const { call, create, get } = await serve(t);
  const { schemas } = (await get<Document>("/openapi.json")).components;
  function undescribed(value: unknown, schema: Schema | undefined, path: string): string[] {
    if (!schema) return [path];
    if (schema.$ref) return undescribed(value, schemas[schema.$ref.split("/")[3]], path);
    if (Array.isArray(value)) return value.flatMap((item) => undescribed(item, schema.items, path));
    return Object.entries(schema.properties ? (value as object) : {}).flatMap(([name, field]) =>
      undescribed(field, schema.properties?.[name], `${path}.${name}`),
    );
  }

  const livenessProbe = { tcpSocket: { port: 1 }, initialDelaySeconds: 3600 };
  await create(
    pod("web", { labels: { a: "b" } }, { containers: [{ name: "app", livenessProbe }] }),
  );
  await call("POST", `${PODS}/web/restart`);
  await call("DELETE", `${PODS}/web`);
  for (const path of [PODS, `${PODS}/web`, "/api/v1/events", `${PODS}/nobody`]) {
    const answer = (await (await call("GET", path)).json()) as { kind: string };
    assert.deepEqual(undescribed(answer, schemas[answer.kind], answer.kind), []);
  }
});
