// How the page reads the limits that the owner types.
import assert from "node:assert/strict";
import { test } from "node:test";

import { parseLength, parsePercent } from "../../internal/surface/web/console/limits.js";

test("a cap is read as people type it", () => {
  const cases = { "5": 5, "5%": 5, " 5 % ": 5, "40": 40, "0": 0, "100%": 100, "12,5": 12.5, ".5": 0.5, "５％": 5 };
  for (const [text, percent] of Object.entries(cases)) assert.equal(parsePercent(text), percent, text);
  for (const text of ["", "%", "-5", "101", "5 0", "5%0", "1e2", "0x10", "1,000", "5.", "five"]) {
    assert.throws(() => parsePercent(text), /from 0% to 100%/, text);
  }
});

test("a length of time is read as people type it, and never without its unit", () => {
  const cases = { "30 s": 30, "30S": 30, "2 min": 120, "1,5 minutes": 90, "1 min 30 s": 90, "1m30s": 90, "1 h": 3600 };
  for (const [text, seconds] of Object.entries(cases)) assert.equal(parseLength(text), seconds, text);
  assert.throws(() => parseLength("30"), /write 30 s or 30 min/);
  for (const text of ["", "s", "9 s", "61 min", "1 min 30", "3 0 s", "1:30", "30 ms", "-30 s"]) {
    assert.throws(() => parseLength(text), /from 10 s to 60 min/, text);
  }
});

test("any text is refused or gives a limit within its range", () => {
  const pieces = ["0", "1", "5", "99", ".", ",", " ", "%", "s", "min", "h", "-", "e", "\u202e"];
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  for (let i = 0; i < 20_000; i++) {
    const text = Array.from({ length: random(6) }, () => pieces[random(pieces.length)]).join("");
    for (const [parse, low, high] of [[parsePercent, 0, 100], [parseLength, 10, 3600]]) {
      let limit = low;
      try {
        limit = parse(text);
      } catch (error) {
        assert.match(error.message, /must be from|which you mean/, text);
      }
      assert.ok(limit >= low && limit <= high, text);
    }
  }
});
