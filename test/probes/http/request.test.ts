import assert from "node:assert/strict";
import { test } from "node:test";
import { firstRequest, redirected, urlOf } from "../../../src/probes/http/request.ts";
import { requestTargetOf } from "../../../src/probes/http/url.ts";
import { httpTarget } from "../support/probe.ts";

test("a path is escaped as Go escapes it", () => {
  const cases = {
    "": "/",
    "?a=1": "/?a=1",
    "/é": "/%C3%A9",
    "/a%2fb": "/a%2fb",
    "/a%2fb c": "/a/b%20c",
    "/a(b)*[c]": "/a(b)*[c]",
    "/a(b) ": "/a%28b%29%20",
    "/a\\b|c": "/a%5Cb%7Cc",
    "/100%?a": "/100%25%3Fa",
    "/a?b=%zz|c d": "/a?b=%zz|c%20d",
    "/a\r\nX: y": "/a%0D%0AX:%20y",
    "http://other.test:1/a?b": "/a?b",
    "//other.test/a": "/a",
    "/a//b": "/a//b",
  };
  for (const [path, sent] of Object.entries(cases)) assert.equal(requestTargetOf(path), sent, path);
});

test("a Location leads where it does in Go", () => {
  const headers = [{ name: "host", value: "custom" }];
  const target = httpTarget(81, { host: "app", path: "/a/b?q", headers });
  const from = firstRequest(target, ["127.0.0.1"], "agent");
  const cases = {
    c: "http://app:81/a/c custom",
    "../../c/.": "http://app:81/c/ custom",
    "?r": "http://app:81/a/b?r custom",
    "#top": "http://app:81/a/b?q custom",
    "/c d": "http://app:81/c%20d custom",
    "//app:82/c": "http://app:82/c custom",
    "HTTPS://app": "https://app:443/ app",
    "http://user:pass@app:82?r": "http://app:82/?r app:82",
    "http://custom/": "not followed",
    "http://app@other/": "not followed",
    "mailto:app": "not followed",
    "ftp://app/": "error",
    "http://app:99999/": "error",
    "http://app:x/": "error",
    "/%zz": "error",
  };
  for (const [location, expected] of Object.entries(cases)) {
    const next = redirected(from, location);
    if (next instanceof Error) assert.equal("error", expected, location);
    else
      assert.equal(next ? `${urlOf(next)} ${next.headers[1]}` : "not followed", expected, location);
  }
});
