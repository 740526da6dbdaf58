"""The console of an ACP agent."""

from teamrun.agents.acp.config import AcpConfig
from teamrun.agents.acp.session import Session
from teamrun.agents.bridge.conversation import serve

serve(AcpConfig, Session)
