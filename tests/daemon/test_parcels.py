import pickle

from saccade.memory.graph import Graph
from saccade.memory.shapes import Packed, Shape, ShapeIndex
from saccade.memory.snapshot import Snapshot
from saccade.parcels import FEW_CHANGES, Receiver, Sender
from tests.memory.lessons import vector


def test_parcels_stay_small_and_give_the_shapes_that_were_sent():
    shapes, structure = ShapeIndex(Packed.of([])), Graph()
    sender, receiver = Sender(), Receiver()
    for turn in range(40):
        numbers = range(max(20 * turn - 5, 0), 20 * turn + 20)
        changes = {str(n): Shape(str(n), turn, 1.0, vector(n), {}) for n in numbers}
        shapes = shapes.advanced(changes | ({str(turn): None} if turn > 1 else {}))
        parcel = sender.wrap(Snapshot(str(turn), structure, shapes), receiver.tags)
        assert len(parcel.changes.changed) <= FEW_CHANGES
        received = receiver.unwrap(pickle.loads(pickle.dumps(parcel))).shapes
        for glimpse in (vector(n)[None] for n in range(turn % 7, numbers.stop, 7)):
            assert received.recall(glimpse) == shapes.recall(glimpse)
