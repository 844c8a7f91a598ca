"""The findings of an explanation in sentences and table rows, which the summary and the page share."""

from typing import NamedTuple

from nmt.apps.explaining.explanation import Candidate, Explanation, Search
from nmt.console.progress import counted
from nmt.data.preparation.tokenizer import WORD_START

MARKS = f"In a token, {WORD_START} stands for a space. </s> is the end of the sentence."


class TokenRow(NamedTuple):
    """Holds what is shown of one token of a search's output."""

    step: int
    chosen: Candidate
    place: int  # in the beam, from 1 for the most probable
    rival: Candidate | None  # the most probable other token that could have followed the same beginning
    best_dropped: Candidate | None
    attended: str | None  # the source token with the most attention
    member_probabilities: list[float]


def token_rows(search: Search) -> list[TokenRow]:
    rows = []
    for index, step in enumerate(search.steps[: len(search.output.tokens)]):
        place, chosen = next((place, kept) for place, kept in enumerate(step.kept, 1) if kept.chosen)
        siblings = [other for other in step.kept + step.dropped if other.parent == chosen.parent and not other.chosen]
        rival = max(siblings, key=lambda other: other.probability, default=None)
        attended = None
        if search.attention:
            _, attended = max(zip(search.attention.weights[index], search.attention.source, strict=True))
        members = [probabilities[index] for probabilities in search.member_probabilities]
        rows.append(TokenRow(step.step, chosen, place, rival, next(iter(step.dropped), None), attended, members))
    return rows


def visible(token: str) -> str:
    """Returns a token with each character that would show as nothing, such as a no-break space, spelled out."""
    return "".join(character if character.isprintable() else f"<U+{ord(character):04X}>" for character in token)


def percent(probability: float) -> str:
    """Returns a probability in percent, so that a small one does not read as zero."""
    if probability < 0.0001:
        return "<0.01%"
    return f"{probability:.2%}" if probability < 0.01 else f"{probability:.1%}"


def settings(explanation: Explanation) -> str:
    """Says how wide the beam was, and how the length rule turns a log-probability into a score."""
    power = f"{explanation.alpha:g}"
    rules = {
        "none": "A score is the log-probability, as there is no length rule.",
        "normalize": f"A score is the log-probability, divided by the number of tokens to the power {power}.",
        "prior": "A score is the log-probability, plus that of the output's length in the training pairs.",
    }
    rule = rules.get(explanation.length, f"A score is the log-probability after the length rule {explanation.length}.")
    return f"The beam has {counted(explanation.beam, 'place')}. {rule}"


def protection(explanation: Explanation) -> str | None:
    """Says why the searches are not of the sentence as it was typed, if they are not."""
    if not explanation.changed_by_protection:
        return None
    if not explanation.searches:
        return "Protection found nothing for the model to translate, so there was no search."
    sentences = ["Protection changed or steered what the model saw or wrote. Below is the model's own text."]
    if not all(search.used for search in explanation.searches):
        sentences.append("It also made attempts whose output is not used as it stands.")
    return " ".join([*sentences, "Use --no-protect to see the model alone."])


def verdict(explanation: Explanation) -> str | None:
    """Says whether search or the model is to blame for a translation that is not the reference."""
    if explanation.error is None:
        return None
    if explanation.error == "none":
        return "No error: the translation is the reference."
    if explanation.error == "search":
        return "Search error: the reference scores higher than what search found. A wider beam may find a better score."
    if not any(search.reference for search in explanation.searches):
        return (
            "Model error: no search could return this reference, so it has no score. It may be longer than the length "
            "limit, or have a character that the model cannot write. Protection also rules out a reference with other "
            "placeholders or numbers than the source, or with fewer or more sentences."
        )
    return "Model error: the reference scores no higher than what search found, so a wider beam would not prefer it."


def length_effect(search: Search) -> str:
    """Says whether the length rule changed which of the outputs that ended was chosen."""
    most_probable = max(search.ended, key=lambda output: output.log_probability)
    if len(search.ended) == 1:
        effect = "Only one output ended, so the length rule had nothing to choose from."
    elif most_probable is search.output:
        effect = "The length rule did not change the choice: of the outputs that ended, the first is the most probable."
    else:
        effect = (
            f"The length rule changed the choice. Without it, output {search.ended.index(most_probable) + 1} would win "
            f"among these, with {counted(len(most_probable.tokens), 'token')} in place of {len(search.output.tokens)}."
        )
    if any(kept.score is None for kept in search.steps[-1].kept):
        effect += f" Search stopped after step {len(search.steps)}, as no open output could still beat the best score."
    if search.cut_off:
        effect += " The chosen output was cut off at the length limit."
    return effect


def reference_fate(search: Search) -> str | None:
    """Says where the reference left the beam, and how its score compares."""
    if search.reference is None:
        return None
    reference, fate, number = search.reference.output, search.reference.fate, search.reference.step
    if fate == "chosen":
        return "The reference stayed in the beam, and was chosen."
    if fate == "dropped":
        step = search.steps[number - 1]
        lost = next(candidate for candidate in step.dropped if candidate.in_reference)
        what = (
            f"The reference left the beam at step {number}, where its token had the probability "
            f"{percent(lost.probability)}. That brought its log-probability to {lost.log_probability:.2f}"
        )
        what += f", and the last output that was kept had {step.kept[-1].log_probability:.2f}." if step.kept else "."
        if search.required and step.kept and lost.log_probability > step.kept[-1].log_probability:
            what += " Protection keeps places for outputs that are further on with what they have to write."
    elif fate == "open":
        what = f"The reference was still in the beam when search stopped, after step {number}."
    else:
        what = f"The reference stayed in the beam and ended at step {number}, but was not chosen."
    return f"{what} As a whole it scores {reference.score:.3f}, and the chosen output {search.output.score:.3f}."


def title(explanation: Explanation, search: Search) -> str:
    """Returns the heading of one search."""
    if len(explanation.searches) == 1:
        return "The search"
    number = next(number for number, other in enumerate(explanation.searches, 1) if other is search)
    return f"Search {number} of {len(explanation.searches)}" + ("" if search.used else ", not used as it stands")
