// One piece in the editor's list: its wordings to choose among, and a box to edit it in.
import { button, element, growToFit } from "./elements.js";
import {
  addEdits, addWording, editsOf, isAnswered, isChanged, isDecided, needsReading, offersEdit, optionsOf, rewritesOf, standing,
} from "./pieces.js";

const TAGS = { kept: "span", removed: "del", added: "ins" };
const BREAKS_MARKUP =
  "That would break the file's formatting. Keep its links, emphasis and `code`, and add no markup or line.";

const note = (text) => element("span", { className: "note" }, text);

// Returns the item, and a function that draws it again. `respell` finds the choice for a wording.
export function pieceItem(piece, respell, onChange) {
  const { decision } = piece;
  const item = element("li", { dir: "auto" });
  const reason = element("span", { className: "note reason" });
  const accept = button("Accept", () => choose(standing(piece).prose));
  const edit = button("Edit", () => {
    decision.draft = standing(piece).prose;
    redraw();
    item.querySelector("textarea").focus();
  });

  function choose(prose) {
    decision.chosen = prose;
    showDecision();
    onChange();
  }

  function showDecision() {
    item.classList.toggle("unread", needsReading(piece) || offersEdit(piece));
    reason.textContent = reasonOf(piece);
    accept.hidden = !isChanged(piece) && !piece.answer?.needsReading;
    accept.disabled = isDecided(piece);
    accept.textContent = isDecided(piece) ? "Accepted" : "Accept";
  }

  function closeDraft() {
    delete decision.draft;
    redraw();
    edit.focus();
  }

  async function saveDraft() {
    const draft = decision.draft;
    const choice = await respell(draft.trim());
    if (!item.isConnected || decision.draft !== draft) return; // the draft stays open
    if (!choice) throw new Error(BREAKS_MARKUP);
    addWording(piece, choice);
    addEdits(decision, [choice.prose]);
    decision.chosen = choice.prose;
    closeDraft();
  }

  function draw() {
    item.hidden = !isAnswered(piece) && !Object.keys(decision).length;
    if (item.hidden) return;
    item.classList.toggle("editing", "draft" in decision);
    if ("draft" in decision) {
      item.replaceChildren(note(piece.prose), ...draftBox(decision, saveDraft, closeDraft));
    } else {
      const actions = element("div", { className: "actions" }, accept, edit);
      item.replaceChildren(element("div", { className: "wordings" }, wordings(piece, choose), reason), actions);
    }
    showDecision();
  }

  function redraw() {
    draw();
    item.querySelectorAll("textarea").forEach(growToFit);
    onChange();
  }

  draw();
  return { item, draw };
}

function reasonOf(piece) {
  const reason = piece.answer?.reason;
  if (!reason) return standing(piece) === rewritesOf(piece)[0] ? "Rewritten: the checks found no fault." : "";
  if (!rewritesOf(piece).length) return isChanged(piece) ? "" : `Left as it is: ${reason}.`;
  return needsReading(piece) ? `Needs reading: ${reason}.` : `A check doubted the rewrite: ${reason}.`;
}

function wordings(piece, choose) {
  if (!optionsOf(piece).length) return piece.prose;
  const option = (choice, ...label) => {
    const [name, checked] = [`piece-${piece.place}`, choice === standing(piece)];
    // Unlike a change, a click also comes from the option that is checked already.
    const input = element("input", { type: "radio", name, checked, onclick: () => choose(choice.prose) });
    return element("label", { dir: "auto" }, input, element("span", {}, ...label));
  };
  const rewrites = optionsOf(piece).map((choice) => {
    const words = choice.edits.map(([kind, text]) => element(TAGS[kind], {}, text));
    if (rewritesOf(piece).includes(choice)) return option(choice, ...words);
    return option(choice, ...words, note(editsOf(piece).includes(choice.prose) ? "Your edit" : "Your earlier choice"));
  });
  const original = option(piece, note("Keep the original"));
  return element("div", { role: "radiogroup", ariaLabel: piece.prose }, ...rewrites, original);
}

function draftBox(decision, saveDraft, discard) {
  const box = element("textarea", { dir: "auto", ariaLabel: "Your wording", value: decision.draft });
  const refusal = element("span", { className: "refusal", role: "alert" });
  const save = () => saveDraft().catch((error) => (refusal.textContent = error.message));
  box.addEventListener("input", () => {
    decision.draft = box.value;
    refusal.textContent = "";
    growToFit(box);
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    save();
  });
  return [box, element("div", { className: "actions" }, button("Save", save), button("Discard", discard), refusal)];
}
