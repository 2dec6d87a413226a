"""The one exception class that is not Awkward's or Python's own."""


class OperandTypeError(TypeError, ValueError):
    """An operation is not defined for a type. Awkward raises either class for that, depending on the operation."""
