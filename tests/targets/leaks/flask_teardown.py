"""A Flask view that registers a callback for the exit of the process, on every request."""

import weakref

import flask

application = flask.Flask(__name__)


@application.post("/upload")
def upload():
    weakref.finalize(application, len, flask.request.get_data())
    return "stored"


def serve(request):
    application.test_client().post("/upload", data=bytes(20_000 + request))
