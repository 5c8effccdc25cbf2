"""Which text of an .odt file is emphasised, and which is code or otherwise fixed, by its style."""

from penblend.text.documents.paragraphs import CODE, FIXED_HEADINGS, MONOSPACED, kind_of_style
from penblend.text.documents.passages import HEADINGS, UNTRANSLATED
from penblend.text.documents.placed_xml import Element

_NAMED, _KIND = "named style", "kind of style"  # which count among a span's properties
_EMPHASES = {
    *("font-weight", "font-style", "font-variant", "color", "background-color", _NAMED),
    *("text-underline-style", "text-line-through-style", "text-position"),
}
_OFF = {"normal", "none", "transparent", "#000000", "0% 100%"}


class Styles:
    """An automatic style holds direct formatting. Its parent is the style that the user chose."""

    def __init__(self, shared: Element, content: Element) -> None:
        self._named = _by_name(shared, "styles/style")
        self._automatic = _by_name(content, "automatic-styles/style")

    def direct(self, family: str, name: str | None) -> dict[str, str]:
        return self._automatic.get((family, name), Element("")).child("text-properties").attrib

    def of_span(self, name: str | None) -> dict[str, str]:
        """Return a span's direct formatting, with the style that was chosen for it."""
        if (chosen := self._chosen("text", name)) is None:
            return self.direct("text", name)
        kind = self.kind_of("text", name)
        fixed = "" if kind in (HEADINGS, FIXED_HEADINGS) else kind
        return self.direct("text", name) | {_NAMED: chosen, _KIND: fixed}

    def kind_of(self, family: str, name: str | None, is_heading: bool = False) -> str:
        names, name = list[str](), self._chosen(family, name)
        while name and name not in names:
            names.append(name)
            name = self._named.get((family, name), Element("")).get("parent-style-name")
        names += ["heading"] * is_heading
        return kind_of_style([name.replace("_20_", " ") for name in names])

    def formatting(self, properties: dict[str, str]) -> tuple[str, frozenset[tuple[str, str]]]:
        """Return the kind of text with these properties, if it is fixed, and its emphases."""
        is_code = MONOSPACED.search(properties.get("font-name", "").rstrip("0123456789"))
        sign = CODE if is_code else UNTRANSLATED * (properties.get("language") == "zxx")
        emphases = (item for item in properties.items() if item[0] in _EMPHASES)
        return properties.get(_KIND) or sign, frozenset(e for e in emphases if e[1] not in _OFF)

    def _chosen(self, family: str, name: str | None) -> str | None:
        automatic = self._automatic.get((family, name))
        return name if automatic is None else automatic.get("parent-style-name")


def _by_name(root: Element, path: str) -> dict[tuple[str | None, str | None], Element]:
    return {(style.get("family"), style.get("name")): style for style in root.all(path)}
