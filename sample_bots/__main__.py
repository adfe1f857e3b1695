"""`python -m sample_bots NAME` serves a sample bot on `PORT`."""

import sys

from sample_bots import NAMES, load
from sample_bots.kit import serve


def main(arguments: list[str]) -> None:
    if len(arguments) != 1 or arguments[0] not in NAMES:
        sys.exit(f"Name one sample bot to serve: {', '.join(NAMES)}.")
    bot = load(arguments[0])
    serve(bot.bid, bot.play, draw=bot.draw, blind=bot.blind, review=bot.review, name=arguments[0])


if __name__ == "__main__":
    main(sys.argv[1:])
