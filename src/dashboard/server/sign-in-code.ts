import { randomBytes, timingSafeEqual } from "node:crypto";

const LOOPBACK = /^(localhost|::1|127(\.\d+){3})$/;

/** An engine that others can reach has no code: its terminal may be recorded, as by `docker run -t`. */
export function signInCodeFor(listenHost: string): SignInCode | undefined {
  return LOOPBACK.test(listenHost) ? new SignInCode() : undefined;
}

/**
 * Lets whoever can see the engine's terminal into the dashboard, without showing the token there.
 * A code works once and is then replaced, so a link in a browser's history is worth nothing.
 */
export class SignInCode {
  #code: string | undefined;

  /** Until this is called there is no code, and nothing can be redeemed. */
  show(): string {
    this.#code ??= randomBytes(16).toString("base64url");
    return this.#code;
  }

  redeem(given: string): boolean {
    if (this.#code === undefined) return false;
    const [expected, actual] = [Buffer.from(this.#code), Buffer.from(given)];
    if (expected.length !== actual.length || !timingSafeEqual(expected, actual)) return false;
    this.#code = undefined;
    return true;
  }
}
