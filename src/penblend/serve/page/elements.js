// Text reaches the page only as text nodes, never as markup.
export const find = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick) =>
  element("button", { type: "button", className: "quiet", name: label, onclick }, label);

export const row = (label, field, ...rest) =>
  element("div", { className: "row" }, element("label", { htmlFor: field.id }, label), field, ...rest);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function coloured(node, index) {
  const hue = 255 + 137.5 * index;
  node.style.setProperty("--colour", `light-dark(oklch(0.5 0.15 ${hue}), oklch(0.78 0.12 ${hue}))`);
  return node;
}

export function growToFit(box) {
  const { scrollY } = window;
  const { scrollTop } = box;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + 2}px`;
  box.scrollTop = scrollTop;
  window.scrollTo({ top: scrollY });
}

// Shows a row for each text. A row that stays is not touched, so it keeps a press and the focus.
export function showRows(list, texts, makeRow) {
  const rows = new Map([...list.children].map((row) => [row.firstChild.textContent, row]));
  for (const [text, row] of rows) if (!texts.includes(text)) row.remove();
  texts.forEach((text, place) => {
    const row = rows.get(text) ?? makeRow(text);
    if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
  });
}

// A control that its own press hides or disables hands the focus on, in a list to the next row.
export function passFocusOn() {
  const isUsable = (control) => !control.disabled && control.checkVisibility();
  document.addEventListener("click", ({ target, detail }) => {
    const pressed = target.closest("section :is(button, input[type=radio])");
    if (!pressed || isUsable(pressed)) return;
    const controls = [...pressed.closest("section").querySelectorAll("button, input, select, textarea")];
    const place = controls.indexOf(pressed);
    const nearest = [...controls.slice(place), ...controls.slice(0, place).reverse()].filter(isUsable);
    const next =
      nearest.find(({ name }) => name && name === pressed.name) ??
      controls.find((control) => control.parentNode === pressed.parentNode && isUsable(control)) ??
      nearest.find((control) => !control.closest("li"));
    next?.focus({ preventScroll: detail > 0 });
  });
}

// The first click of a double click may move another button under the pointer.
// A button that `repeats` stays where it is, and is meant to be pressed in quick succession.
export function ignoreSecondClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest("button:not(.repeats)")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignore, { capture: true });
}

// A browser moves a slider to the finger before it knows that the touch is a scroll.
export function ignoreScrolling(slider) {
  let [before, scrolls] = [slider.value, false];
  const undo = () => {
    if (!scrolls) return;
    slider.value = before;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  slider.addEventListener("pointerdown", () => ([before, scrolls] = [slider.value, false]));
  slider.addEventListener("pointercancel", () => {
    scrolls = true;
    undo();
  });
  slider.addEventListener("touchend", undo);
}
