"""Why a move is not legal, in words that a bot's author can act on."""

from protocol.cards import SUIT_NAMES
from protocol.messages import Move
from referee.game.hand import Hand, Turn


def why_illegal(hand: Hand, turn: Turn, move: Move | None) -> str:
    seat, question, legal = turn
    if question == "bid":
        # Any integer is well-formed, and the detail goes into the record and the next request.
        bid = move if len(str(move)) <= 20 else "a huge number"
        return f"bid {bid}, but a bid must be from 0 to {legal[-1]}"
    choices = " ".join(map(str, legal))
    if move not in hand.cards[seat]:
        return f"played {move}, which you do not hold; the legal cards are {choices}"
    if hand.trick.cards:
        return f"played {move}, but {SUIT_NAMES[hand.trick.cards[0][1]]} were led and you hold {choices}"
    return f"led {move}, but spades are not broken and you hold {choices}"
