import { element } from "./elements.js";
import { call } from "./server.js";

const BYTE_ORDER_MARK = "\ufeff";
const COPIED_MILLISECONDS = 3000;

export const TYPED = { name: "text.txt", suffix: ".txt", mark: "", lineEnd: "\n" };

// Returns a text's origin: the file's `text`, and all that it takes to write such a file again.
export async function opened(file, { suffixes, largestFile }) {
  const suffix = file.name.toLowerCase().match(/\.[^.]*$/)?.[0] ?? ".txt";
  if (!suffixes.includes(suffix)) {
    throw new Error(`This page opens ${suffixes.join(", ")}. For others, use penblend rewrite -i.`);
  }
  if (file.size > largestFile) {
    throw new Error(`This page opens up to ${largestFile / 1e6} MB. For more, use penblend rewrite -i.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const content = suffix === ".docx" ? await wordContent(bytes) : textContent(bytes, file.name);
  return { isFile: true, name: file.name, suffix, ...content };
}

async function wordContent(bytes) {
  const word = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return { word, ...(await call("page/open-word", { word })) };
}

// A text box has no byte-order mark and only one kind of line end, so the origin keeps the file's.
function textContent(bytes, name) {
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is not in UTF-8. Save it so, or use penblend rewrite -i.`);
  }
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const lineEnd = text.match(/\r\n?|\n/)?.[0] ?? "\n";
  return { text: text.slice(mark.length).replace(/\r\n?/g, "\n"), mark, lineEnd };
}

export const encoded = (text, origin) => new Blob([origin.mark, text.replaceAll("\n", origin.lineEnd)]);

// The outcome of `action` is shown beside its button, where the user is looking.
function onPress(pressed, action) {
  const sign = pressed.parentNode.querySelector(".outcome");
  const say = (message, isRefusal) => {
    sign.textContent = message;
    sign.classList.toggle("refusal", isRefusal);
  };
  pressed.closest("section").addEventListener("input", () => say("", false));
  pressed.addEventListener("click", async () => {
    try {
      say((await action()) ?? "", false);
      setTimeout(() => sign.matches(".refusal") || say("", false), COPIED_MILLISECONDS);
    } catch (error) {
      say(error.message, true);
      sign.scrollIntoView({ block: "nearest" });
    }
  });
}

export function offerCopy(section, text, onCopied) {
  onPress(section.querySelector(".copy"), async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      throw new Error("The browser does not let this page copy. Use Download.");
    }
    onCopied?.();
    return "Copied.";
  });
}

// `file` gives a name and a blob, or a promise of them.
export function onDownload(section, selector, file) {
  onPress(section.querySelector(selector), async () => {
    const { name, content } = await file();
    const href = URL.createObjectURL(content);
    element("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  });
}
