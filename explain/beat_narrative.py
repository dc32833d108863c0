"""One beat's walk, told in sentences."""

from saccade.agent.story import Story
from saccade.explain.event_narrative import cost, matching, saccades, sighting
from saccade.explain.parse_tree import Data, average_case, reasons
from saccade.explain.phrases import bits, in_ms, listed, percent, sentence
from saccade.explain.prose import Prose, Section

MOST_REASONS = 4
MOST_CLASSES = 3


def beat_prose(record: str, story: Story) -> Prose:
    title = f"{record}: beat {story['beat']} at {story['seconds']:.3f} s, lead {story['lead']}"
    evidence = [_decision(decision) for decision in story.get("decisions", ())]
    return Prose(
        title,
        [
            Section("In short", [*_label(story["label"]), *_measures(story), *_cost(story)]),
            Section("The beat", [sighting(story), _interval(story["interval"]), *matching(story)]),
            Section("The saccades", saccades(story)),
            Section("The evidence", [*evidence, *_attention(story)]),
        ],
    )


def _interval(interval: Story) -> str:
    if interval["found_ms"] is None:
        return "No readable interval leads up to it, so its timing was not tested."
    return (
        f"Expected it {interval['expected_ms']:.0f} ± {interval['spread_ms']:.0f} ms after the "
        f"last beat; it came after {interval['found_ms']:.0f} ms ({bits(interval['bits'])})."
    )


def claim_of(decision: Data) -> str:
    if decision["kind"] == "label":
        return f"The taught label is {decision['about']}"
    return f"{decision['about']} is {'there' if decision['log_odds'] > 0 else 'absent'}"


def _decision(decision: Data) -> str:
    average = average_case(decision["tree"])
    against = "" if average is None else f", where an average case has {average:+.1f}"
    sentences = [f"{claim_of(decision)}, at log odds {decision['log_odds']:+.1f}{against}."]
    strongest = list(reasons(decision["tree"]).items())[:MOST_REASONS]
    for side, agrees in (("For that", True), ("Against", False)):
        if parts := [
            f"{name} ({log_odds:+.1f})"
            for name, log_odds in strongest
            if ((log_odds > 0) == (decision["log_odds"] > 0 or decision["kind"] == "label"))
            == agrees
        ]:
            sentences.append(f"{side}: {listed(parts)}.")
    return sentence(*sentences)


def _attention(story: Story) -> list[str]:
    if "attention" not in story:
        return []
    waves = sorted(story["attention"]["waves"], key=lambda wave: -wave["share"])
    shares = listed([f"{wave['name']} {percent(wave['share'])}" for wave in waves])
    return [f"Attention: {shares}."]


def _label(label: Story) -> list[str]:
    if label["answer"]:
        return [f"Labelled {label['name']}, by the answer given to {label['answer']}."]
    if not label["name"]:
        return []
    odds = sorted(label["log_odds"].items(), key=lambda item: -item[1])[:MOST_CLASSES]
    votes = ", ".join(f"{name} {value:+.1f}" for name, value in odds)
    return [f"Labelled {label['name']} by the taught prototypes (log odds: {votes})."]


def _measures(story: Story) -> list[str]:
    absent = [each["landmark"] for each in story["fixations"] if not each["present"]]
    measured = in_ms(story["intervals"])
    return [f"{measured}."] * bool(measured) + [f"Not found: {listed(absent)}."] * bool(absent)


def _cost(story: Story) -> list[str]:
    anomaly = f"Its anomaly, the distance from the usual beat, is {story['anomaly']:.2f}."
    sentences = [sentence(cost(story), anomaly)]
    if "bits_when_learned" in story:
        sentences.append(
            "This is a walk with the memory as it is now. When the recording was learned, "
            f"the beat cost {bits(story['bits_when_learned'])}."
        )
    return sentences
