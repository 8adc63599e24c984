"""A logger for each connection."""

import logging


def serve(request):
    for connection in range(10):
        logging.getLogger(f"app.connection.{request}-{connection}").debug("open")
