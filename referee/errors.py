"""The ways in which things go wrong. Each carries a sentence for the person who can put it right."""


class PikkError(Exception):
    """Shown to the user as it is, with no traceback."""


class BadInput(PikkError):
    """A setting, a name or a file that the user gave cannot be used."""


class BotDown(PikkError):
    """A bot did not start, or does not answer `GET /` as the protocol asks."""


class RefereeFailure(PikkError):
    """Our own trouble. Nothing is scored, and the work is tried again."""


class DamagedUpload(RefereeFailure):
    """The stored file of an upload is missing, or no longer has its SHA-256."""


class NotSignedIn(PikkError):
    """This needs a token, and there was none or it is not known."""


class Forbidden(PikkError):
    """The one who asks may not do this."""


class NotFound(PikkError):
    """There is no such team, bot, league or game."""


class Conflict(PikkError):
    """The request is well-formed, but does not fit how things stand now."""
