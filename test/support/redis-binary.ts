/** Finds a Redis server to test against, unpacking the system's package if none is installed. */
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { messageOf } from "../../src/support/errors.ts";
import { findProgram } from "../../src/support/programs.ts";
import { isRunning } from "./real-processes.ts";

export interface RedisBinary {
  readonly path: string;
  readonly env: NodeJS.ProcessEnv;
}

const NAMES = ["redis-server", "valkey-server"];
const STEP_TIMEOUT_MS = 120_000;
const POLL_MS = 200;

const WHAT_TO_INSTALL =
  "Install Redis 6.2 or later (`apt install redis-server`, `dnf install valkey`, " +
  "`brew install redis`), or for `npm test` alone set REDIS_URL.";

let found: Promise<RedisBinary> | undefined;

export function redisBinary(): Promise<RedisBinary> {
  found ??= find();
  return found;
}

async function find(): Promise<RedisBinary> {
  const installed = findProgram(...NAMES);
  if (installed) return { path: installed, env: process.env };

  try {
    const root = join(cacheFolder(), `redis-${process.platform}-${process.arch}`);
    console.error(`No redis-server is on PATH; using the system's package, unpacked in ${root}`);
    await ensureUnpacked(root);
    return binaryIn(root);
  } catch (error) {
    const problem = "The tests need Redis. None is on PATH, and none could be unpacked";
    throw new Error(`${problem}: ${messageOf(error)}\n${WHAT_TO_INSTALL}`);
  }
}

function cacheFolder(): string {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const usable = permits(fs.existsSync(cache) ? cache : dirname(cache), fs.constants.W_OK);
  // A shared folder with a known name could hold anyone's program.
  const folder = usable
    ? join(cache, "fleetprobe-tests")
    : fs.mkdtempSync(join(tmpdir(), "fleetprobe-tests-"));
  fs.mkdirSync(folder, { recursive: true });
  return folder;
}

/** `root` appears whole, by a rename. The lock only saves test files from all downloading it. */
async function ensureUnpacked(root: string): Promise<void> {
  const lock = `${root}.lock`;
  const deadlineMs = performance.now() + STEP_TIMEOUT_MS;
  while (!fs.existsSync(root) && !takeLock(lock) && performance.now() < deadlineMs) {
    await sleep(POLL_MS);
  }
  const work = fs.mkdtempSync(`${root}-`);
  try {
    if (!fs.existsSync(root)) fs.renameSync(await unpack(work), root);
  } catch (error) {
    if (!fs.existsSync(root)) throw error;
  } finally {
    fs.rmSync(work, { recursive: true, force: true });
    fs.rmSync(lock, { force: true });
  }
}

function takeLock(lock: string): boolean {
  try {
    fs.symlinkSync(String(process.pid), lock);
    return true;
  } catch {
    try {
      if (!isRunning(Number(fs.readlinkSync(lock)))) fs.rmSync(lock);
    } catch {
      // Its holder has just let go of it.
    }
    return false;
  }
}

async function unpack(work: string): Promise<string> {
  const run = async (command: string, args: readonly string[], env = process.env) => {
    const options = { cwd: work, env: { ...env, LC_ALL: "C" }, timeout: STEP_TIMEOUT_MS };
    return (await promisify(execFile)(command, args, options)).stdout;
  };

  const download = async (aptOptions: readonly string[]) => {
    const simulate = ["--simulate", "--no-install-recommends", "install", "redis-server"];
    const plan = await run("apt-get", [...aptOptions, ...simulate]);
    const missing = [...plan.matchAll(/^Inst (\S+)/gm)].map(([, name]) => String(name));
    const packages = new Set(["redis-server", "redis-tools", ...missing]);
    await run("apt-get", [...aptOptions, "download", ...packages]);
  };

  try {
    await download([]);
  } catch {
    // The system's package lists are missing or stale, and only root may update those.
    fs.mkdirSync(join(work, "lists", "partial"), { recursive: true });
    const ownLists = ["-o", `Dir::State::Lists=${work}/lists`, "-o", `Dir::Cache=${work}`];
    await run("apt-get", [...ownLists, "update"]);
    await download(ownLists);
  }

  const root = join(work, "root");
  for (const file of fs.readdirSync(work).filter((name) => name.endsWith(".deb"))) {
    await run("dpkg-deb", ["-x", file, root]);
  }
  const { path, env } = binaryIn(root);
  await run(path, ["--version"], env);
  return root;
}

function binaryIn(root: string): RedisBinary {
  const libraries = fs
    .readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.so(\.\d+)*$/.test(path))
    .map((path) => join(root, dirname(path)));
  const searchPath = [...new Set(libraries), process.env.LD_LIBRARY_PATH].filter(Boolean);
  return {
    path: join(root, "usr", "bin", "redis-server"),
    env: { ...process.env, LD_LIBRARY_PATH: searchPath.join(delimiter) },
  };
}

function permits(path: string, mode: number): boolean {
  try {
    fs.accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
