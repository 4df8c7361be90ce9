"""The verdict on a sweep's ideas, in the sentences that open its report."""

from collections import Counter

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.ideas import Fairness, Idea, Outcome, rivals_of
from simulator.report.wording import rules_name
from simulator.words import capital, listed

_MAX_GRAVE_NAMED = 2

#: For each outcome: its mark, and what a sentence says of one idea and of several.
OUTCOMES: dict[Outcome, tuple[str, str, str]] = {
    "helps": ("Helps", "helps", "help"),
    "helps at a price": ("Helps, at a price", "helps at a price", "help at a price"),
    "spoils": (
        "Fairer, but a worse game",
        "is fairer but spoils the game",
        "are fairer but spoil the game",
    ),
    "mixed": ("Depends on who plays", "helps only some players", "help only some players"),
    "swaps": ("Swaps the advantage", "only swaps the advantage", "only swap the advantage"),
    "same": ("No fairer", "is as fair as before", "are as fair as before"),
    "unclear": ("Cannot tell", "cannot be judged yet", "cannot be judged yet"),
    "harms": ("Harms", "harms the game", "harm the game"),
}
#: How a sentence about an idea that helps goes on.
_THEN: dict[Fairness, str] = {
    "fair": "and makes the game fair",
    "nearly fair": "and makes the game nearly fair",
    "may be fair": "and may make the game fair",
    "unfair": "but the game is still not fair",
}
#: What a grave fall in each metric is called, and what its figures count.
GRAVE_COSTS = {
    "comeback_rate": ("the game is mostly over by the middle", "of winners were behind then"),
    "stacks": ("stacking dies out", "stacks a game"),
    "secures": ("securing dies out", "tiles secured a game"),
    "trades_done": ("trading dies out", "trades a game"),
}


def answer_on(evidence: Evidence, ideas: list[Idea]) -> list[str]:
    """Return the verdict on one group's ideas, and then the sentences that support it."""
    best, count = ideas[0], len(ideas)
    name = rules_name(evidence.runs, best.entry)
    if count == 1:
        grave = listed(_grave_words(best))
        verdict = _verdict(best, "the idea")
        return [f"the idea {OUTCOMES[best.outcome][1]}: {grave}" if grave else verdict]
    tally = Counter(idea.outcome for idea in ideas)
    parts = [
        f"{n:,} {OUTCOMES[outcome][1 if n == 1 else 2]}"
        for outcome in OUTCOMES
        if (n := tally[outcome])
    ]
    support = [f"Of {count:,} ideas, {listed(parts, len(parts))}."]
    if len(tally) == 1:
        every = "Both" if count == 2 else f"All {count:,}"
        support = [f"{every} ideas {OUTCOMES[best.outcome][2]}."]
    rivals = [rules_name(evidence.runs, idea.entry) for idea in rivals_of(best, ideas)]
    if best.helps and best.fairness != "unfair":
        verdict = _verdict(best, name)
    elif best.outcome == "unclear" and best.fairness != "unfair" and best.base.biased:
        verdict = f"{name} looks best, but these games cannot tell whether it helps"
    else:
        none = "neither idea" if count == 2 else f"none of the {count:,} ideas"
        if all(idea.fairness == "unfair" for idea in ideas):
            verdict = f"{none} makes the game fair"
        elif any(idea.outcome == "spoils" for idea in ideas):
            verdict = f"{none} is shown to make the game fair without spoiling it"
        else:
            verdict = f"{none} is shown to make the game {'fair' if best.base.biased else 'fairer'}"
        if best.helps:
            support.append(f"The best is {name}.")
    if best.helps and rivals:
        others = rivals[0] if len(rivals) == 1 else f"{len(rivals):,} others"
        support.append(f"{capital(others)} may be just as fair.")
    graves = [
        f"With {rules_name(evidence.runs, idea.entry)}, {listed(_grave_words(idea))}."
        for idea in [idea for idea in ideas if idea.grave_costs][:_MAX_GRAVE_NAMED]
    ]
    return [verdict, *(" ".join(sentences) for sentences in (support, graves) if sentences)]


def _grave_words(idea: Idea) -> list[str]:
    return [GRAVE_COSTS[shift.after.metric.name][0] for shift in idea.grave_costs]


def _verdict(idea: Idea, subject: str) -> str:
    if idea.outcome == "unclear":
        verdict = f"these games cannot tell whether {subject} helps"
    else:
        verdict = f"{subject} {OUTCOMES[idea.outcome][1]}"
    if idea.helps:
        return f"{verdict}, {_THEN[idea.fairness]}"
    if idea.fairness == "unfair" and idea.outcome != "harms":
        return f"{verdict}; the game is {'still ' * bool(idea.base.biased)}not fair"
    return verdict
