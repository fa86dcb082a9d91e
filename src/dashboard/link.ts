import type { SignInCode } from "./server/sign-in-code.ts";

/** With a code, the link signs in. The code is in the fragment, which no browser sends to a proxy. */
export function dashboardLink(apiUrl: string, code?: SignInCode): string {
  return `${apiUrl}/dashboard/${code ? `#/?code=${code.show()}` : ""}`;
}
