"""The gallery: every indicator of a memory as a picture, with what to say of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from saccade.explain.holdings import Holdings, structure_data
from saccade.explain.memory_narrative import composite_sentence, landmark_sentence, shape_history
from saccade.explain.phrases import plural
from saccade.explain.pictures import gallery
from saccade.explain.pictures.graph import graph_picture
from saccade.explain.pictures.picture import Picture
from saccade.memory.graph import Graph
from saccade.memory.plan import plan_of


@dataclass(frozen=True)
class Exhibit:
    group: str
    name: str
    picture: Picture
    notes: Sequence[str] = ()


def memory_exhibits(holdings: Holdings) -> list[Exhibit]:
    plan, exhibits = plan_of(holdings.structure), structure_exhibits(holdings.structure)
    if plan.steps and holdings.shapes:
        shapes = [
            (
                f"{node.id}: {plural(node.count, 'sighting')}",
                node.vector,
                holdings.examples[node.id],
            )
            for node in holdings.shapes
        ]
        notes = ["An example is the shape's average in one recording."]
        notes += [f"{each['indicator']}: {shape_history(each)}" for each in holdings.data["shapes"]]
        exhibits.insert(1, Exhibit("Whole", "shapes", gallery.shapes_picture(plan, shapes), notes))
    return exhibits


def structure_exhibits(structure: Graph) -> list[Exhibit]:
    plan = plan_of(structure)
    if not plan.steps:
        return []
    data, steps = structure_data(structure, plan), {step.family.id: step for step in plan.steps}
    banks = {
        bank.owner.id: bank for bank in (*(s.context for s in plan.steps), plan.classes) if bank
    }
    discovered = {node.id: node for node in plan.composites}
    exhibits = [Exhibit("Whole", "graph", graph_picture(structure, plan))]
    for each in data["landmarks"]:
        picture = gallery.family_picture(plan, steps[each["indicator"]])
        exhibits.append(Exhibit("Landmarks", each["name"], picture, [landmark_sentence(each)]))
    for each in data["composites"]:
        if bank := banks.get(each["indicator"]):
            picture = gallery.weights_picture(bank)
        elif node := discovered.get(each["indicator"]):
            picture = gallery.composite_picture(plan, node)
        else:
            continue
        exhibits.append(Exhibit("Composites", each["name"], picture, [composite_sentence(each)]))
    return exhibits
