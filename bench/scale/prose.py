"""Seeded text of uneven length, so that no cache or compression flatters a figure."""

from random import Random

_WORDS = (
    "invoice retry the a of export when cache customer `due_date` **must** rounding webhook naïve session to and "
    "migrate index timeout report 合計 should not parse currency locale refund page order tax log, token."
)


def words(seed, most):
    random = Random(seed)
    return " ".join(random.choices(_WORDS.split(), k=random.randint(1 + most // 4, most))).capitalize()


def source(number):
    """A file of TypeScript, of 10 to 200 lines."""
    rule = "// {}\nexport function rule{}(amount: number) {{\n  return amount * {};\n}}\n\n"
    return "".join(rule.format(words(f"{number} {n}", 10), n, n) for n in range(Random(number).randint(2, 40)))
