import { ProbePool } from "../dispatch/pool/pool.ts";
import type { EngineOptions } from "./engine.ts";

/** Resolves once its threads have loaded. */
export async function openPool(options: EngineOptions): Promise<ProbePool> {
  const { threads, dnsServers, access, logger } = options;
  const onError = (error: Error) => logger.error({ err: error }, "a probe thread failed");
  const pool = new ProbePool({ threads, dnsServers, access, onError });
  try {
    await pool.ready();
    return pool;
  } catch (error) {
    await pool.close();
    throw error;
  }
}
