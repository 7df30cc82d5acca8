// Reading one match, and changing the record in a click.

import { read, send } from "./api.js";
import { h } from "./dom.js";
import { notify } from "./parts.js";

/** A match that several sources report may go by one's id and another's name. */
export function readMatch(pool, match_id, source, ask = read) {
  return ask("match", { pool, match_id, source }).catch((problem) => {
    if (problem.status !== 404 || !source) throw problem;
    return ask("match", { pool, match_id });
  });
}

/** The fields that make an event a repair, which is refused if the match has changed since it was read. */
export const repairOf = ({ event, next_revision, version }) =>
  ({ match_id: event.match_id, source: event.source, revision: next_revision, by_hand: true, if_version: version });

/** `held` is the answer of /api/aliases. A name that is the same as itself has no alias. */
export function aliasEvent(held, name, same_as) {
  const last = held.find((alias) => alias.name === name);
  return { type: "alias", name, same_as, revision: last ? (last.revision ?? 0) + 1 : 0 };
}

/** Posts the event that `make` gives, and says how that went. */
export function postButton(page, label, make, done) {
  const onclick = async () => {
    button.disabled = true;
    try {
      await send("events", { ...(await make()), pool: page.pool.pool });
      notify(done);
    } catch (problem) {
      notify(`Nothing was saved. ${problem.rejected?.[0]?.reason ?? problem.message}`);
    }
    button.disabled = false;
    page.refresh();
  };
  const button = h("button.button", { type: "button", onclick }, label);
  return button;
}
