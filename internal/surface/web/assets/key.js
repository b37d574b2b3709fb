// On plain HTTP, sign-in leaves the session's key in the fragment. It is kept where no other port can read it.
const given = new URLSearchParams(location.hash.slice(1)).get("key");
if (given) {
  localStorage.setItem("key", given);
  history.replaceState(null, "", location.pathname + location.search);
}

/** It is read each time, since signing in from another tab replaces it. */
export const key = () => localStorage.getItem("key") ?? "";

for (const field of document.getElementsByName("csrf_token")) {
  if (field instanceof HTMLInputElement) field.value ||= key();
}
