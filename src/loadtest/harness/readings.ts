/** What the engine's processes say of themselves at `/metrics`. */
import { request } from "undici";
import type { EngineReading } from "../grading/samples.ts";

const TIMEOUT_MS = 3000;

/** Gives nothing unless the answer is a 200, and comes in time. */
export async function fetchText(url: string): Promise<string | undefined> {
  try {
    const { statusCode, body } = await request(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const text = await body.text();
    return statusCode === 200 ? text : undefined;
  } catch {
    return undefined;
  }
}

/** Gives nothing unless every process answers, since a part would read as a drop. */
export async function readEngine(urls: readonly string[]): Promise<EngineReading | undefined> {
  const pages = await Promise.all(urls.map((url) => fetchText(`${url}/metrics`)));
  return pages.includes(undefined) ? undefined : parseMetrics(pages.join("\n"));
}

function parseMetrics(text: string): EngineReading {
  const total = (name: string, labels = /^/) => {
    let sum = 0;
    const series = new RegExp(`^${name}(\\{.*\\})? (\\S+)$`, "gm");
    for (const [, given = "", value] of text.matchAll(series)) {
      // The controllers count the same probes.
      if (given.includes('counted_by="worker"')) continue;
      if (labels.test(given)) sum += Number(value);
    }
    return sum;
  };
  return {
    cpuSeconds: total("process_cpu_seconds_total"),
    rssBytes: total("process_resident_memory_bytes"),
    handles: total("process_open_fds") || undefined,
    probes: total("prober_probe_total", /result="(successful|failed)"/),
    unknown: total("fleetprobe_probe_unknown_total"),
    unknownAfterSending: total("fleetprobe_probe_unknown_total", /cause="(stall|lost)"/),
  };
}
