// Proofread each line of standard input with Harper, for `proofreading.py --score`.
// It takes the first suggestion for each error, in whichever dialect finds fewer.
import { readFileSync } from "node:fs";
import { Dialect, LocalLinter } from "harper.js";
import { binary } from "harper.js/binary";

const ADVICE = ["Style", "Enhancement", "Readability", "Redundancy", "Regionalism"];
const linters = [Dialect.British, Dialect.American].map((dialect) => new LocalLinter({ binary, dialect }));
const isError = (lint) => lint.suggestions().length && !ADVICE.includes(lint.lint_kind());

for (let line of readFileSync(0, "utf8").trimEnd().split("\n")) {
  const found = [];
  for (const linter of linters) found.push((await linter.lint(line, { language: "plaintext" })).filter(isError));
  const [fewest] = found.sort((a, b) => a.length - b.length);
  for (const lint of fewest.sort((a, b) => b.span().start - a.span().start)) {
    line = await linters[0].applySuggestion(line, lint, lint.suggestions()[0]);
  }
  console.log(line);
}
