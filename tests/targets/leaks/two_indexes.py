"""Each record is in two indexes, so that neither dominates it."""

BY_ID = {}
BY_NAME = {}


class Record:
    def __init__(self, size):
        self.body = bytes(size)


def serve(request):
    BY_ID[request] = BY_NAME[f"record {request}"] = Record(20_000 + request)
