"""How many CPUs this process really has."""

import loky


def usable_cpus() -> int:
    """The count after affinity and a container's quota."""
    return int(loky.cpu_count())
