/** The shape of a TargetList. Its own objects are strict, so that no misspelt field is ignored. */
import { z } from "zod";
import { probeHeader, strict } from "../kubernetes/option-schema.ts";
import {
  argument,
  dnsLabel,
  dnsName,
  integer,
  labelValue,
  portNumber,
  qualifiedName,
  quotable,
} from "../kubernetes/values.ts";
import { TARGET_LIST } from "./model.ts";

export const SOURCE_FIELDS = ["targets", "fileSD", "httpSD", "csv"] as const;

const DEFAULT_MAX_DROP_PERCENT = 50;

const MAX_REFRESH_SECONDS = 86_400;

const path = argument
  .min(1, { error: "is empty; give a path" })
  .refine((text) => !/\*.*\//.test(text), { error: 'may have "*" only in its last part' });

const heading = z.string().min(1, { error: "is empty; give the column's heading" });

const nameLabel = z
  .string()
  .default("name")
  .describe("The label that names the target of a group of one");

export const targetFields = strict({
  name: z.string().optional().describe("The name of its pod; without one, the address names it"),
  address: z.string().describe("HOST, HOST:PORT, or an http:// or https:// URL"),
  port: quotable(portNumber).optional(),
  labels: z.record(qualifiedName("label key"), labelValue).optional(),
});

const fileSD = strict({
  files: z.array(path).min(1, { error: "is empty; give at least one path" }),
  nameLabel,
});

const httpSD = strict({
  url: z.string().refine((text) => /^https?:\/\//i.test(text) && URL.canParse(text), {
    error: 'must be an http:// or https:// URL; in a password, write "/?#" as "%2F%3F%23"',
  }),
  refreshSeconds: quotable(integer(1, MAX_REFRESH_SECONDS).default(30)),
  httpHeaders: z.array(probeHeader).default([]),
  nameLabel,
});

const csv = strict({
  file: path,
  columns: strict({
    address: heading.optional(),
    name: heading.optional(),
    port: heading.optional(),
    labels: z.array(heading).optional().describe("The columns that become labels"),
  }).default({}),
});

const specFields = strict({
  targets: z.array(z.union([z.string(), targetFields])).optional(),
  fileSD: fileSD.optional().describe("Files in Prometheus' file_sd format"),
  httpSD: httpSD.optional().describe("A server of Prometheus' http_sd format"),
  csv: csv.optional().describe("A CSV file with a header"),
  defaultPort: quotable(portNumber).optional().describe("The port of a target that has none"),
  maxDropPercent: quotable(integer(0, 100).default(DEFAULT_MAX_DROP_PERCENT)).describe(
    "How many of its targets a source may drop at once",
  ),
  template: z
    .looseObject({ metadata: z.looseObject({}).optional(), spec: z.looseObject({}) })
    .describe("A pod template. A probe that leaves out its port goes to the target's"),
});

/** Leaves each target to be checked alone, which gives better messages than a union does. */
export const listSpecSchema = specFields.extend({ targets: z.array(z.unknown()).optional() });

export const targetListSchema = z.looseObject({
  apiVersion: z.literal(TARGET_LIST.apiVersion),
  kind: z.literal(TARGET_LIST.kind),
  metadata: z.looseObject({ name: dnsName("name"), namespace: dnsLabel("namespace").optional() }),
  spec: specFields,
});
