"""Each tutorial prints what its page says."""

import pytest

from tests.docs.transcripts import follow


@pytest.mark.parametrize("page", ["club-ladder", "arena"])
def test_a_tutorial_prints_what_it_shows(page, tmp_path):
    follow(f"docs/tutorials/{page}.md", tmp_path)
