"""The console of a CLI that is run once for each turn."""

from teamrun.agents.bridge.conversation import serve
from teamrun.agents.oneshot.provider import OneShotConfig
from teamrun.agents.oneshot.session import Session

serve(OneShotConfig, Session)
