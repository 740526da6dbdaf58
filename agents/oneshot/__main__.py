"""The console of a CLI that is run once for each turn."""

from teamrun.agents.bridge.conversation import serve
from teamrun.agents.oneshot.command import Command
from teamrun.agents.oneshot.provider import OneShotOrders

serve(OneShotOrders, Command)
