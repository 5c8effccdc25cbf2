// A piece is a sentence or a short paragraph. Its `source` has markup, and its `prose` has none.
// `choices` are the model's rewrites, and `wordings` are those that the user wrote or chose earlier.
// Its `decision` may have the prose that is `chosen`, that was `edited`, and that is still a `draft`.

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

export function addWording(piece, choice) {
  piece.wordings = [...piece.wordings.filter(({ prose }) => prose !== choice.prose), choice];
}

// It stands by an earlier decision, where the model now has other rewrites.
export const keepsEarlierChoice = (piece) =>
  piece.wordings.includes(standing(piece)) && piece.decision.chosen !== piece.decision.edited;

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

// `decisions` gains those of the `earlier` pieces. `respell` finds the choices for some wordings.
export async function carryDecisions(pieces, earlier, decisions, respell) {
  const remember = () => {
    for (const { key, decision } of earlier) {
      if (Object.keys(decision).length) decisions[key] = decision;
      else delete decisions[key];
    }
  };
  remember();
  const wordings = pieces.flatMap(({ key, place, prose: original }) => {
    const { edited, chosen } = decisions[key] ?? {};
    const decided = [edited, chosen].filter((prose) => prose !== undefined && prose !== original);
    return decided.map((prose) => ({ place, prose }));
  });
  const choices = wordings.length ? await respell(wordings) : [];
  choices.forEach((choice, index) => choice && addWording(pieces[wordings[index].place], choice));
  remember(); // the user may have gone on meanwhile
  for (const piece of pieces) {
    const decision = (piece.decision = decisions[piece.key] ?? {});
    // A wording that no longer fits the markup is opened for editing, and so is not lost.
    if ("chosen" in decision && !isDecided(piece)) decision.draft ??= decision.chosen;
  }
}
