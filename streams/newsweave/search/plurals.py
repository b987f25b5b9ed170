"""Gives an English noun's singular and plural one spelling. Other endings are left alone."""

import re

_IRREGULAR = {
    "men": "man", "women": "woman", "children": "child", "feet": "foot", "teeth": "tooth",
    "mice": "mouse", "wives": "wife", "knives": "knife", "wolves": "wolf", "halves": "half",
    "thieves": "thief", "shelves": "shelf", "crises": "crisis", "analyses": "analysis",
    "diagnoses": "diagnosis", "quizzes": "quiz",
}  # fmt: skip
# These lose "es". As a rule it would make "tenses" into "ten".
_SINGULARS_IN_S = ("bias", "bonus", "bus", "campus", "census", "gas", "lens", "status")
# These lose only the "s". As a rule it would make "Julie" into "July".
_SINGULARS_IN_IE = (
    "aussie", "brownie", "calorie", "cookie", "goalie", "hoodie", "movie", "prairie", "rookie",
    "selfie", "smoothie", "sortie", "zombie",
)  # fmt: skip
_NOT_PLURALS = frozenset({"news", "aids", "mars", "isis", "this", "does"})

_LISTED = (
    _IRREGULAR
    | {f"{word}es": word for word in _SINGULARS_IN_S}
    | {f"{word}s": word for word in _SINGULARS_IN_IE}
)
_COMPOUND = re.compile(r"(?:gun|police|fire|fisher|spokes|congress|business|service|chair)(wo)?men")
# "Crashes" and "niches" look alike, so the "e" goes from singulars too.
_SPARE_E = re.compile(r"..(?:ss|x|zz|ch|sh|o)e$")


def singular(word: str) -> str:
    """The result need not be a real word: "crisis" and "crises" are both "crisi"."""
    if word in _NOT_PLURALS:
        return word
    if word.endswith("viruses"):
        word = word.removesuffix("es")
    word = f"{word[:-2]}an" if _COMPOUND.fullmatch(word) else _LISTED.get(word, word)
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    return word[:-1] if _SPARE_E.search(word[-5:]) else word
