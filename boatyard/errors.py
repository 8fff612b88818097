"""The error that is shown to the user as a message, never as a traceback."""


class BoatyardError(Exception):
    """Something that the user can put right. The message names the place, the cause and the fix."""
