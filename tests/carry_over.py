"""Counting what made-up pairs carry over, and translating by those counts."""

from nmt.base.text import Languages
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.counting import count_carry_over
from tests.scripted import scripted

EN_DE = Languages("en", "de")
UNMEASURED = CarryOver()


def learnt(*pairs, times=6):
    return CarryOver(count_carry_over(list(pairs) * times, EN_DE))


def translate(line, output, carry_over, **options):
    """With a model that writes `output` where it is allowed to, and otherwise copies what it is shown."""
    return scripted(lambda _: output, carry_over=carry_over).translate([line], **options)[0]
