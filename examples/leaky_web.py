"""A Flask application that keeps the body of every response, for an audit that nobody reads.

gunicorn --chdir examples --bind 127.0.0.1:8000 --workers 2 leaky_web:app
"""

from __future__ import annotations

import flask

app = flask.Flask(__name__)
AUDIT_LOG: list[tuple[str, bytes]] = []


@app.after_request
def audit(response: flask.Response) -> flask.Response:
    AUDIT_LOG.append((flask.request.path, response.get_data()))
    return response


@app.get("/report/<int:number>")
def report(number: int) -> flask.Response:
    return flask.jsonify([{"report": number, "row": row} for row in range(500)])
