import pytest

from newsweave.editing.names import checked
from newsweave.errors import InputError


@pytest.mark.parametrize("name", ["", " \n", "\u200b \u202e", "\u3164", "\u2800 \u0301"])
def test_a_name_that_shows_nothing_is_refused(name):
    with pytest.raises(InputError, match="cannot be empty"):
        checked(name)
