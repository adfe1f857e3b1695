"""A bot that plays as a careful club player does: it counts the cards and follows rules of thumb."""

from sample_bots.bot import Bot
from sample_bots.heuristic.bidding import bid, blind
from sample_bots.heuristic.drawing import draw
from sample_bots.heuristic.playing import play

BOT = Bot(bid, play, draw, blind)
