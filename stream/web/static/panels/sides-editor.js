// The part of a form that takes any number of sides, each of any number of players.

import { h, redraw } from "../dom.js";
import { field } from "../parts.js";

const blank = (size) => ({ players: Array(size).fill("") });
const playersOf = (side) => side.players.map((name) => name.trim()).filter(Boolean);

/** Sides' players as an address holds them, or else nothing. */
export function sidesIn(text) {
  try {
    return JSON.parse(text).map((players) => ({ players: players.map(String) }));
  } catch {
    return undefined;
  }
}

/** Without `endings` it takes no scores or places. */
export function sidesEditor(given = [blank(2), blank(2)], { endings = true } = {}) {
  const sides = given.map((side) => ({ ...side, players: [...side.players], shares: side.shares && [...side.shares] }));
  const element = h("fieldset");

  const link = (label, act) => h("button.link", { type: "button", onclick: () => draw(act()) }, label);
  const number = (side, at, label, name, attributes) => h("label.field.short", label, h("input", {
    type: "number", value: side[name], "aria-label": `Side ${at + 1} ${name}`, ...attributes,
    oninput: ({ target }) => (side[name] = target.value === "" ? undefined : Number(target.value)),
  }));
  const lineup = (side, at) => h(".row.lineup",
    side.players.map((name, seat) => field(`Side ${at + 1}, player ${seat + 1}`, null, {
      value: name, list: "teams", maxlength: 256, "data-seat": `${at} ${seat}`, oninput: ({ target }) => (side.players[seat] = target.value),
    })),
    endings && [number(side, at, "Score", "score", { step: "any" }), number(side, at, "Place", "place", { min: 0 })],
    h(".actions", link("Add a player", () => `${at} ${side.players.push("") - 1}`),
      sides.length > 2 && link("Remove this side", () => sides.splice(at, 1) && "0 0")));

  /** Each change names the seat that the keyboard goes to. */
  function draw(seat) {
    const addSide = () => `${sides.push(blank(playersOf(sides.at(-1)).length || 1)) - 1} 0`;
    redraw(element, [
      sides.map(lineup),
      h("p", link("Add a side", addSide)),
      endings && h("p.hint", "Give every side a score, or every side a place. Equal places tie, and blank players are left out."),
    ]);
    element.querySelector(`[data-seat="${seat}"]`)?.focus();
  }
  draw();

  element.players = () => sides.map(playersOf);
  element.sides = (type) => {
    const have = (name) => sides.filter((side) => side[name] != null).length;
    if (!sides.every((side) => playersOf(side).length)) throw new Error("Every side needs a player.");
    if (type === "fixture" && have("score") + have("place")) throw new Error("A fixture has no scores or places. Clear them, or save it as a result.");
    if (type === "result" && ![have("score"), have("place")].includes(sides.length)) throw new Error("Give every side a score, or every side a place.");
    const sharesOf = (side) => side.shares && side.players.flatMap((name, seat) => (name.trim() ? [side.shares[seat] ?? 1] : []));
    return sides.map((side) => ({ ...side, players: playersOf(side), shares: sharesOf(side) }));
  };
  return element;
}
