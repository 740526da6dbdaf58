"""Registering teamrun's search attributes. Setting one that is missing or of another type would wedge a run."""

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest, ListSearchAttributesRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from teamrun.domain.run.search_attributes import SEARCH_ATTRIBUTE_NAMES

_KEYWORD = IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD


async def register(client: Client) -> str | None:
    """What stands in the way, unless it is an error of the server's."""
    operator, namespace = client.operator_service, client.namespace
    try:
        known = await operator.list_search_attributes(ListSearchAttributesRequest(namespace=namespace))
    except RPCError as error:
        if error.status not in {RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNIMPLEMENTED}:
            raise
        # Temporal Cloud has no operator service. A query tells too: only a keyword that it knows can have a prefix.
        await client.count_workflows(" AND ".join(f"{name} STARTS_WITH '-'" for name in SEARCH_ATTRIBUTE_NAMES))
        return None
    missing = [name for name in SEARCH_ATTRIBUTE_NAMES if name not in known.custom_attributes]
    for name in set(SEARCH_ATTRIBUTE_NAMES) - set(missing):
        if known.custom_attributes[name] != _KEYWORD:
            return f"{name} is registered with another type"
    if missing:
        wanted = AddSearchAttributesRequest(namespace=namespace, search_attributes=dict.fromkeys(missing, _KEYWORD))
        await operator.add_search_attributes(wanted)
    return None
