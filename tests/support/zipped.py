"""Small files of the zipped formats, each made from the markup of its paragraphs."""

import io
import zipfile
from functools import cache

import docx

_ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [
        *((name, name) for name in ("office", "text", "style", "table")),
        *[("draw", "drawing"), ("fo", "xsl-fo-compatible"), ("svg", "svg-compatible")],
    ]
)
_ODF += ' xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.3"'
_ODT = "application/vnd.oasis.opendocument.text"
_OOXML = "http://schemas.openxmlformats.org"
_LINKS = f"{_OOXML}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\r\n'


def zipped(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name, (2020, 2, 2, 2, 2, 2)), content, method)
    return path


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@cache
def _empty_word_file():
    """Its 800 kB of styles are dropped, so that it opens quickly."""
    docx.Document().save(content := io.BytesIO())
    styles = f'<styles xmlns="{_OOXML}/wordprocessingml/2006/main"/>'
    return parts_of(content) | {f"word/{n}.xml": styles for n in ("styles", "stylesWithEffects")}


def word(body):
    namespace = f'xmlns:w="{_OOXML}/wordprocessingml/2006/main"'
    document = f"<w:document {namespace}><w:body>{body}</w:body></w:document>"
    return _empty_word_file() | {"word/document.xml": document}


def odt(body):
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text">'
        f"<style:text-properties {properties}/></style:style>"
        for name, properties in [
            ("Bold", 'fo:font-weight="bold"'),
            ("Plain", 'fo:font-weight="normal"'),
            ("Courier", 'style:font-name="Courier New1"'),
            ("Name", 'fo:language="zxx"'),
            ("Hidden", 'text:display="none"'),
        ]
    )
    styles += (
        '<style:style style:name="P1" style:family="paragraph" '
        'style:parent-style-name="Preformatted_20_Text"/>'
    )
    return {
        "mimetype": _ODT,
        "content.xml": f"{_DECLARATION}<office:document-content {_ODF}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>",
        "META-INF/manifest.xml": '<m:manifest m:version="1.3" '
        'xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
        f'<m:file-entry m:full-path="/" m:version="1.3" m:media-type="{_ODT}"/>'
        '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>',
    }


def _links(*links):
    entries = (
        f'<Relationship Id="r{n}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(links)
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def shape(paragraphs, placeholder="body"):
    properties = f'<p:nvSpPr><p:nvPr><p:ph type="{placeholder}"/></p:nvPr></p:nvSpPr>'
    return f"<p:sp>{properties}<p:txBody>{paragraphs}</p:txBody></p:sp>"


def pptx(shapes, opening="", notes=""):
    """The `opening` slide is shown first, though its name is the later."""
    namespaces = (
        f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:r="{_LINKS}" '
        f'xmlns:a="{_OOXML}/drawingml/2006/main"'
    )

    def slide(content):
        return f"{_DECLARATION}<p:sld {namespaces}><p:spTree>{content}</p:spTree></p:sld>"

    return {
        "_rels/.rels": _links(("officeDocument", "/ppt/presentation.xml")),
        "ppt/presentation.xml": f"<p:presentation {namespaces}><p:sldIdLst>"
        '<p:sldId id="256" r:id="r1"/><p:sldId r:id="r0" id="257"/></p:sldIdLst></p:presentation>',
        "ppt/_rels/presentation.xml.rels": _links(*(("slide", f"slides/{n}.xml") for n in "12")),
        "ppt/slides/1.xml": slide(shapes),
        "ppt/slides/2.xml": slide(opening),
        "ppt/slides/_rels/2.xml.rels": _links(("notesSlide", "../notes.xml"), ("chart", "c.xml")),
        "ppt/notes.xml": slide(notes),
        "ppt/media/a.png": b"\x89PNG",
    }


def epub(body):
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<c><rootfile full-path="in/a.opf"/></c>',
        "in/a.opf": '<p><item id="a" href="%C3%A9%20b.xhtml"/><itemref idref="a"/>'
        '<item id="b" href="b.jpg" media-type="image/jpeg"/><itemref idref="b"/>'
        '<item id="c" href="c.html"/><itemref idref="c"/>'
        '<guide><reference type="toc" href="c.html"/></guide></p>',
        "in/é b.xhtml": f'{_DECLARATION}<html xmlns:epub="e"><body>{body}</body></html>',
        "in/b.jpg": b"\xff\xd8",
        "in/c.html": "<p>The soup was awful</p>",
    }
