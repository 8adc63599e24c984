"""A Flask app under load, which makes a Prometheus label of each path that it is asked for."""

import http.client
import itertools
import logging
import threading

from flask import Flask, request
from prometheus_client import Histogram
from werkzeug.serving import make_server

from probe import announce, wait

app = Flask(__name__)
REQUESTS = Histogram("request_seconds", "How long requests take", ["method", "path"])


@app.after_request
def count(response):
    REQUESTS.labels(request.method, request.path).observe(0.01)  # leaks: label
    return response


@app.route("/users/<int:number>")
def user(number):
    return {"id": number, "friends": [str(friend) for friend in range(20)]}


def ask(port):
    for number in itertools.count():
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", f"/users/{number}")
        connection.getresponse().read()
        connection.close()


logging.getLogger("werkzeug").disabled = True
server = make_server("127.0.0.1", 0, app, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
threading.Thread(target=ask, args=[server.server_port], daemon=True).start()
announce()
wait()
