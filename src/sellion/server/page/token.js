// Asks for the server's token, and keeps it until the tab is closed.

import { byId } from "./dom.js";

const KEY = "sellion-token";
const dialog = byId("token-dialog");
const field = byId("token");

export const storedToken = () => sessionStorage.getItem(KEY);

export function askForToken() {
  byId("token-error").textContent = storedToken() ? "That is not the token." : "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

field.form.addEventListener("submit", (event) => {
  event.preventDefault();
  // No token has other characters, and a header could not carry them.
  sessionStorage.setItem(KEY, field.value.trim().replace(/[^!-~]/g, "?"));
  field.value = "";
  dialog.close();
});
