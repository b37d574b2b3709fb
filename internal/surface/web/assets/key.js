// On plain HTTP, sign-in leaves the session's key in the URL's fragment. Other ports cannot read localStorage.
const given = new URLSearchParams(location.hash.slice(1)).get("key");
if (given) {
  localStorage.setItem("key", given);
  history.replaceState(null, "", location.pathname + location.search);
}

/** The key is read each time, since signing in from another tab replaces it. */
export const key = () => localStorage.getItem("key") ?? "";

// A form of the pages before the console is sent once, even by a double click. Going back to the page allows it again.
let sent = false;
addEventListener("pageshow", () => (sent = false));
for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    if (sent) event.preventDefault();
    sent = true;
  });
}

for (const field of document.getElementsByName("csrf_token")) {
  if (field instanceof HTMLInputElement) field.value ||= key();
}
