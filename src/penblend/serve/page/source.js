// The box of the user's text. `state.origin` is its file, and `state.earlier` the texts that files replaced.
import { find, growToFit } from "./elements.js";
import { opened, TYPED } from "./files.js";
import { showProblem } from "./work.js";

export function startSource(model, state) {
  const [section, box] = ["#rewrite", "#source"].map(find);
  let overwritten; // a file's text and origin, in case the user undoes what replaced it

  function show() {
    const { isFile, name, word, skipped } = state.origin;
    growToFit(box);
    box.readOnly = Boolean(word);
    find("#file-name").textContent = isFile ? name : "";
    find("#close").hidden = !isFile;
    find("#bring-back").hidden = !state.earlier.length;
    find("#word-note").hidden = !word;
    find("#skipped").textContent = skipped?.length ? `In the file, but not shown: ${skipped.join(", ")}.` : "";
  }

  // A file that is as it was opened can be opened again, so it is not held.
  const unsaved = () =>
    box.value.trim() && box.value !== state.origin.text ? [{ text: box.value, origin: state.origin }] : [];

  function load({ text, origin }) {
    [box.value, state.origin, overwritten] = [text, origin, undefined];
    box.form.dispatchEvent(new Event("input", { bubbles: true }));
  }

  find("#file").accept = model.suffixes.join();
  find("#open").addEventListener("click", () => find("#file").click());
  find("#file").addEventListener("change", async ({ target }) => {
    if (!target.files.length) return;
    try {
      const origin = await opened(target.files[0], model);
      state.earlier.push(...unsaved());
      load({ text: origin.text, origin });
    } catch (error) {
      showProblem(section, error.message);
      section.querySelector(".problem").scrollIntoView({ block: "nearest" });
    }
    target.value = "";
  });
  find("#close").addEventListener("click", () => load({ text: box.value, origin: TYPED }));
  find("#bring-back").addEventListener("click", () => {
    const latest = state.earlier.pop();
    state.earlier.unshift(...unsaved());
    load(latest);
  });
  box.addEventListener("beforeinput", ({ inputType }) => {
    const unselected = box.value.slice(0, box.selectionStart) + box.value.slice(box.selectionEnd);
    if (box.readOnly || !state.origin.isFile || unselected.trim() || inputType.startsWith("history")) return;
    overwritten = { text: box.value, origin: state.origin };
    state.origin = TYPED;
  });
  box.addEventListener("input", () => {
    if (!box.value) state.origin = TYPED;
    else if (box.value === overwritten?.text) state.origin = overwritten.origin;
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
  });
  window.addEventListener("resize", () => growToFit(box));
  return { show };
}
