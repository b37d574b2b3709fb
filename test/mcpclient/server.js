// Starts the built binary, whose path is in GATTKEEPER, as a server on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export async function serve(t) {
  const home = mkdtempSync(join(tmpdir(), "gattkeeper-"));
  const env = { HOME: home, GATTKEEPER_DATA_DIR: home, GATTKEEPER_RADIO: "demo", MCP_PORT: "0", GATTKEEPER_LOG_LEVEL: "debug" };
  const child = spawn(process.env.GATTKEEPER, ["serve"], { env });
  const exited = once(child, "exit");
  const server = { home, log: "", run: (...args) => execFileSync(process.env.GATTKEEPER, args, { env }).toString().trim() };
  server.end = async () => child.kill("SIGTERM") && (await exited)[0];
  t.after(async () => {
    await server.end();
    rmSync(home, { recursive: true });
  });
  child.stderr.on("data", (text) => (server.log += text));
  let printed = "";
  await new Promise((ready, failed) => {
    child.stdout.on("data", (text) => (printed += text).includes("token create") && ready());
    exited.then(() => failed(new Error(server.log)));
  });
  server.link = new URL(printed.match(/http\S+signin\S+/)[0]);
  server.origin = server.link.origin;
  return server;
}

// approve does what the owner does in a browser, and returns where the browser is sent.
export async function approve(server, authorizationURL) {
  const post = (path, fields, headers) => fetch(server.origin + path, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
  const signInPage = new URL((await fetch(authorizationURL)).url);
  const signedIn = await post("/signin", { code: server.link.href, next: signInPage.searchParams.get("next") });
  const headers = { Cookie: signedIn.headers.getSetCookie()[0].split(";")[0] };
  const [, key] = signedIn.headers.get("Location").split("#key=");
  const consent = await (await fetch(server.origin + signedIn.headers.get("Location"), { headers })).text();
  const fields = [...consent.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g)].map(([, name, value]) => [name, value.replaceAll("&amp;", "&").replaceAll("&#43;", "+")]);
  return new URL((await post("/authorize", { ...Object.fromEntries(fields), csrf_token: key, decision: "allow" }, headers)).headers.get("Location"));
}
