"""What code that an agent could have written may touch, and what it was refused."""

from teamrun.domain.sandbox.policy import Additions, Grants, Policy
from teamrun.domain.sandbox.refusals import Refusal

__all__ = ["Additions", "Grants", "Policy", "Refusal"]
