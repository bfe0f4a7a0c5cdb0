// The page: sign in, then keep the control room up to date for as long as the server knows the user.

import { request } from "./api.js";
import { attempt, refusalOf } from "./dialog.js";
import { byId } from "./dom.js";
import { Feed } from "./feed.js";
import { Room } from "./room.js";
import { play } from "./sound.js";
import { switchTheme } from "./theme.js";
import { capital } from "./words.js";

/** @param {"waiting" | "door" | "room"} wanted */
function reveal(wanted) {
  for (const id of ["waiting", "door", "room"]) byId(id).hidden = id !== wanted;
}

/** @returns {Promise<void>} once the server has taken a token */
function signIn() {
  const token = /** @type {HTMLInputElement} */ (byId("token"));
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "crowdward";
  reveal("door");
  token.focus();
  return new Promise((resolve) => {
    byId("sign-in").onsubmit = async (event) => {
      event.preventDefault();
      const refusal = await refusalOf(request("POST", "/signin", { token: token.value.trim() }));
      byId("sign-in-problem").textContent = refusal;
      token.value = "";
      if (!refusal) resolve();
    };
  });
}

onkeydown = (event) => {
  if (!event.altKey || event.ctrlKey || event.repeat || document.querySelector("dialog[open]")) return;
  const key = event.code.match(/^Key(.)$/)?.[1];
  const control = document.querySelector(`[aria-keyshortcuts="Alt+${key}"]`);
  if (!(control instanceof HTMLElement) || !control.checkVisibility()) return;
  event.preventDefault();
  control.click();
};
byId("theme").onclick = switchTheme;
byId("full-screen").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
byId("menu").onclick = () => byId("menu").hidePopover();
byId("sign-out").onclick = () => attempt(request("POST", "/signout").then(() => location.reload()));

for (;;) {
  reveal("waiting");
  const feed = new Feed();
  const room = new Room(feed, () => reveal("room"));
  await feed.follow(
    () => room.refresh(),
    (why) => {
      if (feed.user?.role === "admin") location.replace("editor.html");
      else byId("obstacle").textContent = `${capital(why)}.`;
    },
  );
  room.close();
  if (feed.state) play("stale"); // signed out while watching
  await signIn();
}
