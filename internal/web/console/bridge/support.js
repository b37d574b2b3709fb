const agent = navigator.userAgent;
const isApplePhone = /iPhone|iPad|iPod|Bluefy/.test(agent) || (/Macintosh/.test(agent) && navigator.maxTouchPoints > 1);

/** A phone or tablet suspends a page that is hidden, timers and all. */
export const isPhone = isApplePhone || /Android/.test(agent);

/** Says what to do if this browser cannot reach devices, and is otherwise empty. */
export async function whyUnsupported() {
  if (!isSecureContext) return "Bluetooth works only on a page that is served over HTTPS. Open this console at its https address.";
  if (navigator.bluetooth) {
    const available = await navigator.bluetooth.getAvailability?.().catch(() => true);
    return available === false ? "It finds no Bluetooth adapter. Turn Bluetooth on, allow the browser to use it, and reload." : "";
  }
  if (isApplePhone) return "Safari and Chrome have no Bluetooth on iPhone and iPad. Open this page in the Bluefy browser, and keep it in front.";
  if (/Linux/.test(agent) && /Chrome\//.test(agent) && !isPhone) {
    return "On Linux, Bluetooth is behind a flag. Turn on chrome://flags/#enable-experimental-web-platform-features, and restart the browser.";
  }
  return "It has no Web Bluetooth. Use Chrome or Edge, or Bluefy on iPhone and iPad.";
}
