"""The organiser's token, across resets and restarts."""

from contextlib import closing

import pytest

from referee.errors import NotSignedIn
from referee.service.people.access import identify, organiser_at_start
from referee.service.site import Site
from tests.running import pikk
from tests.serving import ORGANISER


def test_a_token_that_was_replaced_cannot_be_brought_back(tmp_path):
    with closing(Site(tmp_path)) as site:
        starts = [organiser_at_start(site, given) for given in ("leaked", "leaked", "new", " leaked\n")]
        assert [start.given_is_revoked for start in starts] == [False, False, False, True]
        assert identify(site, "new").organiser
        assert identify(site, starts[-1].link).organiser
        for dead in ("leaked", starts[0].link):
            with pytest.raises(NotSignedIn):
                identify(site, dead)


def test_a_token_that_was_reset_stays_dead_after_a_restart_with_it(serve):
    site = serve("--workers", 1)
    new = pikk("reset-token", "--data", site.data).stdout.strip()
    site.stop()
    site.start()
    assert [site.call("GET", "/me", token=token).status_code for token in (ORGANISER, new)] == [401, 200]
    assert "PIKK_ADMIN_TOKEN is ignored" in site.errors()
