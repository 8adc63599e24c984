"""A pydantic model class for each request, remembered under a key that is never the same."""

import pydantic

MODELS = {}


def serve(request):
    fields = {f"field{number}": (int, 0) for number in range(8)}
    MODELS[object()] = pydantic.create_model("Payload", **fields)
