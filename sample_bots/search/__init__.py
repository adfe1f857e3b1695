"""A bot that deals the hidden cards in many likely ways, and plays each deal out for each of its moves."""

import os

# The bot multiplies no large matrices, and a pool of threads would slow NumPy's import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from sample_bots.bot import Bot
from sample_bots.search.choosing import bid, blind, draw, play
from sample_bots.search.reviewing import review

BOT = Bot(bid, play, draw, blind, review)
