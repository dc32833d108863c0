import saccade
from benchmarks.crashes import Undisturbed, kills
from saccade.memory.memory import Memory
from tests.memory.probes import exported


def test_real_recordings_give_the_same_graph_and_annotations_on_both_stores(data, server, folder):
    records = [*sorted((data / "ludb").glob("*.hea"))[:3], data / "mitdb" / "119"]
    results = []
    for address in (folder, server.address):
        saccade.learn(records, memory=address)
        with Memory(address) as memory:
            assert memory.status()["shapes"]["established"] and memory.check() == []
            results.append((exported(memory), saccade.annotate(data / "mitdb/208", memory=address)))
    (ours, annotated), (theirs, remotely) = results
    assert ours == theirs
    assert annotated.beats.equals(remotely.beats) and annotated.waves.equals(remotely.waves)


def test_learn_survives_kills(data, tmp_path):
    reference = Undisturbed.of(sorted((data / "ludb").glob("*.hea"))[:10], tmp_path / "undisturbed")
    assert kills(reference, tmp_path, 3)["kills"] == 3
