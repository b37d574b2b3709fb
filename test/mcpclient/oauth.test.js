// The official TypeScript clients, given nothing but the server's URL.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client as Client2, StreamableHTTPClientTransport as Streamable2 } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport as SSE1 } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as Streamable1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { approve, serve } from "./server.js";

const band = "C0:DE:00:00:00:01";
const board = "C0:DE:00:00:00:03";
const vibrator = "C0:DE:00:00:00:04";
const parallelCalls = 4;
const identity = { name: "typescript", version: "1" };
const code = (callback) => callback.searchParams.get("code");
const everything = (callback) => callback.searchParams;

const clients = {
  "1.x": { make: () => new Client1(identity), Transport: Streamable1, path: "/mcp", answer: code },
  "1.x over SSE": { make: () => new Client1(identity), Transport: SSE1, path: "/sse", answer: code },
  "2.x": { make: () => new Client2(identity), Transport: Streamable2, path: "/mcp", answer: everything },
  "2.x on the newest revision": { make: () => new Client2(identity, { versionNegotiation: { mode: "auto" } }), Transport: Streamable2, path: "/mcp", answer: everything },
};

function newProvider(kept) {
  const redirectUrl = "http://127.0.0.1:9/callback";
  return {
    redirectUrl,
    clientMetadata: { client_name: "Test app", redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: (url) => void (kept.authorization = url),
  };
}

// fetchRefreshingTogether holds refreshes until count of them wait, so that all spend the same token.
// Client 1.x also needs that: it fails a call whose 401 arrives after another call has refreshed.
function fetchRefreshingTogether(count) {
  const waiting = [];
  return async (url, init) => {
    if (String(init?.body).includes("grant_type=refresh_token")) {
      await new Promise((release) => waiting.push(release) >= count && waiting.forEach((each) => each()));
    }
    return fetch(url, init);
  };
}

for (const [version, { make, Transport, path, answer }] of Object.entries(clients)) {
  test(`client ${version} completes OAuth, calls tools and refreshes`, async (t) => {
    const server = await serve(t);
    const kept = {};
    const transport = () => new Transport(new URL(server.origin + path), { authProvider: newProvider(kept), fetch: fetchRefreshingTogether(parallelCalls) });
    const first = transport();
    await assert.rejects(make().connect(first));
    await first.finishAuth(answer(await approve(server, kept.authorization)));
    const client = make();
    await client.connect(transport());
    t.after(() => client.close());
    const call = async (name, args) => JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);

    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "set_strength"));
    const battery = { device: band, service: "180f", characteristic: "2a19" };
    assert.equal((await call("read_bluetooth_device", battery)).reason, "guard_denied");
    server.run("grant", band, "read");
    server.run("grant", board, "write");
    server.run("grant", vibrator, "control");
    assert.equal((await call("read_bluetooth_device", battery)).decoded.fields.battery_level.value, 87);
    assert.equal((await call("write_bluetooth_device", { device: board, characteristic: "nordic_uart_rx", value_hex: "01" })).hex, "01");
    assert.equal((await call("set_strength", { device: vibrator, primary_percent: 20 })).applied[0].level, 1);

    const before = kept.tokens;
    kept.tokens = { ...before, access_token: "gk_expired" };
    for (const listed of await Promise.all(Array.from({ length: parallelCalls }, () => call("list_bluetooth_devices", {})))) {
      assert.equal(listed.devices.length, 3);
    }
    assert.notEqual(kept.tokens.refresh_token, before.refresh_token);

    await client.close();
    assert.equal(await server.end(), 0);
    assert.match(server.run("audit", "--limit", "1"), /stopped Gattkeeper was shutting down +ok/);
    assert.match(server.log, /a request was refused/);
    assert.doesNotMatch(server.log, /gk\w?_\w{20}/);
  });
}
