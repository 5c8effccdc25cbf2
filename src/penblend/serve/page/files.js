import { element } from "./elements.js";
import { showProblem } from "./work.js";

const BYTE_ORDER_MARK = "\ufeff";

export const TYPED = { name: "text.txt", suffix: ".txt", mark: "", lineEnd: "\n" };

// A text box has no byte-order mark and only one kind of line end, so `origin` keeps the file's.
export async function opened(file, suffixes) {
  const suffix = file.name.toLowerCase().match(/\.[^.]*$/)?.[0] ?? ".txt";
  if (!suffixes.includes(suffix)) {
    throw new Error(`This page opens ${suffixes.join(", ")}. For others, use penblend rewrite -i.`);
  }
  const bytes = await file.arrayBuffer();
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not in UTF-8. Save it so, or use penblend rewrite -i.`);
  }
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const origin = { name: file.name, suffix, mark, lineEnd: text.match(/\r\n?|\n/)?.[0] ?? "\n" };
  return { text: text.slice(mark.length), origin };
}

// Connects a section's Copy and Download to `content()`, which gives a text and its origin.
export function offer(section, prefix, content) {
  section.querySelector(".copy").addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(content().text);
    } catch {
      showProblem(section, "The browser does not let this page copy. Use Download.");
    }
  });
  section.querySelector(".download").addEventListener("click", () => {
    const { text, origin } = content();
    const href = URL.createObjectURL(new Blob([origin.mark, text.replaceAll("\n", origin.lineEnd)]));
    element("a", { href, download: `${prefix}-${origin.name}` }).click();
    URL.revokeObjectURL(href);
  });
}
