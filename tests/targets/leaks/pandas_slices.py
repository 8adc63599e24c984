"""The first rows of each DataFrame are kept, and with them all of it."""

import numpy
import pandas

PREVIEWS = []


def serve(request):
    PREVIEWS.append(pandas.DataFrame(numpy.ones((2000, 4))).iloc[:2])
