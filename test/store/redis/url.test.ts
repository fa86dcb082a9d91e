import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { formatRedisUrl, parseRedisUrl } from "../../../src/store/redis/url.ts";
import { UserError } from "../../../src/support/errors.ts";

const SEEDED = { seed: 7, numRuns: 500 };

test("each form of URL names its servers, and is shown without secrets", () => {
  const shownAs = {
    "redis://cache": "redis://cache:6379",
    "REDIS://cache:7000/": "redis://cache:7000",
    "rediss://me:secret@cache/3?tlsServerName=a.example": "rediss://cache:6379/3",
    "redis://:secret@[::1]:7000/0": "redis://[::1]:7000",
    "redis+sentinel://a,[fd00::1]:5000/main": "redis+sentinel://a:26379,[fd00::1]:5000/main",
    "rediss+sentinel://:x@a:1/main/2?sentinelPassword=y": "rediss+sentinel://a:1/main/2",
  };
  for (const [url, shown] of Object.entries(shownAs)) {
    assert.equal(formatRedisUrl(parseRedisUrl(url)), shown);
  }
});

test("Sentinel has credentials of its own, in which + and = stand for themselves", () => {
  const url = parseRedisUrl("redis+sentinel://u:p@s@a/m?sentinelUsername=s&sentinelPassword=a+b==");
  assert.deepEqual(url.credentials, { username: "u", password: "p@s" });
  assert.deepEqual(url.sentinel?.credentials, { username: "s", password: "a+b==" });
});

test("any percent-encoded user and password is read back", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const property = fc.property(text, text, (username, password) => {
    const url = `redis://${encodeURIComponent(username)}:${encodeURIComponent(password)}@cache`;
    assert.deepEqual(parseRedisUrl(url).credentials, { username, password });
  });
  fc.assert(property, SEEDED);
});

test("a bad URL is refused with the fix", () => {
  const fixes = {
    "cache:6379": /must begin with redis:\/\//,
    "redis://": /HOST:PORT/,
    "redis://cache:70000": /HOST:PORT/,
    "redis://::1": /\[IPV6\]:PORT/,
    "redis://a,b": /only redis\+sentinel/,
    "redis://cache/first": /number of a database/,
    "redis://secret@cache": /:PASSWORD@HOST/,
    "redis://:100%@cache": /%25/,
    "redis://cache?db=1": /takes none/,
    "redis+sentinel://a": /must name the master/,
  };
  for (const [url, message] of Object.entries(fixes)) {
    assert.throws(() => parseRedisUrl(url), { name: "UserError", message }, url);
  }
});

test("a password that was not encoded is never shown", () => {
  const piece = fc.constantFrom("SECRET", "/", "?", "#", "@", "%", ":", ",", "&", "=", "1");
  const scheme = fc.constantFrom("redis", "rediss", "redis+sentinel");
  const property = fc.property(scheme, fc.array(piece), (name, pieces) => {
    let shown: string;
    try {
      shown = formatRedisUrl(parseRedisUrl(`${name}://me:${pieces.join("")}@cache/1`));
    } catch (error) {
      assert.ok(error instanceof UserError);
      shown = error.message;
    }
    assert.doesNotMatch(shown, /SECRET/);
  });
  fc.assert(property, SEEDED);
});
