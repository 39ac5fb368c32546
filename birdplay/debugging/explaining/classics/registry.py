"""The classic mistakes that are looked for."""

from birdplay.debugging.explaining.classics.absent_literal import absent_literals
from birdplay.debugging.explaining.classics.fan_out import fan_outs
from birdplay.debugging.explaining.classics.integer_division import integer_divisions
from birdplay.debugging.explaining.classics.not_in_null import not_in_nulls
from birdplay.debugging.explaining.classics.quoted_string import quoted_strings
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.explanation import Classic

CLASSICS = {
    "quoted_string": quoted_strings,
    "absent_literal": absent_literals,
    "not_in_null": not_in_nulls,
    "integer_division": integer_divisions,
    "fan_out": fan_outs,
}


def classics_in(answer: Script, right: Script) -> list[Classic]:
    found = (each for find in CLASSICS.values() for each in find(answer, right))
    return list({(each.name, each.span): each for each in found}.values())
