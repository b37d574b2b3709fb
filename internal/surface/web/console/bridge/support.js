const agent = navigator.userAgent;
const isApplePhone = /iPhone|iPad|iPod|Bluefy/.test(agent) || (/Macintosh/.test(agent) && navigator.maxTouchPoints > 1);

// With "Desktop site", which large tablets have by default, Android's user agent and its client hints say Linux on
// x86, or ChromeOS. navigator.platform usually still names ARM, which Chrome on a computer never does.
const { userAgentData } = /** @type {{userAgentData?: {platform: string}}} */ (navigator);
const isAndroid = /Android/.test(`${agent} ${userAgentData?.platform}`) ||
  /^Linux (arm|aarch)/.test(navigator.platform);

// Nothing else tells such a tablet from Linux or ChromeOS with a touch screen.
const seemsComputer = /Windows|Macintosh/.test(agent) || (/Linux|CrOS/.test(agent) && !navigator.maxTouchPoints);

/** A phone or tablet suspends a page that is hidden, timers and all. If in doubt, assume that this is one. */
export const isPhone = isApplePhone || isAndroid || !seemsComputer;

/** Says what to do if this browser cannot reach devices, and is otherwise empty. */
export async function whyUnsupported() {
  if (!isSecureContext) {
    return "Bluetooth works only on a page that is served over HTTPS. Open this console at its https address.";
  }
  if (navigator.bluetooth) {
    const available = await navigator.bluetooth.getAvailability?.().catch(() => true);
    if (available !== false) return "";
    return "It finds no Bluetooth adapter. Turn Bluetooth on, allow the browser to use it, and reload.";
  }
  if (isApplePhone) {
    return "Safari and Chrome have no Bluetooth on iPhone and iPad. " +
      "Open this page in the Bluefy browser, and keep it in front.";
  }
  if (/Linux/.test(agent) && /Chrome\//.test(agent) && !isAndroid) {
    return "On Linux, Bluetooth is behind a flag. " +
      "Turn on chrome://flags/#enable-experimental-web-platform-features, and restart the browser.";
  }
  return "It has no Web Bluetooth. Use Chrome or Edge, or Bluefy on iPhone and iPad.";
}
