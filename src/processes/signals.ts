import { constants } from "node:os";

const NUMBERS: Readonly<Record<string, number | undefined>> = { ...constants.signals };

/** The number of a signal, if this system has it. */
export function signalNumber(name: string): number | undefined {
  return NUMBERS[name];
}

/** The exit code as a shell gives it. */
export function exitCodeOf(code: number | null, signal: string | null): number {
  return code ?? 128 + (signalNumber(signal ?? "") ?? 0);
}

/** Says whether anyone got the signal. A process that has just ended is no error. */
export function sendSignal(pid: number, signal: number): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

export function killGroup(leaderPid: number): void {
  sendSignal(-leaderPid, constants.signals.SIGKILL);
}

export function groupExists(leaderPid: number): boolean {
  return sendSignal(-leaderPid, 0);
}
