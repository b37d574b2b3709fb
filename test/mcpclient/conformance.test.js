// The scenarios of the MCP conformance suite that need none of its own fixtures.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { serve } from "./server.js";

// Each scenario lists the checks that call a tool or use a capability which only the suite's own server has.
const scenarios = {
  "server-initialize": [],
  "server-session-lifecycle": [],
  ping: [],
  "tools-list": [],
  "server-sse-multiple-streams": [],
  "dns-rebinding-protection": [],
  "http-header-validation": [],
  caching: ["sep-2549-prompts-list-caching-hints"],
  "server-stateless": [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
  ],
};

// The suite cannot send a credential, so a proxy adds one, and passes on everything else.
async function withToken(t, server) {
  const authorization = `Bearer ${server.run("token", "create", "--role", "agent")}`;
  const proxy = createServer((from, to) => {
    const forwarded = request(server.origin + from.url, { method: from.method, headers: [...from.rawHeaders, "Authorization", authorization] }, (answer) => {
      to.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.pipe(to);
    });
    forwarded.on("error", () => to.destroy());
    to.on("close", () => forwarded.destroy());
    from.pipe(forwarded);
  }).listen(0, "127.0.0.1");
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy, "listening");
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

async function failedChecks(server, command, url, scenario) {
  const results = join(server.home, scenario);
  await once(execFile("../node_modules/.bin/conformance", [command, "--url", url, "--scenario", scenario, "--output-dir", results]), "exit");
  const checks = JSON.parse(readFileSync(join(results, readdirSync(results)[0], "checks.json"), "utf8"));
  assert.ok(checks.length > 0);
  return checks.filter((check) => check.status === "FAILURE").map((check) => check.id);
}

test("conformance", async (t) => {
  const server = await serve(t);
  const url = await withToken(t, server);
  for (const [scenario, inapplicable] of Object.entries(scenarios)) {
    await t.test(scenario, async () => assert.deepEqual(await failedChecks(server, "server", url, scenario), inapplicable));
  }
  const metadata = "authorization-server-metadata-endpoint";
  await t.test(metadata, async () => assert.deepEqual(await failedChecks(server, "authorization", server.origin, metadata), []));
});
