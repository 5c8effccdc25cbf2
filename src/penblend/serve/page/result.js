// The editor's result: its text, what the user must know of it, its list and its downloads.
// `state.result` has the `pieces`, and the `wish` that they answer: a text, its origin and the settings.
import { counted, element, find, growToFit } from "./elements.js";
import { encoded, offerCopy, onDownload } from "./files.js";
import { pieceItem } from "./item.js";
import {
  editsOf, isAnswered, isChanged, isDecided, keepsEarlierChoice, needsReading, offersEdit, sentencesIn, standing,
} from "./pieces.js";
import { call, fetchedFile } from "./server.js";

export const requestOf = ({ text, origin, settings }) => ({ text, suffix: origin.suffix, word: origin.word, settings });

export const sameSettings = (one, other) => JSON.stringify(one.settings) === JSON.stringify(other.settings);

// `currentWish` gives what the form asks for now.
export function startResult(model, state, currentWish, plot) {
  const [section, box] = ["#rewrite", "#result"].map(find);
  const pieces = () => state.result?.pieces.filter(({ prose }) => prose) ?? [];
  const accepted = () => pieces().filter((piece) => isDecided(piece) && isChanged(piece) && standing(piece).prose);
  const acceptable = () =>
    pieces().filter((piece) => isChanged(piece) && !isDecided(piece) && !needsReading(piece) && !offersEdit(piece));
  let items = new Map();

  function showCaveats() {
    const lines = state.result ? caveats(state.result, currentWish(), pieces()) : [];
    find("#caveats").replaceChildren(...lines.map((line) => element("p", {}, line)));
  }

  function show() {
    box.value = state.result?.pieces.map((piece) => standing(piece).source).join("") ?? "";
    growToFit(box);
    showCaveats();
    for (const action of section.querySelectorAll(".copy, .download")) action.disabled = !box.value;
    find("#tracked").hidden = !state.result?.wish.origin.word;
    const skipped = state.result?.skipped.join(", ");
    find("#untried").textContent = skipped ? `Left as they are: ${skipped}.` : "";
    find("#review").hidden = !pieces().length;
    find("#accept-all").disabled = !acceptable().length;
    find("#pairs").disabled = !accepted().length;
    find("#pair-count").textContent = `${counted(accepted().length, "rewrite")} accepted or edited`;
    const first = pieces().find(isChanged);
    plot("rewrite", first ? [first.prose, standing(first).prose] : []);
  }

  function showAll() {
    const itemOf = (piece) => {
      const request = requestOf(state.result.wish);
      const respell = async (prose) =>
        (await call("page/choices", { ...request, wordings: [{ place: piece.place, prose }] }))[0];
      return pieceItem(piece, respell, show);
    };
    items = new Map(pieces().map((piece) => [piece, itemOf(piece)]));
    section.querySelector(".answer").replaceChildren(...[...items.values()].map(({ item }) => item));
    section.querySelectorAll(".answer textarea").forEach(growToFit);
    show();
  }

  function showSome(changed) {
    // Drawing an open draft again would take the cursor out of it.
    for (const piece of changed) if (!("draft" in piece.decision)) items.get(piece).draw();
    show();
  }

  async function rewrittenFile(tracked) {
    const { wish } = state.result;
    const old = changeSince(wish, currentWish()) ? "old" : "rewritten";
    const name = `${pieces().every(isAnswered) ? old : "unfinished"}-${tracked ? "tracked-" : ""}${wish.origin.name}`;
    const text = box.value;
    const wordings = pieces()
      .filter(isChanged)
      .map((piece) => ({ place: piece.place, prose: standing(piece).prose }));
    const content = wish.origin.word
      ? await fetchedFile("page/save-word", { ...requestOf(wish), wordings, tracked })
      : encoded(text, wish.origin);
    state.taken = text;
    return { name, content };
  }

  async function pairsFile() {
    const { to, described, proofread } = state.result.wish.settings;
    // The pairs run the way that the model's own do, so that they can be added to those.
    const isBackward = model.paired && !described && to === model.styles[0];
    const pairs = accepted().map((piece) => {
      const [before, after] = [piece.prose, standing(piece).prose];
      return isBackward ? { source: after, target: before } : { source: before, target: after };
    });
    const name = described || proofread ? "pairs.csv" : `pairs-${isBackward ? model.styles[1] : to}.csv`;
    return { name, content: await fetchedFile("page/pairs", { pairs }) };
  }

  find("#accept-all").addEventListener("click", () => {
    const rest = acceptable();
    for (const piece of rest) piece.decision.chosen = standing(piece).prose;
    showSome(rest);
  });
  find("#only-unread").addEventListener("change", ({ target }) => {
    section.querySelector(".answer").classList.toggle("only-unread", target.checked);
  });
  offerCopy(section, () => box.value, () => (state.taken = box.value));
  onDownload(section, ".download", () => rewrittenFile(false));
  onDownload(section, "#tracked", () => rewrittenFile(true));
  onDownload(section, "#pairs", pairsFile);
  window.addEventListener("resize", () => growToFit(box));
  // Closing the tab would lose the user's own words, unless they were copied or downloaded.
  window.addEventListener("beforeunload", (event) => {
    const isUntaken = (piece) => editsOf(piece).includes(standing(piece).prose) && state.taken !== box.value;
    if (pieces().some((piece) => "draft" in piece.decision || isUntaken(piece))) event.preventDefault();
  });
  return { showAll, showSome, showCaveats };
}

function changeSince(wish, current) {
  if (["name", "word"].some((field) => wish.origin[field] !== current.origin[field])) return "the file has";
  if (wish.text !== current.text) return "the text has";
  return sameSettings(wish, current) ? "" : "the settings have";
}

function caveats({ wish, strays }, current, pieces) {
  const change = changeSince(wish, current);
  const [done, all] = [pieces.filter(isAnswered), pieces].map(sentencesIn);
  const unread = sentencesIn(pieces.filter(needsReading));
  const earlier = sentencesIn(pieces.filter(keepsEarlierChoice));
  const offered = sentencesIn(pieces.filter(offersEdit));
  const gone = wish.settings.strength ? strays.filter(({ isNew }) => isNew) : [];
  const drafts = pieces.filter(({ decision }) => "draft" in decision).length;
  return [
    change && `This result is old: ${change} changed since. Press Rewrite.`,
    done < all && `Unfinished: the model has done ${done} of ${counted(all, "sentence")}.`,
    wish.settings.strength === 0 && "At strength 0, the result is your text.",
    unread && `${counted(unread, "sentence")} ${unread === 1 ? "needs" : "need"} reading, below.`,
    earlier && `Your earlier choice stands for ${counted(earlier, "sentence")}, in place of the new rewrite.`,
    offered && `Your earlier edit of ${counted(offered, "sentence")} is offered below, and is not in the result.`,
    ...gone.map((stray) => `This edit is left out, since its sentence is gone: ${editsOf(stray).at(-1)}`),
    drafts && `${counted(drafts, "edit")} below ${drafts === 1 ? "is" : "are"} not saved.`,
  ].filter(Boolean);
}
