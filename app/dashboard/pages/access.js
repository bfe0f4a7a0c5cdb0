// Who may come in: admins issue tokens and links, and revoke them.

import { query, request, route } from "../api.js";
import { ask, field, tell } from "../dialog.js";
import { h } from "../dom.js";
import { capital, moment } from "../words.js";

const ROLES = {
  viewer: "Sees everything, changes nothing",
  operator: "Answers alerts and gives orders",
  admin: "An operator who also manages access",
  camera: "Sends its own frames",
  device: "A gate, a sign, a sign's display or a steward's phone",
  panel: "The fire panel: sets the emergency",
};
const PEOPLE = ["viewer", "operator", "admin"];

/** @param {View} view @param {User} user @param {Holder[]} holders @param {() => unknown} changed */
export function accessPage({ venue, now }, user, holders, changed) {
  const order = Object.keys(ROLES);
  const rows = holders
    .toSorted((a, b) => order.indexOf(a.role) - order.indexOf(b.role))
    .map((holder) =>
      h(
        "tr",
        { "data-key": `${holder.role} ${holder.name}` },
        h("th", { scope: "row" }, holder.name),
        [capital(holder.role), holder.tokens, holder.links, holder.sessions, moment(holder.issued, now)].map((cell) =>
          h("td", {}, cell || "–"),
        ),
        h(
          "td",
          {},
          h(
            "button",
            { "aria-label": `Revoke ${holder.role} ${holder.name}`, onclick: () => revoke(holder, user, changed) },
            "Revoke",
          ),
        ),
      ),
    );
  const columns = ["Name", "Role", "Tokens", "Unused links", "Sign-ins", "Newest", "Action"];
  return h(
    "section",
    { class: "panel access" },
    h(
      "div",
      { class: "head" },
      h(
        "div",
        {},
        h("h2", {}, "Access"),
        h("p", { class: "muted" }, "The journal names whoever acts, so give each person their own."),
      ),
      h("button", { class: "primary", onclick: () => issue(venue, changed) }, "Give access"),
    ),
    h(
      "table",
      {},
      h(
        "tr",
        {},
        columns.map((name) => h("th", { scope: "col" }, name)),
      ),
      rows,
    ),
  );
}

/** @param {Venue} venue @param {() => unknown} changed */
function issue(venue, changed) {
  const role = h(
    "select",
    {},
    Object.entries(ROLES).map(([value, does]) => h("option", { value }, `${capital(value)} · ${does}`)),
  );
  const name = h("input", { required: true, maxlength: 100, list: "known-ids", autocomplete: "off" });
  const known = h("datalist", { id: "known-ids" });
  const what = h(
    "select",
    {},
    h("option", { value: "link" }, "A sign-in link that works once"),
    h("option", { value: "token" }, "A token"),
  );
  const whatField = field("Give", what);
  role.onchange = () => {
    const things = { camera: venue.cameras, device: [...venue.gates, ...venue.signs] }[role.value] ?? [];
    known.replaceChildren(...things.map(({ id }) => h("option", { value: id })));
    whatField.hidden = !PEOPLE.includes(role.value);
  };
  ask({
    title: "Give access",
    body: [field("Role", role), field("Name, or the camera's or device's id", name), known, whatField],
    confirm: "Issue",
    submit: async () => {
      const grant = { name: name.value, role: role.value, what: whatField.hidden ? "token" : what.value };
      reveal(grant.name, await request("POST", route("tokens"), grant));
      changed();
    },
  });
}

/** @param {string} name @param {{token: string | null, links: {url: string, qr: string}[]}} secrets */
function reveal(name, { token, links }) {
  /** @param {string} label @param {string} value */
  const secret = (label, value) => {
    const box = h("input", { readonly: true, value });
    box.onfocus = () => box.select();
    return field(label, box);
  };
  tell(`Access for ${name}`, [
    h("p", {}, "Pass this on now. It cannot be shown again."),
    token && secret("Token", token),
    ...links.flatMap(({ url, qr }) => [
      secret(token ? "Link for the display or the steward's phone" : "Sign-in link", url),
      h("img", { class: "qr", src: qr, alt: "The link as a QR code" }),
    ]),
  ]);
}

/** @param {Holder} holder @param {User} user @param {() => unknown} changed */
function revoke({ name, role }, user, changed) {
  const effect = {
    camera: "Its floor will be unseen.",
    device: "It will go to its fallback.",
    panel: "It can no longer set the emergency.",
  }[role];
  ask({
    title: `Revoke ${name}?`,
    body: [
      h("p", {}, `Every token, link and sign-in of this ${role} stops working at once. `, effect),
      effect && h("p", {}, "An outside broker learns of it only when you run crowdward broker-config and reload it."),
      name === user.name && role === user.role && h("p", { class: "caution" }, "This is you: you will be signed out."),
    ],
    confirm: "Revoke",
    grave: true,
    submit: () => request("DELETE", query(route("tokens"), { name, role })).then(changed),
  });
}
