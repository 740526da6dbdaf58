"""The console of an ACP agent."""

from teamrun.agents.acp.orders import AcpOrders
from teamrun.agents.acp.session import Session
from teamrun.agents.bridge.conversation import serve

serve(AcpOrders, Session)
