import { counted, find } from "./elements.js";
import { TYPED } from "./files.js";
import { remembered } from "./memory.js";
import { carryDecisions, enforceTerms, isAnswered, keyed, reuseAnswers, sentencesIn } from "./pieces.js";
import { requestOf, sameSettings, startResult } from "./result.js";
import { call, streamed } from "./server.js";
import { startSettings } from "./settings.js";
import { startSource } from "./source.js";
import { onSubmit } from "./work.js";

export function startRewriting(model, plot) {
  const section = find("#rewrite");
  const settings = startSettings(model);
  const first = { origin: TYPED, earlier: [], result: null, decisions: {} };
  const state = remembered(model.fingerprint, section, first);
  const currentWish = () => ({ text: find("#source").value, origin: state.origin, settings: settings.read() });
  const source = startSource(model, state);
  const result = startResult(model, state, currentWish, plot);

  function showForm() {
    source.show();
    settings.show();
    result.showCaveats();
  }

  // Returns a result whose pieces have only those answers that are known already.
  async function blankResult(wish, signal) {
    const cut = await call("page/pieces", requestOf(wish), signal);
    const pieces = keyed(cut.pieces, wish.settings.to);
    const hasWork = wish.settings.strength ? pieces.some(({ prose }) => prose) : wish.text.trim();
    if (!hasWork) throw new Error("There is no sentence to rewrite.");
    const before = state.result?.wish;
    if (before && sameSettings(before, wish) && before.origin.suffix === wish.origin.suffix) {
      reuseAnswers(pieces, state.result.pieces);
    }
    return { wish, pieces, skipped: cut.skipped };
  }

  async function replaceResult({ wish, pieces, skipped }, signal) {
    const respell = (wordings) => call("page/choices", { ...requestOf(wish), wordings }, signal);
    const strays = await carryDecisions(pieces, state.result, state.decisions, respell);
    signal.throwIfAborted();
    enforceTerms(pieces, wish.settings.keep);
    state.result = { wish, pieces, skipped, strays };
    result.showAll();
  }

  onSubmit(section, model, async (signal, say) => {
    const wish = currentWish();
    checkLength(wish.text, model);
    settings.check();
    const next = await blankResult(wish, signal);
    const { pieces } = next;
    const waiting = pieces.filter((piece) => piece.prose && !isAnswered(piece));
    if (!waiting.length) return replaceResult(next, signal);
    say(`Rewriting ${counted(sentencesIn(waiting), "sentence")}…`);
    const request = { ...requestOf(wish), places: waiting.map(({ place }) => place) };
    for await (const turns of streamed("page/rewrite", request, signal)) {
      const answered = turns
        .flatMap(({ answers }) => Object.entries(answers))
        .map(([place, answer]) => Object.assign(pieces[place], { answer }));
      // The earlier result stands until there is something to put in its place.
      if (state.result?.pieces === pieces) result.showSome(answered);
      else await replaceResult(next, signal);
      const [done, all] = [pieces.filter(isAnswered), pieces].map(sentencesIn);
      say(`Rewriting: ${done} of ${counted(all, "sentence")}`, done / all);
    }
  });

  section.querySelector("form").addEventListener("input", showForm);
  section.hidden = false;
  showForm();
  result.showAll();
}

function checkLength(text, { longestText }) {
  if ([...text].length <= longestText) return;
  const most = longestText.toLocaleString("en");
  throw new Error(`This page takes ${most} characters at a time. For more, use penblend rewrite -i.`);
}
