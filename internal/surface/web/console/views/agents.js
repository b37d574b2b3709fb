// Lists tokens and sessions, and connects an assistant or a phone.
import { api, session } from "../api.js";
import { attempt, button, byID, copyable, untrusted, h, show, svg, when } from "../dom.js";

/** @typedef {{id: string, name: string, role: string, kind: string, last_used: string | null}} Token */

export async function showAgents() {
  const [me, { tokens }] = await Promise.all([session(), api("GET", "tokens")]);
  byID("connect").hidden = byID("new-token").hidden = !me.mcp_url;
  show(byID("setup"), me.mcp_url, () => [
    h("p", "", "In claude.ai, ChatGPT or any other client with OAuth, add a connector with this address. " +
      "It will send you here to approve it."),
    copyable("the address", me.mcp_url),
    me.mcp_url.startsWith("http:") && h("p", "note warning",
      "This address works only on this computer. An assistant in the cloud needs the server on HTTPS."),
    h("p", "", "In Claude Code:"),
    copyable("the command", `claude mcp add --transport http gattkeeper ${me.mcp_url}`),
  ]);
  /** @param {Token} token */
  const row = ({ id, name, role, kind, last_used: used }) => {
    const browser = id === me.id ? "This browser" : "Signed-in browser";
    const what = { session: browser, oauth: "Connected app" }[kind] ?? `Token, ${role}`;
    const revoke = async () => {
      await api("DELETE", `tokens/${id}`);
      if (id === me.id) location.assign("/signin");
    };
    return h("li", "row spread",
      h("div", "grow", h("strong", "", untrusted(name)),
        h("p", "muted", `${what} · `, used ? ["used at ", when(used)] : "never used")),
      button(id === me.id ? "Sign out" : "Revoke", revoke,
        { name: id, ariaLabel: id === me.id ? "Sign out" : `Revoke ${name}` }));
  };
  show(byID("tokens"), tokens, () => tokens.map(row));
}

async function createToken() {
  const [name, role] = ["token-name", "token-role"].map((id) => /** @type {HTMLInputElement} */ (byID(id)).value);
  const [{ mcp_url: url }, { token }] = await Promise.all([session(), api("POST", "tokens", { name, role })]);
  const gattkeeper = { type: "http", url, headers: { Authorization: `Bearer ${token}` } };
  const configuration = JSON.stringify({ mcpServers: { gattkeeper } }, null, 2);
  show(byID("made"), token, () => [
    h("p", "note warning", "Copy it now. It is not shown again."),
    copyable("the token", token),
    role === "agent" && copyable("the client's configuration", configuration),
  ]);
}

async function showCode() {
  /** @type {{url: string, qr: string[], expires_in_seconds: number}} */
  const { url, qr, expires_in_seconds: seconds } = await api("POST", "signin-links");
  const quiet = 4;
  const path = qr.flatMap((line, y) =>
    [...line].map((dark, x) => (dark === "1" ? `M${x + quiet} ${y + quiet}h1v1h-1z` : ""))).join("");
  const side = qr.length + 2 * quiet;
  const label = "QR code of the sign-in link";
  show(byID("code"), url, () => [
    svg("svg", { class: "qr", viewBox: `0 0 ${side} ${side}`, role: "img", "aria-label": label },
      svg("path", { d: path })),
    h("p", "muted", `It works once, for ${seconds / 60} minutes, and whoever uses it is the owner. ` +
      "On an iPhone, paste it into Bluefy."),
    url.startsWith("http:") &&
      h("p", "note warning", "This address works only on this computer. A phone needs the server on HTTPS."),
    copyable("the link", url),
  ]);
  setTimeout(() => show(byID("code"), "", () => []), seconds * 1000);
}

byID("create-token").addEventListener("click", () => void attempt(createToken));
byID("show-code").addEventListener("click", () => void attempt(showCode));
