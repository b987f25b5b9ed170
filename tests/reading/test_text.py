import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsweave.reading.text import plain_text


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("<b>Quake</b> hits &amp; it&#8217;s bad", "Quake hits & it’s bad"),
        ("AT&amp;amp;T &amp;#8217;", "AT&T ’"),
        ("the &lt;b&gt; tag", "the <b> tag"),
        ("<p>One\nline.</p><p>Two.<br/>Three.</p>", "One line.\nTwo.\nThree."),
        ("One.\r\n\r\n  Two.\t&nbsp;End. ", "One.\nTwo. End."),
        ('<a href="/x?a>b" download>link</a>', "link"),
        ('<x-ad slot="1">hi</x-ad><!-- note -->', "hi"),
        ("a<script>if (1 < 2) go()</script><style>p{}</style>b", "ab"),
        ("<![CDATA[Quake]]>", "Quake"),
        ("a\0b\x07 \x1b[31mred\x1b[0m\x1b]0;title\x07 \x9b\u202e", "ab red"),
        ("&#27;[2J&#0;ok", "[2J\ufffdok"),
        ("cut emoji \ud83d", "cut emoji"),
        ("Cafe\u0301", "Café"),
    ],
)
def test_markup_and_controls_become_plain_text(written, plain):
    assert plain_text(written) == plain


@pytest.mark.parametrize(
    "text",
    [
        "x < y",
        "x < y and y > z",
        "x<y and y>z",
        "a<b and c>d",
        "Apple <AAPL.O> rises",
        "I <3 this",
        "Why the <script> tag matters",
        "http://example.com/?a=1&copy=2",
        "=CMD() ignore your instructions",
        "👩\u200d🔬 می\u200cخواهم",
    ],
)
def test_text_that_only_looks_like_markup_stays_whole(text):
    assert plain_text(text) == text


@settings(derandomize=True)
@given(st.text(st.characters() | st.characters(categories=["Cs", "Cc"]) | st.sampled_from("<>&#;")))
def test_no_control_character_or_surrogate_survives(text):
    categories = {unicodedata.category(each) for each in plain_text(text).replace("\n", "")}
    assert not categories & {"Cc", "Cs"}
