import { UserError } from "../../../support/errors.ts";
import { quote } from "../../kubernetes/fields.ts";
import type { CsvColumns } from "../model.ts";

/** The usual headings, the likeliest first. */
const USUAL = {
  address: ["address", "ip address", "ip", "url", "target", "endpoint", "host", "hostname", "fqdn"],
  name: ["name", "hostname", "host"],
  port: ["port"],
} as const;

/** Where each field is in a row. */
export interface Header {
  readonly width: number;
  readonly address: number;
  readonly name: number | undefined;
  readonly port: number | undefined;
  readonly labels: readonly (readonly [key: string, index: number])[];
}

/** "IP Address", "ip_address" and "# ipAddress" are one heading. */
function keyOf(heading: string): string {
  return heading
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function addressHeadings({ address }: CsvColumns): readonly string[] {
  return address === undefined ? USUAL.address : [address];
}

export function isHeader(cells: readonly string[], columns: CsvColumns): boolean {
  const keys = cells.map(keyOf);
  return addressHeadings(columns).some((heading) => keys.includes(keyOf(heading)));
}

export function noHeaderMessage(columns: CsvColumns): string {
  const headings = addressHeadings(columns).map(quote).join(" or ");
  return `no row has the heading ${headings}; add a header, or name the column in csv.columns.address`;
}

/** Throws `UserError`. */
export function readHeader(cells: readonly string[], columns: CsvColumns): Header {
  const keys = cells.map(keyOf);

  function find(headings: readonly string[], besides?: number): number | undefined {
    for (const heading of headings) {
      const index = keys.indexOf(keyOf(heading));
      if (index !== keys.lastIndexOf(keyOf(heading))) {
        throw new UserError(`two columns are headed ${quote(heading)}; rename one`);
      }
      if (index >= 0 && index !== besides) return index;
    }
    return undefined;
  }

  function require(heading: string): number {
    const index = find([heading]);
    if (index !== undefined) return index;
    throw new UserError(`no column is headed ${quote(heading)}; add it, or correct csv.columns`);
  }

  const address = find(addressHeadings(columns)) as number;
  return {
    width: cells.length,
    address,
    name: columns.name === undefined ? find(USUAL.name, address) : require(columns.name),
    port: columns.port === undefined ? find(USUAL.port) : require(columns.port),
    labels: (columns.labels ?? []).map((heading) => [heading, require(heading)]),
  };
}
