// A piece is a sentence or a short paragraph. Its `source` has markup, and its `prose` has none.
// `choices` are the model's rewrites, and `wordings` are those that the user wrote or chose earlier.
// Its `decision` may have the prose that is `chosen`, the user's own `edits`, and an open `draft`.

const LEAST_LIKENESS = 0.4; // of a piece to its earlier form

export const isAnswered = (piece) => "answer" in piece;

export const sentencesIn = (pieces) => pieces.reduce((sum, piece) => sum + piece.sentences, 0);

export const rewritesOf = (piece) => piece.answer?.choices ?? [];

export function optionsOf(piece) {
  const isNew = ({ prose }) => ![piece, ...rewritesOf(piece)].some((other) => other.prose === prose);
  return [...rewritesOf(piece), ...piece.wordings.filter(isNew)];
}

function chosenOf(piece) {
  return [piece, ...optionsOf(piece)].find(({ prose }) => prose === piece.decision.chosen);
}

export const isDecided = (piece) => Boolean(chosenOf(piece));

export const needsReading = (piece) => Boolean(piece.answer?.needsReading) && !isDecided(piece);

// The wording that stands in the result, which is the piece itself if it is not rewritten
export const standing = (piece) => chosenOf(piece) ?? rewritesOf(piece)[0] ?? piece;

export const isChanged = (piece) => standing(piece) !== piece;

export const editsOf = ({ decision }) => decision.edits ?? [];

export function addEdits(decision, edits) {
  decision.edits = [...new Set([...editsOf({ decision }), ...edits])];
}

// The user's wording was for another source or style, so it stands only once it is chosen again.
export const offersEdit = (piece) =>
  !isDecided(piece) && optionsOf(piece).some((choice) => choice !== standing(piece) && editsOf(piece).includes(choice.prose));

export function addWording(piece, choice) {
  piece.wordings = [...piece.wordings.filter(({ prose }) => prose !== choice.prose), choice];
}

// It stands by an earlier decision, where the model now has other rewrites.
export const keepsEarlierChoice = (piece) =>
  piece.wordings.includes(standing(piece)) && !editsOf(piece).includes(piece.decision.chosen);

// A rewrite that was chosen before a term was to be kept is still offered, but does not stand.
export function enforceTerms(pieces, terms) {
  for (const { prose, decision } of pieces.filter(keepsEarlierChoice)) {
    const isLost = (term) => prose.includes(term) && !decision.chosen.includes(term);
    if (terms.map((term) => term.trim()).some(isLost)) delete decision.chosen;
  }
}

// A key finds a piece again in a later version of the text. Decisions are for one style.
export function keyed(pieces, style) {
  const seen = new Map();
  return pieces.map((piece) => {
    seen.set(piece.prose, (seen.get(piece.prose) ?? 0) + 1);
    const key = JSON.stringify([style, seen.get(piece.prose), piece.prose]);
    return { ...piece, key, wordings: [], decision: {} };
  });
}

// Gives the pieces that did not change their earlier answers, so that the model is asked once.
export function reuseAnswers(pieces, earlier) {
  const spelling = ({ source, prose }) => JSON.stringify([source, prose]);
  const answers = new Map(earlier.filter(isAnswered).map((piece) => [spelling(piece), piece.answer]));
  for (const piece of pieces) {
    if (answers.has(spelling(piece))) piece.answer = answers.get(spelling(piece));
  }
}

function trigrams(text) {
  const padded = `  ${text.toLowerCase()}  `;
  return new Set(Array.from({ length: padded.length - 2 }, (_, start) => padded.slice(start, start + 3)));
}

// Finds the candidate that is most like this prose, by Dice's coefficient, if any is like it.
function likest(prose, candidates) {
  const own = trigrams(prose);
  let [best, most] = [undefined, LEAST_LIKENESS];
  for (const candidate of candidates) {
    const other = trigrams(candidate.prose);
    const likeness = (2 * [...other].filter((trigram) => own.has(trigram)).length) / (own.size + other.size);
    if (likeness > most) [best, most] = [candidate, likeness];
  }
  return best;
}

// Offers the edits of each `earlier` piece that is gone to the new piece that is most like it.
// Returns those pieces that have none.
function handOnEdits(pieces, earlier, decisions) {
  const [before, now] = [earlier, pieces].map((some) => new Set(some.map(({ key }) => key)));
  const fresh = pieces.filter(({ key, prose }) => prose && !before.has(key));
  return earlier.flatMap(({ key, prose, decision }) => {
    const edits = [...editsOf({ decision }), decision.draft].filter((edit) => edit?.trim() && edit !== prose);
    if (now.has(key) || !edits.length) return [];
    const heir = likest(prose, fresh);
    if (heir) addEdits((decisions[heir.key] ??= {}), edits);
    return heir ? [] : [{ key, prose, decision: { edits } }];
  });
}

// `decisions` gains those of the `earlier` result. `respell` finds the choices for some wordings.
// Returns the `strays`: pieces that had edits and are gone, which a later text may have again.
export async function carryDecisions(pieces, earlier, decisions, respell) {
  const { pieces: old = [], strays: oldStrays = [] } = earlier ?? {};
  const remember = () => {
    for (const { key, decision } of old) {
      if (Object.keys(decision).length) decisions[key] = decision;
      else delete decisions[key];
    }
  };
  remember();
  const strays = handOnEdits(pieces, [...old, ...oldStrays], decisions);
  const wordings = pieces.flatMap(({ key, place, prose: original }) => {
    const { edits = [], chosen } = decisions[key] ?? {};
    const decided = [...edits, chosen].filter((prose) => prose !== undefined && prose !== original);
    return decided.map((prose) => ({ place, prose }));
  });
  const choices = wordings.length ? await respell(wordings) : [];
  choices.forEach((choice, index) => choice && addWording(pieces[wordings[index].place], choice));
  remember(); // the user may have gone on meanwhile
  for (const piece of pieces) {
    const decision = (piece.decision = decisions[piece.key] ?? {});
    // A wording that no longer fits the markup is opened for editing, and so is not lost.
    const wanted = decision.chosen ?? editsOf(piece).at(-1) ?? piece.prose;
    if (![piece, ...optionsOf(piece)].some(({ prose }) => prose === wanted)) decision.draft ??= wanted;
  }
  return strays.map((stray) => ({ ...stray, isNew: !oldStrays.some(({ key }) => key === stray.key) }));
}
