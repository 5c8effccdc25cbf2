// The sentences that the user keeps. The browser stores one list, for all tabs and all models.
import { button, element, find, showRows } from "./elements.js";
import { encoded, offerCopy, onDownload, TYPED } from "./files.js";
import { recalled } from "./memory.js";

const KEY = "kept";

const stored = () => recalled(() => localStorage, KEY) ?? [];

// A row's button is disabled once it is pressed, and the row stays, so no other moves under the pointer.
export function sentenceRow(text, label, onclick) {
  const action = button(label, onclick);
  action.classList.add("repeats");
  return element("li", {}, element("span", { dir: "auto" }, text), action);
}

// `state.removed` has a list for each removal, of its sentences and their places.
export function startKept(state, onChange) {
  const [section, list] = ["#write", "#kept ul"].map(find);
  let [kept, isStored] = [stored(), true];

  function store(texts) {
    kept = texts;
    try {
      if (kept.length) localStorage.setItem(KEY, JSON.stringify(kept));
      else localStorage.removeItem(KEY);
      isStored = true;
    } catch {
      isStored = !kept.length;
    }
  }

  function add(texts) {
    store([...new Set([...kept, ...texts])]);
    show();
  }

  function remove(texts) {
    state.removed.push(texts.map((text) => ({ text, place: kept.indexOf(text) })));
    store(kept.filter((text) => !texts.includes(text)));
  }

  function undoRemove() {
    const texts = [...kept];
    for (const { text, place } of state.removed.pop()) if (!texts.includes(text)) texts.splice(place, 0, text);
    store(texts);
    show();
  }

  function keptRow(text) {
    const row = sentenceRow(text, "Remove", () => {
      remove([text]);
      row.firstChild.replaceWith(element("del", { dir: "auto" }, text));
      Object.assign(row.lastChild, { disabled: true, textContent: "Removed" });
      showActions();
    });
    return row;
  }

  function showActions() {
    find("#kept").hidden = !kept.length && !state.removed.length;
    find("#undo").hidden = !state.removed.length;
    find("#unstored").hidden = isStored;
    for (const action of section.querySelectorAll(".copy, .download, #clear")) action.disabled = !kept.length;
    onChange(kept);
  }

  function show() {
    // A page that got shorter could scroll, and take a button from under the pointer.
    list.style.minHeight = `${kept.length && list.offsetHeight}px`;
    for (const row of list.querySelectorAll("li:has(del)")) row.remove();
    showRows(list, kept, keptRow);
    showActions();
  }

  find("#undo").addEventListener("click", undoRemove);
  find("#clear").addEventListener("click", () => {
    remove(kept);
    show();
  });
  const keptText = () => `${kept.join("\n")}\n`;
  offerCopy(section, keptText);
  onDownload(section, ".download", () => ({ name: `kept-${TYPED.name}`, content: encoded(keptText(), TYPED) }));
  const follow = () => {
    if (isStored) kept = stored();
    show();
  };
  window.addEventListener("storage", follow);
  window.addEventListener("pageshow", follow); // a page in the Back cache hears of no change
  window.addEventListener("beforeunload", (event) => isStored || event.preventDefault());
  show();
  return { add, texts: () => kept };
}
