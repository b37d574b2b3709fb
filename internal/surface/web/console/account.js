// A tab belongs to the account that it was opened for. The browser's cookie and storage are shared by every tab, so
// each call names the account, and each account has its own keys in storage.

export const accountID = document.body?.dataset.account ?? "";

/** The first account to use this browser has no prefix, and so keeps what earlier versions stored. */
function findPrefix() {
  try {
    if (localStorage.getItem("first account") === null) localStorage.setItem("first account", accountID);
    return localStorage.getItem("first account") === accountID ? "" : `${accountID} `;
  } catch {
    return ""; // nothing can be stored, so nothing can cross
  }
}

export const storagePrefix = findPrefix();

/**
 * Keeps a note that nothing depends on.
 * @param {string} key
 * @param {string} value An empty one removes the note.
 */
export function note(key, value) {
  try {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
  } catch {
    // Storage is full or turned off.
  }
}
