/** Bad input or set-up. Its message names the fix, and is shown without a stack trace. */
export class UserError extends Error {
  override readonly name = "UserError";
}

/** The engine cannot answer just now, as while Redis is away. The same call may work later. */
export class UnavailableError extends Error {
  override readonly name = "UnavailableError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ECONNREFUSED`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
