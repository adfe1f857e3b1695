"""What the messages are made with: msgspec, or the standard library on a bot's Python that lacks it."""

import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from protocol.scalars import plain

__all__ = ["DECODE_ERRORS", "Meta", "Struct", "decoder", "encode"]

Message = TypeVar("Message")

# On Python 3.9, msgspec cannot read an annotation such as `int | None`.
if TYPE_CHECKING or (sys.version_info >= (3, 10) and find_spec("msgspec")):
    from msgspec import DecodeError, Meta, Struct, json

    DECODE_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)
    encode = json.Encoder(enc_hook=plain).encode

    @cache
    def decoder(kind: type[Message]) -> Callable[[bytes], Message]:
        return json.Decoder(kind).decode
else:
    from protocol.plain_structs import DECODE_ERRORS, Meta, Struct, decoder, encode
