"""Paragraphs of each zipped format. «This» is prose, and «» is a place where new words may go."""

import re

from zipped import epub, odt, pptx, shape, word


def span(text, style):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def odt_p(content):
    return f"<text:p>{content}</text:p>"


def slide_run(text, attributes="", inner=""):
    return f"<a:r><a:rPr lang='en-GB' {attributes}>{inner}</a:rPr><a:t>«{text}»</a:t></a:r>"


def slide_p(*runs):
    return f"<a:p><a:pPr lvl='1' />«»{'«»'.join(runs)}«»<a:endParaRPr/></a:p>"


def fixed(markup):
    return re.sub("[«»]", "", markup)


def word_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


_CITED = 'text:name="ZOTERO_ITEM CSL_CITATION {}"/>'
ODT = [
    '<text:h text:outline-level="1">KEPT heading</text:h>',
    odt_p(f"«The café so»{span('«up was »', 'Plain')}{span('«awful»', 'Bold')}«.»"),
    odt_p(
        '«»<text:a xlink:href="mailto:a">«The menu»</text:a>« didn&apos;t help us &amp; Al much.»'
    ),
    odt_p(f"«We ran »{span('KEPT code', 'Courier')}« on the<text:s/>poor thing.»"),
    odt_p("«The room was poor»<text:line-break/>«and very cold»<text:tab/>«for us all.»"),
    odt_p(
        '«It was awful.»<text:note text:note-class="footnote"><text:note-citation>1'
        f"</text:note-citation><text:note-body>{odt_p('KEPT note')}</text:note-body></text:note>"
        "« We left it there.»"
    ),
    odt_p(
        '«We »<text:bookmark-start text:name="b"/>«gotta»<text:bookmark-end text:name="b"/>'
        "« fix the <![CDATA[roof]]> by »<text:user-defined>KEPT day</text:user-defined>«.»"
    ),
    odt_p(
        f"«It is bad, says »<text:reference-mark-start {_CITED}KEPT Lee"
        f"<text:reference-mark-end {_CITED}«.»"
    ),
    f"<text:list><text:list-item>{odt_p('«The bread was stale.»')}</text:list-item></text:list>",
    "<table:table><table:table-column/><table:table-row><table:table-cell>"
    f"{odt_p('«The view was so poor.»')}</table:table-cell></table:table-row></table:table>",
    odt_p(
        '«The staff were rude.»<draw:frame text:anchor-type="char" svg:width="5cm"><draw:text-box>'
        f"{odt_p('«The box was very dull.»')}</draw:text-box></draw:frame>«»"
    ),
    '<text:p text:style-name="P1">KEPT if bad</text:p>',
    f'<text:section text:name="s" text:protected="true">{odt_p("KEPT terms")}</text:section>',
]
SLIDES = [
    shape(fixed(slide_p(slide_run("KEPT title"))), "title"),
    shape(
        slide_p(
            slide_run("The café so"), slide_run("up was ", 'err="1"'), slide_run("awful", 'b="1"')
        )
    ),
    shape(
        slide_p(
            slide_run("The menu", inner='<a:hlinkClick r:id="r9"/>'),
            slide_run(" didn&apos;t help us &amp; Al much."),
        )
    ),
    shape(
        slide_p(
            slide_run("We ran "),
            fixed(slide_run("KEPT code", inner='<a:latin typeface="Consolas"/>')),
            slide_run(" on slide "),
            '<a:fld type="slidenum"><a:t>KEPT 3</a:t></a:fld>',
        )
    ),
    shape(slide_p(slide_run("The room was poor"), "<a:br/>", slide_run("and very cold for us."))),
    f"<a:tbl><a:tc><a:txBody>{slide_p(slide_run('The view was poor.'))}</a:txBody></a:tc></a:tbl>",
    shape(fixed(slide_p(slide_run("KEPT footer"))), "ftr"),
]
BOOK = [
    "<h1>KEPT heading</h1>",
    "<p class='a' >«The café\r\n  was »<em>«awful»</em>« and it didn&#8217;t suit&#160;us.»</p>",
    '<p>«»<a href="b">«The menu»</a>« was awful &amp; long.»<br/>«We left it there.»</p>',
    '<p>«We ran »<code>KEPT code</code>« on it.»<a epub:type="noteref">1</a>« It fell.»</p>',
    '<ul><li>«The bread was stale.»</li></ul><a id="c"/><script src="d"/>',
    '<nav epub:type="toc"><ol><li><a href="b">KEPT chapter</a></li></ol></nav>',
]
_THEIRS = '<w:ins w:id="1" w:author="Ana" w:date="2024-01-01T00:00:00Z">'
WORD = [
    f"<w:p>{content}</w:p>"
    for content in [
        word_run("The café so") + word_run("up was ") + word_run("awful", "<w:b/>") + word_run("."),
        f'<w:hyperlink w:anchor="b">{word_run("The menu")}</w:hyperlink>{word_run(" is dull.")}',
        f"{word_run('It is ')}{_THEIRS}{word_run('truly very awful')}</w:ins>{word_run(' now.')}",
        f'{word_run("We ")}<w:bookmarkStart w:id="2" w:name="b"/>{word_run("gotta")}'
        f'<w:bookmarkEnd w:id="2"/>{word_run(" fix the roof &amp; the door.")}',
        "<w:r><w:t>The room was poor</w:t><w:tab/><w:t>and very cold.</w:t></w:r>",
        f'{word_run("It is on page ")}<w:fldSimple w:instr="X">{word_run("KEPT")}</w:fldSimple>',
    ]
]
# How each format is made, its paragraphs, and the part that holds them
SAMPLES = {
    ".odt": (odt, ODT, "content.xml"),
    ".pptx": (pptx, SLIDES, "ppt/slides/1.xml"),
    ".epub": (epub, BOOK, "in/é b.xhtml"),
    ".docx": (word, WORD, "word/document.xml"),
}
