"""Studies on a prefbandit server, with the calls, types and errors of a local one."""

from prefbandit_api.page import Page
from prefbandit_client.service import Service, StudySummary, connect
from prefbandit_client.study import RemoteStudy

__all__ = ["Page", "RemoteStudy", "Service", "StudySummary", "connect"]
