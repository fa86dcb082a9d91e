import { environmentOf, expandVariables, workingDirectoryOf } from "../spec/environment.ts";
import type { ContainerSpec, Port, Probe } from "../spec/model.ts";
import type { ProbeTarget } from "./job.ts";

/** A probe that cannot be aimed. Its result is `unknown`, with this as the message. */
export interface NoTarget {
  readonly handler: "none";
  readonly problem: string;
}

export interface TargetContext {
  readonly container: ContainerSpec;
  /** Where the container is, for a handler that names no host. */
  readonly address: string | undefined;
  readonly directory: string | undefined;
}

type Handlers = Pick<Probe, "httpGet" | "tcpSocket" | "grpc" | "exec">;

/** Aims a probe's handler at one container. */
export function targetOf(handlers: Handlers, context: TargetContext): ProbeTarget | NoTarget {
  const { httpGet, tcpSocket, grpc, exec } = handlers;
  if (exec) return execTarget(exec.command, context);

  const network = httpGet ?? tcpSocket ?? grpc;
  if (!network) throw new Error("a validated probe has a handler");

  const host = (httpGet ?? tcpSocket)?.host || context.address;
  if (!host) return none("the pod has no address; set the probe's host, status.podIP or --host");

  const port = portNumber(network.port, context.container);
  if (port === undefined) {
    return none(`container ${context.container.name} has no port named "${network.port}"`);
  }

  if (grpc) return { handler: "grpc", host, port, service: grpc.service ?? "" };
  if (!httpGet) return { handler: "tcpSocket", host, port };
  return {
    handler: "httpGet",
    host,
    port,
    path: httpGet.path,
    ...(httpGet.scheme === "HTTPS" && { tls: true }),
    ...(httpGet.httpHeaders && { headers: httpGet.httpHeaders }),
  };
}

function execTarget(command: readonly string[], context: TargetContext): ProbeTarget {
  const env = environmentOf(context.container);
  return {
    handler: "exec",
    command: command.map((argument) => expandVariables(argument, env)),
    env,
    cwd: workingDirectoryOf(context.container, context.directory),
  };
}

function portNumber(port: Port, container: ContainerSpec): number | undefined {
  if (typeof port === "number") return port;
  return container.ports?.find(({ name }) => name === port)?.containerPort;
}

function none(problem: string): NoTarget {
  return { handler: "none", problem };
}
