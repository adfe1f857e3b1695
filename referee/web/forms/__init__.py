"""The pages that change things. They turn text into values, and the use cases do all the checking."""

from referee.web.forms import contests, controls, organiser, signing_in, team
from referee.web.forms.filling import blueprint

__all__ = ["blueprint", "contests", "controls", "organiser", "signing_in", "team"]
