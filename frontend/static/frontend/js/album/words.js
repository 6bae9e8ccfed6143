const TAGS = { camera: "Camera", file: "File", hand: "By hand", track: "Track", recognised: "Recognised", match: "Match", time: "Time", guess: "Guess" };

export const length = (metres) => (metres < 1000 ? `${Math.round(metres)} m` : `${(metres / 1000).toFixed(1)} km`);
export const standing = ({ placement, accepted }) => (!placement ? "unplaced" : accepted ? "settled" : placement.confident ? "confident" : "unsure");
export const expiry = (album) => new Date(album.expires).toLocaleString("en-GB", { day: "numeric", month: "long", hour: "2-digit", minute: "2-digit" });

/** The camera's own wall clock, whatever zone the browser is in. */
export const wallClock = (taken, parts) => new Date(`${taken.slice(0, 19)}Z`).toLocaleString("en-GB", { timeZone: "UTC", ...parts });

export const MOMENT = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" };

/** A corrected time is shown once the clock is more than a guess. */
export function timeOf(photo, album) {
  const guessed = album.controls?.devices.some((device) => device.clock_basis === "assumed" && device.photos.includes(photo.id));
  return (!guessed && photo.local_time?.length > 19 && photo.local_time) || photo.taken;
}

export function tag({ placement, accepted, name }) {
  if (!placement) return name;
  return accepted ? `✓ ${TAGS[placement.method]}` : `${TAGS[placement.method]}${placement.confident ? "" : "?"}`;
}

export function account({ placement, accepted, decided, error }) {
  if (!placement) return error || (decided ? "Left unplaced." : "The file came without a position, and nothing here places it.");
  const verdict = placement.method === "hand" || !decided ? (accepted ? "" : " Not accepted yet.") : " Accepted.";
  return `${placement.how}, within ${length(placement.radius_m)}.${verdict}`;
}
