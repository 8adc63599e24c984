"""Real application servers, on a loopback port that the kernel picks."""

import http.client
import socket

from harness.matrix import REPOSITORY
from harness.target import PATIENCE, children, wait_until


class Server:
    def __init__(self, lab, workers, command):
        """`command` makes the arguments from the descriptor of the listening socket."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            self.master = lab.spawn(*command(listener.fileno()), pass_fds=[listener.fileno()])
        wait_until(lambda: len(self.workers) == workers, "the workers have started")

    @property
    def workers(self):
        assert self.master.process.poll() is None, "the server has ended"
        return children(self.master.pid)

    def get(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            assert response.status == 200
            return response.read()
        finally:
            connection.close()


def gunicorn(lab, python, workers, application="leaky_web:app", *more, prefix=()):
    """Serves an application of examples/, or one that the lab has written."""
    options = ["--pythonpath", REPOSITORY / "examples", "--workers", workers, "--log-level=warning"]
    program = [*prefix, python.path, "-m", "gunicorn", *options, *more]
    return Server(lab, workers, lambda fd: [*program, "--bind", f"fd://{fd}", application])
