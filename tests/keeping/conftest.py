import random

import pytest

DAY = 86_400
START = 16_139 * DAY
_SYLLABLES = ["val", "dor", "kes", "tre", "mar", "sel", "qui", "ban", "zo", "lun"]
_FORMS = ["Fire destroys {} market", "{} dockers strike", "Floods cut off {}", "{} mayor quits"]


@pytest.fixture(scope="session")
def news_of():
    """`news_of(day)` is four events of that day alone, and one of a story that never ends."""

    def news_of(day):
        draw = random.Random(day)
        titles = [form.format("".join(draw.sample(_SYLLABLES, 4)).title()) for form in _FORMS]
        titles.append(f"Kestrel Motors van recall inquiry hears witness {'ABCDEFGHIJ'[day % 10]}")
        return [
            {
                "id": f"{day}-{event}-{outlet}",
                "title": title + ending,
                "source": f"outlet {outlet}",
                "published": START + day * DAY + 36_000 + event * 600 + outlet,
            }
            for event, title in enumerate(titles)
            for outlet, ending in enumerate(["", ", officials say", ""])
        ]

    return news_of


@pytest.fixture(scope="session")
def days_of(news_of):
    return lambda *span: [item for day in range(*span) for item in news_of(day)]
