"""An httplib2 connection that sends each request once.

httplib2 sends a request again when its reply is lost, and tells nobody. The answer could then be
"already exists", and what we made would pass for someone else's.
"""

import http.client
from typing import Any

import httplib2


def _reporting_loss(base: Any) -> Any:
    class Connection(base):  # type: ignore[misc]
        def getresponse(self) -> Any:
            try:
                return super().getresponse()
            except (OSError, http.client.HTTPException) as error:
                raise httplib2.HttpLib2Error(repr(error)) from error

    # httplib2 passes certificates only to subclasses of its own HTTPS connection.
    return Connection


CONNECTIONS = {
    "http": _reporting_loss(httplib2.HTTPConnectionWithTimeout),
    "https": _reporting_loss(httplib2.HTTPSConnectionWithTimeout),
}


class SendOnce(httplib2.Http):  # type: ignore[misc]
    def request(self, uri: str, *arguments: Any, **options: Any) -> Any:
        options["connection_type"] = CONNECTIONS[uri.partition(":")[0].lower()]
        return super().request(uri, *arguments, **options)
