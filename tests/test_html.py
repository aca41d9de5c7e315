"""The removal of HTML and XML markup."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quickbag import Analyzer, _native


def strip_markup(document, revision=2):
    normalizer = _native.Normalizer.unicode("keep", "all", strip_html=True, html_revision=revision)
    return normalizer.apply(document)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        pytest.param("<audio controls loop muted autoplay>Song</audio>", "Song", id="boolean"),
        pytest.param("a<input required disabled readonly checked>b", "a b", id="void"),
        pytest.param("<x-tile wide dark flat round>Sale</x-tile>", "Sale", id="custom"),
        pytest.param("Big<x-tile wide dark>Sale</x-tile>", "Big Sale", id="after-word"),
        pytest.param("<DIV wide dark flat>Sale</div>", "Sale", id="end-tag-case"),
        pytest.param("<p data-a data-b v-cloak>Sale", "Sale", id="prefixed"),
        pytest.param("one <font face=Times New Roman>two", "one two", id="unquoted-words"),
        pytest.param("<b @click='go()' [x]=\"y\" (z)='w'>Go</b>", "Go", id="template"),
        pytest.param('<img\n alt = "1 > 0"\n src=a/b.png>Go', "Go", id="spaced-equals"),
        pytest.param(f'<p title="{"<b>x</b>" * 500}">Go', "Go", id="long-value"),
        pytest.param('<p title="open>Go', "Go", id="unclosed-quote"),
        pytest.param("<SCRIPT defer async nomodule>if(a<b)f()</script >Go", "Go", id="script"),
        pytest.param("<style>a{}</styles>b{}</style>Go", "Go", id="style"),
        pytest.param("<script src='a'/>Go<script></script>", "Go", id="empty-script"),
        pytest.param("<![if !vml]>Go<![endif]>", "Go", id="revealed"),
        pytest.param("<!--[if !mso]><!-->Go<!--<![endif]-->", "Go", id="revealed-comment"),
        pytest.param("<?xml:namespace prefix = o /><o:p>Go</o:p><?x y?>", "Go", id="namespace"),
        pytest.param("<?php if ($a->b < 2) f(); ?>Go", "Go", id="instruction"),
        pytest.param('<!DOCTYPE r [<!ENTITY e "v">]><r>Go</r>', "Go", id="subset"),
        pytest.param("<d><![CDATA[<p>R&amp;D</p> 1 < 2]]></d>", "R&D 1 < 2", id="cdata"),
        pytest.param("<![CDATA[cut off", "cut off", id="unclosed-cdata"),
        pytest.param("<_id>1</_id><a.b>2</a.b><书名>3</书名>", "1 2 3", id="xml-names"),
        pytest.param(
            "<w:p><w:r><w:t>Lig</w:t></w:r><w:r><w:t>ht</w:t><w:tab/><w:t>on</w:t></w:r></w:p>",
            "Light on",
            id="word-runs",
        ),
        pytest.param("<ruby>山<rp>(</rp><rt>やま</rt><rp>)</rp></ruby>道", "山道", id="ruby"),
        pytest.param("<ruby><rb>東<rt>とう<rb>京<rt>きょう</ruby>", "東京", id="ruby-implied-ends"),
        pytest.param("<ruby>山<rt>やま<p>川</ruby>", "山やま 川", id="ruby-unclosed"),
        pytest.param("<id>7</id><rt>retweet</rt>", "7 retweet", id="rt-outside-ruby"),
        pytest.param("<b><a>Home</a></b><a><i>Help</i></a>", "Home Help", id="adjacent-links"),
        pytest.param("<a href=x>boat</a>s <span>a</span><span>t</span>", "boats at", id="inline"),
    ],
)
def test_markup_is_removed(document, expected):
    assert strip_markup(document).split() == expected.split()


@pytest.mark.parametrize(
    "document",
    [
        "while low<high or count>zero",
        "if age<limit then set fee=half unless income>cap",
        'if age<limit then we print mode="child" and stop unless income>cap',
        "when a<b and c>d",
        "when a <b and c> d",
        "for (i=0; i<n && j>0; i++)",
        "cost<time or gain>loss",
        "see <https://example.com/a?b=c> or <ftp://example.com>",
        "see <www.example.com>, <mailto:me@example.com>, <tel:123> or <urn:isbn:1>",
        "he said <this is my own note> and left",
        "请看<重要通知>",
        "what<?> 1<2 <!> <",
    ],
)
def test_plain_text_is_unchanged(document):
    assert strip_markup(document) == document


def test_comparison_is_kept_in_document_with_same_element():
    assert strip_markup("<b>Rule</b>: a<b and c>d") == "Rule: a<b and c>d"


@pytest.mark.parametrize(
    "name", ["nav", "footer", "aside", "figcaption", "caption", "option", "ADDRESS", "item", "w:p"]
)
def test_block_element_breaks_ngrams(name):
    analyzer = Analyzer(strip_html=True, break_ngrams=True, ngram_range=(2, 2))
    assert analyzer(f"aa bb<{name}>cc dd</{name}>ee ff") == ["aa bb", "cc dd", "ee ff"]


@given(st.text("ab <>&;\"'=/!-[]?"))
def test_escaped_text_is_restored(text):
    escaped = html.escape(text)
    assert strip_markup(f'<span title="{escaped}">{escaped}</span>') == text


FRAGMENTS = "< > </ /> <! <? ?> <![ <![CDATA[ ]]> <!-- --> <!DOCTYPE [ ] = ' \" a é ruby rt script"


@given(st.lists(st.sampled_from([*FRAGMENTS.split(), " "])).map("".join))
def test_text_around_malformed_markup_is_kept(markup):
    stripped = strip_markup(f"first {markup} last")
    assert stripped.startswith("first ")
    assert stripped.endswith(" last")


@pytest.mark.timeout(120, method="thread")
@pytest.mark.parametrize(
    "fragment",
    [
        "<![CDATA[",
        "<![if ",
        "<?a >",
        "<!DOCTYPE [",
        "<x y z w>",
        "<ruby><rt>",
        "<a b='<c d=\"' e=\"",
        "<a b='<c ' ",
    ],
)
def test_unclosed_markup_takes_linear_time(fragment):
    assert strip_markup(f"{fragment * 1_000_000} last").endswith(" last")


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("low<high or count>zero", "low zero"),
        ("<a>Home</a><a>Help</a>", "HomeHelp"),
        ("<nav>a</nav><p>b<br>c", " a \n\nb\nc"),
        ("<![CDATA[a]]><a_b>", "<![CDATA[a]]><a_b>"),
        ("<audio controls loop muted>", "<audio controls loop muted>"),
        ("<ruby>山<rt>やま</rt></ruby>&eacute;", " 山 やま  é"),
    ],
)
def test_revision_1_is_unchanged(document, expected):
    assert strip_markup(document, revision=1) == expected


def test_unknown_revision_raises_value_error():
    with pytest.raises(ValueError, match="html_revision must be 1 or 2; got 3"):
        strip_markup("", revision=3)
