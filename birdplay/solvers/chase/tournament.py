"""Compare every ordered pair of the candidates that run, and choose the one with the most wins."""

from collections import Counter
from functools import cache
from itertools import permutations

from birdplay.solvers.chase.prompts import prompt
from birdplay.solvers.stages import choice
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.candidates import Pool
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.outputs import Bout, Candidate, Choice, Groups, Kind, Tournament
from birdplay.solvers.stages.schema import Schema
from birdplay.solvers.stages.subschemas import union, used_by

_LABELS = ("A", "B")


@stage("Tournament", Kind.TOURNAMENT)
def play(step: Step, schema: Schema, pool: Pool, groups: Groups) -> Tournament:
    group_of = {name: n for n, names in enumerate(groups.groups) for name in names}
    pairs = list(permutations([each for each in pool if each.name in group_of], 2))
    used = cache(lambda candidate: used_by(step, candidate))
    tables = cache(lambda both: schema.text(union(schema.tables, *map(used, both))))

    def ask(pair: tuple[Candidate, Candidate]) -> Ask[str]:
        queries = choice.listed(pair, _LABELS)
        return Ask(
            prompt("judge", **step.told, schema=tables(frozenset(pair)), queries=queries),
            lambda reply: pair[choice.read_pick(reply, _LABELS)].name,
            lambda script: choice.scripted_pick(script, pair, _LABELS),
            f"{pair[0].name} against {pair[1].name}",
            model=step.options.judge_model,
        )

    judged = [(a, b) for a, b in pairs if group_of[a.name] != group_of[b.name]]
    if not judged:
        step.skip("The candidates that run all agree." if group_of else choice.NONE_RUNS.reason)
    won = dict(zip(judged, step.ask_all(list(map(ask, judged))), strict=True))
    return Tournament(
        bouts=tuple(
            Bout(first=a.name, second=b.name, winner=won.get((a, b), a.name), judged=(a, b) in won)
            for a, b in pairs
        )
    )


@stage("Choose", Kind.CHOICE)
def choose(step: Step, pool: Pool, groups: Groups, tournament: Tournament) -> Choice:
    """Of those that tie, the earliest."""
    running = {name for names in groups.groups for name in names}
    wins = Counter(bout.winner for bout in tournament.bouts)
    if not (scores := {each.name: wins[each.name] for each in pool if each.name in running}):
        return choice.NONE_RUNS
    chosen, *tied = choice.leaders(scores)
    why = f"{chosen} scores {scores[chosen]} in its {2 * (len(scores) - 1)} pairs"
    why += f", and is the first of {len(tied) + 1} that do" * bool(tied)
    vote = choice.beside_the_vote(chosen, groups)
    return Choice(chosen=chosen, reason=f"{why}. {vote}", scores=scores)
