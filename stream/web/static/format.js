// Numbers, dates and names, as people read them.

const MODELS = { "attack-defence": "Attack–defence", "base-rates": "Base rates", "bradley-terry": "Bradley–Terry", glicko2: "Glicko-2" };
const DAYS = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: "UTC" });
const ORDINALS = new Intl.PluralRules("en-GB", { type: "ordinal" });

export const DAY_MS = 86_400_000;
export const count = (value) => value.toLocaleString("en-GB");
export const plural = (value, noun, many = `${noun}s`) => `${count(value)} ${value === 1 ? noun : many}`;
// Results from a file without dates are stored at time zero.
export const day = (time) => (+new Date(time) ? DAYS.format(new Date(time)) : "No date");
export const moment = (time) => `${day(time)}, ${CLOCK.format(new Date(time))} UTC`;
export const ordinal = (place) => count(place) + ({ one: "st", two: "nd", few: "rd" }[ORDINALS.select(place)] ?? "th");
export const isoDay = (time) => new Date(time).toISOString().slice(0, 10);
export const capital = (text) => text.replace(/^./, (first) => first.toUpperCase());
export const modelName = (model) => MODELS[model] ?? capital(model);

export function fixed(value, digits) {
  const text = Math.abs(value).toFixed(digits);
  return value < 0 && Number(text) ? `−${text}` : text;
}

export function signed(value, digits) {
  const text = fixed(value, digits);
  return Number(text) > 0 ? `+${text}` : text;
}

/** Elo's ratings read best whole; those on a log scale need decimals. */
export const digitsFor = (...ratings) => (ratings.some((rating) => Math.abs(rating) >= 50) ? 0 : 2);

export function percent(chance, digits = 0) {
  const smallest = 10 ** -digits;
  if (chance > 0 && 100 * chance < smallest / 2) return `<${smallest.toFixed(digits)}%`;
  if (chance < 1 && 100 * chance >= 100 - smallest / 2) return `>${(100 - smallest).toFixed(digits)}%`;
  return `${(100 * chance).toFixed(digits)}%`;
}
