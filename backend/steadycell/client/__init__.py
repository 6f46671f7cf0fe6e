"""The REST client, for scripts and for the dashboard.

    client = Client("https://cells.example.org", token)
    cells = client.upload("cells", "sc.h5ad")
    bulk = client.upload("bulk", "bulk.csv")
    job = client.submit(
        "de", cells=cells["id"], bulk=bulk["id"],
        parameters={"group_by": "cell_type", "groups": ["B", "T"]},
    )
    client.wait(job["id"])
    client.result(job["id"]).tables["de"]

Methods return the server's JSON as dicts, and tables as data frames. Times are ISO 8601 text.
Every refusal is an `ApiError` whose text is meant for the user.
"""

from steadycell.client.accounts import AccountCalls
from steadycell.client.connection import ApiError, PendingError, RefusedError
from steadycell.client.datasets import DatasetCalls
from steadycell.client.jobs import JobCalls

__all__ = ["ApiError", "Client", "PendingError", "RefusedError"]


class Client(DatasetCalls, JobCalls, AccountCalls):
    """One user's connection to a server. It may be used from several threads."""
