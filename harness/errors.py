"""The errors that users see as a message instead of a traceback."""


class HarnessError(Exception):
    """Its message names the cause and, where there is one, the fix."""


class InputError(HarnessError):
    """A file, a setting or a model that cannot be used as it is."""


class EngineError(HarnessError):
    """A sampler crashed, hung or failed its checks."""


class Declined(HarnessError):
    """A valid model that the hmc engine cannot run, and JAGS can."""
