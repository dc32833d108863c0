"""The order in which a walk follows the controls of a snapshot."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.memory.bank import Bank
from saccade.memory.graph import Control, Graph, Indicator, Recording


@dataclass(frozen=True, eq=False)
class Step:
    """One landmark family, and the control that leads to it."""

    bank: Bank
    context: Bank | None
    """Weighs what the glimpse showed together with its neighbours in time."""
    control: Control | None
    """For the root, the control to the next root."""
    parent: int
    """The step where the gaze rests before this one; -1 for the root."""

    @property
    def family(self) -> Indicator:
        return self.bank.owner

    @property
    def searched(self) -> bool:
        """Whether it must be searched for and may be absent, rather than come with its parent."""
        return self.parent >= 0 and bool(self._route["searched"])

    @property
    def of_root(self) -> bool:
        """Whether it is the root, or comes with it."""
        return self.parent <= 0 and not self.searched

    @property
    def aim(self) -> float:
        """The offset it was taught with, in ticks. Learning never moves it."""
        return self._route["aim"]

    @property
    def spread(self) -> float:
        return self._route["spread"]

    @property
    def chance(self) -> float:
        """How often the control held when it was taught."""
        return self._route["chance"]

    @property
    def region(self) -> tuple[float, float]:
        return self._route["from"], self._route["to"]

    @property
    def _route(self) -> Mapping[str, float]:
        assert self.control is not None
        return self.control.settings


@dataclass(frozen=True, eq=False)
class Plan:
    steps: Sequence[Step]
    """The root first, and each step after its parent. Empty when the root has no prototype."""
    root: Indicator | None
    classes: Bank | None
    composites: Sequence[Indicator]
    questions: Sequence[Indicator]
    image_root: Indicator | None = None
    """What a memory of images has in place of a root. It holds the retina."""
    rivals: Sequence[Step] = ()
    """The taught kinds of object in images. Every salient place is tested for each."""
    joints: Sequence[Control] = ()
    """The controls between an image's concepts, in the order of their discovery."""
    reviewed: Sequence[Recording] = ()
    """The identities of the recordings that answers apply to."""

    @property
    def rate_hz(self) -> float:
        """Ticks a second. The agent measures all time in ticks."""
        assert self.root is not None
        return float(self.root.settings["optics"]["rate_hz"])

    @cached_property
    def offsets(self) -> NDArray[np.float64]:
        """Where each step is aimed, in ticks from the root."""
        offsets = np.zeros(len(self.steps))
        for row, step in enumerate(self.steps[1:], 1):
            offsets[row] = offsets[step.parent] + step.aim
        return offsets

    @cached_property
    def leading(self) -> int:
        """The searched step just before the root; 0 if there is none."""
        return self._searched_beside(-1)

    @cached_property
    def trailing(self) -> int:
        return self._searched_beside(1)

    def _searched_beside(self, side: int) -> int:
        steps = [i for i, step in enumerate(self.steps) if step.searched and step.parent == 0]
        beside = [i for i in steps if side * self.offsets[i] > 0]
        return min(beside, key=lambda i: abs(self.offsets[i]), default=0)

    def require_signals(self) -> None:
        if self.image_root:
            raise InputError("this memory knows images, not signals: choose another with --memory")

    def require_images(self) -> None:
        if self.root:
            raise InputError(
                "this memory knows signals, not images: make one for images with "
                "`saccade init --blank --memory FOLDER`"
            )

    def index(self, family_id: str) -> int | None:
        return next((i for i, s in enumerate(self.steps) if s.family.id == family_id), None)


def plan_of(structure: Graph) -> Plan:
    return _plan_of(_Identity(structure))


@dataclass(frozen=True, eq=False)
class _Identity:
    graph: Graph

    def __hash__(self) -> int:
        return id(self.graph)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.graph is self.graph


@lru_cache(maxsize=4)
def _plan_of(identity: _Identity) -> Plan:
    structure = identity.graph
    nodes = {node.id: node for node in structure.indicators}
    by_role: dict[str, list[Indicator]] = defaultdict(list)
    for node in structure.indicators:
        by_role[node.role].append(node)
    voters: dict[str, list[Indicator]] = defaultdict(list)
    for link in structure.links:
        if link.kind == "VARIANT_OF" and nodes[link.source].role == "voter":
            voters[link.target].append(nodes[link.source])
    banks = {owner: Bank.of(nodes[owner], members) for owner, members in voters.items()}
    contexts = {node.settings["judges"]: banks.get(node.id) for node in by_role["context"]}
    root = next((node for node in by_role["landmark"] if "optics" in node.settings), None)

    steps: list[Step] = []
    if root is not None and root.id in banks:
        onward = next((c for c in structure.controls if c.source == c.target == root.id), None)
        steps.append(Step(banks[root.id], contexts.get(root.id), onward, -1))
    routes = [control for control in structure.controls if "aim" in control.settings]
    routes.sort(key=lambda control: (control.settings["searched"], control.settings["aim"]))
    for parent, step in enumerate(steps):  # breadth first: the list grows as it is read
        for control in routes:
            gaze = nodes[control.source].settings.get("gaze", control.source)
            reached = any(control.target == other.family.id for other in steps)
            if gaze == step.family.id and control.target in banks and not reached:
                steps.append(
                    Step(banks[control.target], contexts.get(control.target), control, parent)
                )

    classes = next((banks.get(node.id) for node in by_role["classes"]), None)
    image_root = next((node for node in by_role["landmark"] if "lattice" in node.settings), None)
    rivals = [
        Step(banks[node.id], contexts[node.id], None, -1)
        for node in by_role["landmark"]
        if image_root and node.id in banks and contexts.get(node.id)
    ]
    composites, questions = by_role["structure"], by_role["question"]
    joints = [control for control in structure.controls if "makes" in control.settings]
    joints.sort(key=lambda control: control.settings["rank"])
    reviewed = structure.recordings
    return Plan(steps, root, classes, composites, questions, image_root, rivals, joints, reviewed)
