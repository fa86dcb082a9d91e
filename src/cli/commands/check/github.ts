import type { Finding } from "../../../check/report.ts";
import { printable } from "../../../support/text.ts";

/** The workflow command that has GitHub Actions show a finding beside its line. */
export function annotationOf({ severity, rule, file, line, message }: Finding): string {
  const properties = Object.entries({ file, line, title: `fleetprobe ${rule}` })
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}=${escaped(String(value), /[%:,]/g)}`);
  return `::${severity} ${properties.join(",")}::${escaped(message, /%/g)}`;
}

function escaped(text: string, special: RegExp): string {
  return printable(text).replace(special, encodeURIComponent);
}
