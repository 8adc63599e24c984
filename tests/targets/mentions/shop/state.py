"""What the other modules add to."""

BY_MODULE = []
BY_NAME = {}
BY_LATE_IMPORT = []
BY_RELATIVE_IMPORT = []
BY_DOTTED_IMPORT = []


def count():
    return len(BY_MODULE) + len(BY_NAME)  # shop.state.BY_MODULE: also reads
