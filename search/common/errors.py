class UnreadableInput(ValueError):
    """A file or value that cannot be used. The message names the cause, for the person who supplied it."""
