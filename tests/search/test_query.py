import pytest

from newsweave.errors import InputError
from newsweave.search.query import And, Not, Or, Phrase, parse
from newsweave.search.words import words


def said(text):
    return Phrase(tuple(text.split()))


A, B, C = map(said, "abc")


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a b", And((A, B))),
        ("a AND b", And((A, B))),
        ("a b OR c", Or((And((A, B)), C))),
        ("a (b OR c)", And((A, Or((B, C))))),
        ("a NOT b", And((A, Not(B)))),
        ("a AND NOT b", And((A, Not(B)))),
        ("a OR NOT b", Or((A, Not(B)))),
        ("a -b", And((A, Not(B)))),
        ('a -"b c"', And((A, Not(said("b c"))))),
        ("a -(b OR c)", And((A, Not(Or((B, C)))))),
        ("NOT NOT a", A),
        ("a a", A),
        ("“a b” c", And((said("a b"), C))),
        ("„a b“", said("a b")),
        ('"a OR b"', said("a or b")),
    ],
)
def test_operators_make_a_tree(text, tree):
    assert parse(text) == tree


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("AT&T", said("at t")),
        ("covid-19", said("covid 19")),
        ("title:x", said("title x")),
        ("a* ^b", And((A, B))),
        ("NOT", said("not")),
        ("a NOT", And((A, said("not")))),
        ("a OR", And((A, said("or")))),
        ("OR a", And((said("or"), A))),
        ("a or b", And((A, said("or"), B))),
        ("a - b", And((A, B))),
        ("a -“” b", And((A, B))),
        ("-40 a", And((said("40"), A))),
        ('a "b c', And((A, B, C))),
        ("a :) (b", And((A, B))),
        ("a () b", And((A, B))),
        ("a\x00b", said("a b")),
        ("🔥", said("🔥")),
    ],
)
def test_what_cannot_be_an_operator_is_text(text, tree):
    assert parse(text) == tree


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no words"),
        ("*", "no words"),
        ('""', "no words"),
        ("a" * 1001, "limit of 1,000 characters"),
        ("(" * 9 + "a" + ")" * 9, "limit of 8 parentheses"),
    ],
)
def test_a_query_that_cannot_be_answered_says_why(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    "spellings",
    [
        *("city cities", "crash crashes", "movie movies", "hero heroes", "house houses"),
        *("coronavirus coronaviruses", "Israeli Israelis", "gunman gunmen", "crisis crises"),
        *("bus buses", "headache headaches", "tax taxes", "tie ties", "woman women"),
        *("cafe CAFÉ cafe\u0301", "Łódź lodz", "Straße STRASSE", "İstanbul istanbul"),
        *("Ελλάδα ΕΛΛΑΔΑ", "ﬁre ｆｉｒｅ fire", "ガス ｶﾞｽ", "서울 \u1109\u1165\u110b\u116e\u11af"),
        *("U.S. US U.S", "McDonald’s McDonalds", "1,000 1000", "👍 👍🏽", "#flood flood"),
    ],
)
def test_spellings_of_one_word_match(spellings):
    assert len({tuple(words(each)) for each in spellings.split()}) == 1


@pytest.mark.parametrize(
    "pair",
    ["news new", "Julie July", "use us", "please plea", "Mars mar", "ガス カス", "कम काम", "ป่า ปา"],
)
def test_different_words_stay_apart(pair):
    one, other = pair.split()
    assert words(one) != words(other)
