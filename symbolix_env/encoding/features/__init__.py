"""The designed features of the `symbolix_lines` network: a row of numbers for each legal action.

Released weights depend on every value here, so none may change. `columns` names them, and `rows` and
`lines` compute them from the state that `mover_view` gives.
"""

from symbolix_env.encoding.features.columns import FEATURES, WIDTH
from symbolix_env.encoding.features.rows import describe_actions, describe_state

__all__ = ["FEATURES", "WIDTH", "describe_actions", "describe_state"]
