// Every page works without this file. It adds the reader's time zone and minds the live regions.
"use strict";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const base = new URL("..", document.currentScript.src).pathname;
document.cookie = `berth_zone=${zone}; path=${base}; max-age=31536000; samesite=lax`;

// Whether a <details> is open is the reader's choice, not the server's.
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name) => name !== "open";

document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden && event.target.id === "live") {
    event.preventDefault();
  }
});

// A poll that finds the session ended would otherwise send the next person to sign in on to this page.
document.addEventListener("submit", ({ target }) => {
  if (target.id === "sign-out") {
    document.addEventListener("htmx:beforeOnLoad", (event) => event.preventDefault());
  }
});

// A page that has stopped updating must not pass for a live one. The next refresh that succeeds brings the server's badges back.
function showOffline(offline) {
  document.getElementById("offline").hidden = !offline;
  if (offline) {
    for (const badge of document.querySelectorAll("#live .health .badge")) {
      badge.className = "badge error";
      badge.textContent = "Not updating";
    }
  }
}
document.addEventListener("htmx:afterRequest", (event) => {
  const aborted = event.detail.successful === undefined;
  if (!aborted) {
    showOffline(!event.detail.successful);
  }
});
for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, () => showOffline(true));
}

// A refresh may move the focused link, or reuse its element for another. Enter must still open what the reader chose, or nothing.
let focused;
document.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (target.id === "live") {
    const link = document.activeElement.closest("#live a[href]");
    focused = link && { href: link.getAttribute("href"), row: link.closest("tr[id]")?.id };
  }
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "live") {
    restoreFocus(target);
    refreshMenus(target);
  }
});

function restoreFocus(live) {
  if (!focused || document.activeElement.getAttribute("href") === focused.href) {
    return;
  }
  document.activeElement.blur();
  const scope = focused.row ? document.getElementById(focused.row) : live;
  scope?.querySelector(`a[href="${CSS.escape(focused.href)}"]`)?.focus({ preventScroll: true });
}

// Filter menus stand outside the live part, which carries their current choices. What is selected stays, and a menu in use is left alone.
function refreshMenus(live) {
  const values = (options) => JSON.stringify([...options].map((option) => option.value));
  for (const choices of live.querySelectorAll("datalist[data-menu]")) {
    const menu = document.getElementById(choices.dataset.menu);
    const selected = menu.value;
    const options = [...choices.options];
    if (!options.some((option) => option.value === selected)) {
      options.unshift(menu.selectedOptions[0]);
    }
    if (menu !== document.activeElement && values(options) !== values(menu.options)) {
      const initial = menu.querySelector("[selected]")?.value;
      menu.replaceChildren(...options.map(({ text, value }) => new Option(text, value, value === initial, value === selected)));
    }
  }
}

// After Back, a form that shows the address must not keep what was typed to leave it.
const addressForms = document.querySelectorAll("form.filters, form:has(.filters), form[role=search], #switcher");
for (const form of addressForms) {
  form.autocomplete = "off";
}
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) {
    addressForms.forEach((form) => form.reset());
  }
});

// Coming back to a form, the browser fills in only the rows that it first had. So the server is asked for it as it was left.
document.addEventListener("submit", ({ target }) => {
  if (target.id === "editor") {
    history.replaceState({ editor: [...new FormData(target)] }, "");
  }
});
addEventListener("pageshow", (event) => {
  if (event.persisted || performance.getEntriesByType("navigation")[0]?.type !== "back_forward") {
    return;
  }
  if (!history.state?.editor || !document.getElementById("editor")) {
    htmx.trigger(document.body, "rows-changed");
    return;
  }
  const values = new FormData();
  for (const [name, value] of [...history.state.editor, ["do", "edit"]]) {
    values.append(name, value);
  }
  htmx.ajax("POST", location.href, { values, target: "#editor", select: "#editor", swap: "outerHTML" });
});

// The clipboard is there only over HTTPS and on localhost; so is the button.
document.documentElement.classList.toggle("can-copy", Boolean(navigator.clipboard));
document.addEventListener("click", async ({ target }) => {
  if (target.matches("button.copy")) {
    await navigator.clipboard.writeText(target.previousElementSibling.textContent);
    target.textContent = "Copied";
  }
});

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  const typing = event.target.closest?.("input, textarea, select");
  if (event.key === "/" && search && !typing && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

// Back from an applied change should not offer its review again. This makes that step in history a fresh load of its address.
document.addEventListener("submit", ({ submitter }) => {
  if (["apply", "break-glass"].includes(submitter?.value)) {
    history.replaceState(null, "", location.href);
  }
});
