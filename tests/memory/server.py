"""A real Neo4j, started by the same script that contributors use."""

import os
import socket
import subprocess
import time
from pathlib import Path

import neo4j

SCRIPT = Path(__file__).parents[2] / "scripts" / "neo4j.sh"
PASSWORD = "saccade-test"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.address = f"bolt://127.0.0.1:{self.port}"

    def start(self):
        log = self.folder / "server.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [SCRIPT, str(self.port), self.folder],
                env=os.environ | {"NEO4J_PASSWORD": PASSWORD},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        while "Started." not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, cypher):
        with neo4j.GraphDatabase.driver(self.address, auth=("neo4j", PASSWORD)) as driver:
            return [record.values() for record in driver.execute_query(cypher).records]
