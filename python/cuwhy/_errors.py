class Error(Exception):
    """The cuwhy program is missing, or gave no answer. A CUDA problem is a finding, never an exception."""

    __module__ = "cuwhy"


class UsageError(Error, ValueError):
    """An argument was refused, such as an unknown GPU. The message is the program's own."""

    __module__ = "cuwhy"
