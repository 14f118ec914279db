// The page's two live regions: what was done, and what went wrong.
import { Problem } from "./service.js";

export function announce(message) {
  document.querySelector("#status").textContent = message;
  document.querySelector("#alert").textContent = "";
}

/** `action`, with its `Problem` shown to the reviewer. */
export function reported(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      announce("");
      document.querySelector("#alert").textContent = error.message;
    }
  };
}
