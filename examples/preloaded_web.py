"""A Flask application whose workers grow for two reasons, of which only one is a leak.

gunicorn --chdir examples --bind 127.0.0.1:8000 --workers 4 --preload preloaded_web:app
"""

from __future__ import annotations

import flask

app = flask.Flask(__name__)
PRODUCTS = [f"product number {number}" for number in range(500_000)]
ADDRESSES = [f"address number {number}" for number in range(500_000)]
EXPORTS: list[bytes] = []


@app.get("/search/<word>")
def search(word: str) -> flask.Response:
    return flask.jsonify([product for product in PRODUCTS if word in product][:10])


@app.get("/export")
def export() -> bytes:
    EXPORTS.append(b"id,total\n" * 10_000_000)
    return EXPORTS[-1][:100]
