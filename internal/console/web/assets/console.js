// Every page works without this script. It keeps pages live, folds and searches in place, and adds keys and a theme.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

// morph makes a node like another, and keeps what stays, so that focus, selection and open menus survive.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (!old.dataset.from) morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  let next = old.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const alike = (node) => node.nodeName === wanted.nodeName && node.id === wanted.id;
    let found = next;
    while (wanted.id && found && !alike(found)) found = found.nextSibling;
    if (!found || !alike(found)) {
      old.insertBefore(wanted, next);
      continue;
    }
    while (next !== found) next = removeAndNext(next);
    next = found.nextSibling;
    morph(found, wanted);
  }
  while (next) next = removeAndNext(next);
}

function removeAndNext(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// A region shows the page at an address, and asks for it again as often as that page says.
class Region {
  constructor(element, address) {
    Object.assign(this, { element, address, interval: Number(element.dataset.refresh) || 5000 });
  }

  later() {
    this.timer = setTimeout(() => (document.hidden ? this.later() : this.load()), this.interval);
  }

  async load(address = this.address) {
    clearTimeout(this.timer);
    this.asking?.abort();
    const { signal } = (this.asking = new AbortController());
    this.address = address;
    try {
      const response = await fetch(address, { signal, headers: this.tag ? { "If-None-Match": this.tag } : {} });
      // The session has ended, or what the page showed is gone or no longer theirs to see.
      if (response.redirected || response.status === 404) return location.reload();
      if (response.status !== 304) {
        if (!response.ok) throw new Error(response.statusText);
        const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
        // Somebody else has signed in, in another tab.
        if (session(fresh) !== session(document)) return location.reload();
        morphChildren(this.element, fresh.getElementById("page"));
        this.interval = Number(fresh.getElementById("page").dataset.refresh);
        this.tag = response.headers.get("ETag");
      }
      document.getElementById("offline").hidden = true;
    } catch {
      if (signal.aborted) return;
      document.getElementById("offline").hidden = false;
    }
    this.later();
  }
}

const session = (page) => page.querySelector("[name=session]")?.value;
let page;

function submitInPlace(form, button) {
  const address = `${form.action}?${new URLSearchParams(new FormData(form, button))}`;
  history.replaceState(null, "", address);
  page.load(address);
}

addEventListener("DOMContentLoaded", () => {
  const element = document.getElementById("page");
  if (element.dataset.refresh) (page = new Region(element, location.href)).later();
  for (const part of document.querySelectorAll("[data-from]")) new Region(part, part.dataset.from).load();
  const first = (selector) => document.querySelector(selector);
  (first("[aria-invalid]") ?? first(".result") ?? first("#action .field :is(input:not([type=radio]), textarea)"))?.focus();
});

addEventListener("submit", (event) => {
  if ("inPlace" in event.target.dataset) {
    event.preventDefault();
    submitInPlace(event.target, event.submitter);
  }
});

let typing;
addEventListener("input", ({ target }) => {
  if (target.id === "q") {
    clearTimeout(typing);
    typing = setTimeout(() => submitInPlace(target.form), 150);
  }
});

addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.closest("#theme")) {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  } else if (target.id === "copy") {
    navigator.clipboard.writeText(document.querySelector("#yaml pre").textContent).then(() => (target.textContent = "Copied"));
  }
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const search = document.getElementById("q");
  const rows = [...document.querySelectorAll("#tree li > .row")].filter((row) => row.querySelector("a, .link"));
  const row = target.closest("#tree .row");
  const fold = row?.querySelector("button.fold");
  const focus = (to) => to?.querySelector("a, .link").focus();

  if (key === "Escape") return document.querySelector(".menu[open] summary")?.click();
  if (key === "/" && search && target !== search) search.select();
  else if (key === "ArrowDown" && (row || target === search)) focus(rows[rows.indexOf(row) + 1]);
  else if (key === "ArrowUp" && row) rows[0] === row ? search.focus() : focus(rows[rows.indexOf(row) - 1]);
  else if (key === "ArrowRight" && fold?.ariaExpanded === "false") fold.click();
  else if (key === "ArrowLeft" && fold?.ariaExpanded === "true") fold.click();
  else if (key === "ArrowLeft" && row) focus(row.closest("ul").closest("li")?.firstElementChild);
  else return;
  event.preventDefault();
});
