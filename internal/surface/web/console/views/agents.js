// Connects an assistant or a phone, and lists every way in to the account.
import { api } from "../api.js";
import { button, commit, confirmButton, copyable, field, form, problem, section, submitButton, textOf }
  from "../controls.js";
import { h, muted } from "../dom.js";
import { model, redraw } from "../model.js";
import { cleaned, untrusted, when } from "../words.js";

/** @type {Rest.Token[]} */
let tokens = [];
let failure = "";
let role = "agent";
/** @type {(Rest.Token & {token: string}) | undefined} */
let made;
/** @type {Rest.Link | undefined} */
let link;
let loads = 0;

async function load() {
  const turn = ++loads;
  try {
    const answer = await api("GET", "tokens");
    if (turn === loads) tokens = answer.tokens;
    failure = "";
  } catch (error) {
    failure = textOf(error);
  }
  redraw();
}

/** @type {Page} */
export const page = {
  enter(_, left) {
    void load();
    // A link is used, or a token revoked, somewhere else.
    const timer = setInterval(() => document.hidden || load(), 2000);
    left.addEventListener("abort", () => {
      clearInterval(timer);
      made = undefined;
    });
  },

  view() {
    const url = model.session?.mcp_url;
    return [
      h("h1", "", "Agents and sign-ins"),
      h("div", "cards halves",
        section("Connect an assistant", url ? overHTTP(url) : overStdio()),
        h("div", "stack", section("Sign a phone in", phoneLink()), url && section("Make a token", tokenForm(url)))),
      section("Who can get in", problem(failure), h("ul", "list steady", tokens.map(row))),
    ];
  },
};

/** @param {string} url */
const localNote = (url) => url.startsWith("http:") &&
  h("p", "note", "This address works only on this computer. Anything else needs the server on HTTPS.");

/** @param {string} url */
const overHTTP = (url) => [
  h("p", "", "In claude.ai, ChatGPT or any other client with OAuth, add a connector with this address. " +
    "It will send you here to approve it."),
  copyable("the address", url),
  localNote(url),
  h("p", "", "In Claude Code:"),
  copyable("the command", `claude mcp add --transport http gattkeeper ${url}`),
];

const overStdio = () => [
  h("p", "", "An assistant on this computer starts Gattkeeper by itself. This command prints what to give it:"),
  copyable("the command", "gattkeeper setup claude-desktop"),
  muted("It also knows claude-code, codex, cursor, vscode and astrbot."),
];

/** @param {string} url */
function tokenForm(url) {
  if (made && tokens.some(({ id }) => id === made?.id)) {
    const gattkeeper = { type: "http", url, headers: { Authorization: `Bearer ${made.token}` } };
    return [
      h("p", { class: "note warning", role: "status" }, "Copy it now. It is not shown again."),
      copyable("the token", made.token),
      made.role === "agent" && copyable("the configuration", JSON.stringify({ mcpServers: { gattkeeper } }, null, 2)),
      button("Done", () => (made = undefined)),
    ];
  }
  const create = () => commit(["token"], async (name) => {
    made = await api("POST", "tokens", { name, role });
    await load();
  });
  return form("token", create,
    h("fieldset", "segments", h("legend", "", "For"), [["agent", "An agent"], ["bridge", "A gateway"]].map(
      ([value, label]) => button(label, () => (role = value), { "aria-pressed": role === value }))),
    h("div", "row end",
      field("token", "Name", "", { maxlength: 80, placeholder: "laptop" }), submitButton("Make token")));
}

function phoneLink() {
  const status = tokens.find(({ id }) => id === link?.id);
  if (!link || status?.kind !== "link") {
    const create = async () => {
      link = await api("POST", "signin-links");
      await load();
    };
    return [status && h("p", "", untrusted(status.name), " has signed in."), button("Show a QR code", create)];
  }
  const { id, url, qr, session_ends: ends } = link;
  const quiet = 4;
  const path = qr.flatMap((line, y) =>
    [...line].map((dark, x) => (dark === "1" ? `M${x + quiet} ${y + quiet}h1v1h-1z` : ""))).join("");
  const side = qr.length + 2 * quiet;
  return [
    h("svg", { class: "qr", viewBox: `0 0 ${side} ${side}`, role: "img", "aria-label": "QR code of the sign-in link" },
      h("path", { d: path })),
    muted(`It works once, until ${when(status.expires ?? "")}. Whoever uses it is the owner until ` +
      `${when(ends)}. On an iPhone, paste it into Bluefy.`),
    localNote(url),
    copyable("the link", url),
    button("Cancel the link", () => api("DELETE", `tokens/${id}`).finally(load)),
  ];
}

/** @param {Rest.Token} token */
function labelOf({ id, name, browser }) {
  const label = browser && browser !== name ? `${browser}, ${name}` : name;
  return cleaned(label) + (id === model.session?.id ? " (this browser)" : "");
}

/** @type {(maker: Rest.Token) => Rest.Token[]} */
const madeWith = (maker) =>
  tokens.filter(({ made_by }) => made_by === maker.id).flatMap((each) => [each, ...madeWith(each)]);

/** @param {Rest.Token} token */
function row(token) {
  const { id, role, kind, created, last_used: used, made_by: madeBy } = token;
  const kinds = new Map([["session", "Signed-in browser"], ["oauth", "Connected app"], ["link", "Not used yet"]]);
  const maker = tokens.find((other) => other.id === madeBy);
  const ends = [token.expires, token.lapses].filter((time) => time !== null).sort()[0];
  const details = [
    kinds.get(kind) ?? `Token for the role ${role}`,
    `made ${when(created)}${maker ? ` by ${labelOf(maker)}` : ""}`,
    kind !== "link" && (used ? `last used ${when(used)}` : "never used"),
    ends ? `ends ${when(ends)}` : "lasts until it is revoked",
  ];
  const others = madeWith(token).map(labelOf).join("; ");
  const signOut = () => api("DELETE", "session").then(() => location.assign("/signin"));
  const control = id === model.session?.id
    ? confirmButton("sign out", {
      label: "Sign out…",
      warning: "This tab lets go of its devices, and its unused links end. Your assistants and tokens go on.",
      yes: "Sign out",
    }, signOut)
    : confirmButton(`revoke ${id}`, {
      label: "Revoke…",
      about: labelOf(token),
      warning: `Whatever it is running is told to stop.${others && ` This also ends what it made: ${others}.`}`,
      yes: "Revoke it",
    }, () => api("DELETE", `tokens/${id}`).finally(load));
  return h("li", { key: id, class: "row" },
    h("div", "grow",
      h("strong", "", untrusted(labelOf(token))), muted(untrusted(details.filter(Boolean).join(" · ")))),
    control);
}
