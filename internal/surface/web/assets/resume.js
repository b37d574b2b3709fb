// The sign-in page notices a session, even one that begins in another tab. An app's request then goes on by itself.
import { key } from "./key.js";

const next = /** @type {HTMLAnchorElement} */ (document.getElementById("next"));

async function look() {
  if (document.hidden) return;
  const response = await fetch("/api/session", { headers: { "X-CSRF-Token": key() } }).catch(() => undefined);
  /** @type {HTMLElement} */ (document.getElementById("signed-in")).hidden = !response?.ok;
  if (response?.ok && next.pathname === "/authorize") location.replace(next.href);
}

for (const name of ["focus", "storage", "visibilitychange"]) addEventListener(name, () => void look());
void look();
