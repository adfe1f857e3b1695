import random

import pikk


def positions(players, seed="s", **more):
    """A game of random moves at each of its turns. Side 0 overbids, so that it is offered blind nil."""
    game = pikk.Game(seed, players=players, **{"max_hands": 2, "blind_nil": 200, **more})
    choice = random.Random(seed).choice
    while game.result is None:
        yield game
        overbids = game.seat % game.rules.sides == 0
        game.move((12 if overbids else 1) if game.question == "bid" else choice(game.legal))


def at(question, players):
    return next(game for game in positions(players) if game.question == question)


def finished(game):
    while game.result is None:
        game.move(game.legal[-1])
    return game
