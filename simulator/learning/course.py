from simulator.learning.fitting import fit_weights as course  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.learning.fitting import Fitting as Course  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.learning.fitting import Job as Job  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.learning.fitting import MAX_STEPS as STEPS  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.learning.fitting import estimate_seconds as seconds_for  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
