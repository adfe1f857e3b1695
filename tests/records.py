from referee.game.deals import hash_of
from referee.game.verify import check_record, cross_check


def verdicts(records, seeds=(), rules=None):
    """Each record, with what `pikk verify` finds wrong with it, or None."""
    checked = cross_check(
        check_record({hash_of(seed): seed for seed in seeds}, rules, record) for record in records
    )
    return zip(records, (game.problem for game in checked))
